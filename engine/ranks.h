// A group of processes that share one job, as seen from one of them. It needs no MPI header.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace seamoon {

// A handle: copies share the group, which one thread at a time may use. Every rank must make the
// same collective calls in the same order.
class Ranks {
 public:
  struct Place {
    int rank = 0, count = 1;
    int local_rank = 0;  // among the ranks of this node
    int node = 0;        // the lowest rank on this node
  };

  class Transport {
   public:
    virtual ~Transport() = default;
    virtual void sum(std::span<float> values) = 0;
    virtual void sum(std::span<double> values) = 0;
    virtual void least(std::span<std::int64_t> values) = 0;
    // Puts each rank's bytes into `all`, from its start.
    virtual void gather(std::string_view bytes, std::span<const int> sizes,
                        std::span<const int> starts, char* all) = 0;
  };

  // This process alone.
  Ranks() = default;
  Ranks(Place place, std::shared_ptr<Transport> transport);

  [[nodiscard]] int rank() const { return place_.rank; }
  [[nodiscard]] int count() const { return place_.count; }
  [[nodiscard]] int local_rank() const { return place_.local_rank; }
  [[nodiscard]] int node() const { return place_.node; }
  [[nodiscard]] bool is_first() const { return place_.rank == 0; }

  // For a rank that the others cannot hear, since they wait for it elsewhere, as in NCCL. From now
  // on its failures leave together() at once, and the caller must end the job.
  void abandon() const;

  // The rest are collective.
  void barrier() const;
  // Whether it holds on any rank.
  [[nodiscard]] bool any(bool condition) const;
  // In place, and the same on every rank.
  void sum(std::span<float> values) const;
  void sum(std::span<double> values) const;
  // Every rank gets every rank's bytes, in the order of the ranks.
  [[nodiscard]] std::vector<std::string> gather(std::string_view bytes) const;
  // Every rank's list, in the order of the ranks.
  [[nodiscard]] std::vector<std::vector<std::string>> gather_lists(
      std::span<const std::string> items) const;
  // The first rank's bytes.
  [[nodiscard]] std::string broadcast(std::string_view bytes) const;

  // Runs `work`, and waits for all. If it throws on any rank, the others' next collective call
  // throws too, and this then throws on all, with the lowest failed rank's message: no rank is left
  // waiting for another. It may be nested.
  void together(const std::function<void()>& work) const;
  // The same, with only the first rank doing the work.
  void on_first(const std::function<void()>& work) const;

 private:
  struct Group;

  Place place_;
  std::shared_ptr<Group> group_;
};

// The ranks of a communicator, given as Fortran's handle (MPI_Comm_c2f makes one), which is an
// integer in every MPI. It is collective, and duplicates the communicator. The caller initialises
// MPI and finalises it. In a build without MPI it is an Error.
Ranks mpi_ranks(int communicator);

// Deals items out to `count` ranks, the costliest first, each to the rank that has least. Returns
// each rank's items as ascending indices. No share exceeds another by more than one item's cost.
std::vector<std::vector<std::size_t>> share_out(std::span<const std::int64_t> costs, int count);

}  // namespace seamoon

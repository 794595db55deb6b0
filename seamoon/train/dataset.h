#pragma once

#include <cstddef>
#include <functional>
#include <future>
#include <string>
#include <vector>

#include "engine/rows.h"
#include "seamoon/train/batching.h"
#include "seamoon/train/tables.h"

namespace seamoon {

// Samples in tables on the device. If they do not all fit, the tables are two windows instead: one
// is read from the files while the steps use the other.
class Dataset {
 public:
  struct Options {
    Config config;
    DType precision = DType::f32;
    std::size_t most_bytes = 0;  // of the device's memory; 0 is all that it can spare
  };

  // Reads and checks every sample. The data set is usable only if problems() is then empty.
  Dataset(std::vector<std::string> names, const Options& options, const Device& device);
  Dataset(const Dataset&) = delete;
  Dataset& operator=(const Dataset&) = delete;
  ~Dataset() = default;

  [[nodiscard]] const std::vector<std::string>& problems() const { return problems_; }
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] const std::vector<int>& lengths() const { return lengths_; }  // residues
  [[nodiscard]] std::int64_t residues() const;
  // In the largest batch that there can be, without gaps.
  [[nodiscard]] int most_rows() const { return most_rows_; }
  [[nodiscard]] bool streams() const { return window_rows_ > 0; }
  [[nodiscard]] std::size_t bytes() const;
  [[nodiscard]] const Tables& tables() const { return tables_; }

  // Starts a pass over `batches`, and says where their rows will be.
  std::vector<Batch> begin(const std::vector<Proteins>& batches, int gap);
  // To be called before each batch of the pass is queued, in order.
  void await(std::size_t batch);

 private:
  struct Window {
    std::size_t first_batch;
    Proteins proteins;
  };

  [[nodiscard]] int rows_of(int protein) const { return lengths_[protein] + 2 * kSpecialRows; }
  [[nodiscard]] Sample load(int protein) const;
  [[nodiscard]] DType survey(DType precision);
  void check_and_load();

  // Puts proteins end to end from `first_row`, once `tables_free` has returned. Failures are
  // thrown, or else kept in `failures` by protein.
  void upload(const Proteins& proteins, std::int64_t first_row,
              const std::function<void()>& tables_free, std::vector<std::string>* failures) const;
  void start_window(std::size_t window);

  std::vector<std::string> names_, problems_;
  SampleFolder folder_;
  ModelConfig model_;
  Device device_, loader_;
  std::vector<int> lengths_;
  std::vector<int> table_rows_;  // by protein, unless streaming
  int most_rows_ = 0;
  int staging_rows_ = 0;  // read at a time
  int window_rows_ = 0;   // 0 unless streaming
  Tables tables_, staging_;

  std::vector<Window> windows_;
  std::size_t next_window_ = 0;
  // Last, so that they are waited for before the rest goes.
  std::vector<std::future<void>> prefetching_;
  std::future<void> loading_;
};

}  // namespace seamoon

// Memory for streams that share their card with a host program.
#pragma once

#include <mutex>
#include <vector>

#include "kernels/backend.h"
#include "kernels/cuda/stream.h"

namespace seamoon::kernels::cuda::SEAMOON_TARGET {

// cudaFree and cudaFreeHost may wait for the whole card, the host program's kernels included. This
// takes stream-ordered memory instead, and waits only for its own streams before it frees any.
// Several threads may use it.
class GuestMemory : public std::enable_shared_from_this<GuestMemory> {
 public:
  // The card must be current, and `stream` is for its use alone. 0 bytes is no limit.
  GuestMemory(int ordinal, Owned<cudaStream_t> stream, std::size_t most_bytes);

  // Each stream that may use the memory.
  void add_user(const Owned<cudaStream_t>& stream);
  // Waiting for a stream would spoil its capture, so no other thread frees while this is held.
  [[nodiscard]] std::unique_lock<std::recursive_mutex> hold() { return std::unique_lock(mutex_); }

  // Null if the card is full; an Error if the limit forbids it.
  Memory allocate(std::size_t bytes);
  // Pageable, since pinned memory cannot be freed without that wait.
  Memory allocate_staging(std::size_t bytes);
  // What the limit leaves.
  [[nodiscard]] std::size_t room();

 private:
  void wait_for_users();
  void release(std::byte* data, std::size_t bytes);

  int ordinal_;
  Owned<cudaStream_t> stream_;
  Owned<cudaMemPool_t> pool_;
  std::size_t most_bytes_, bytes_in_use_ = 0;
  std::recursive_mutex mutex_;
  std::vector<Owned<cudaStream_t>> users_;
};

}  // namespace seamoon::kernels::cuda::SEAMOON_TARGET

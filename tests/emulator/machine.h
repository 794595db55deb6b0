// The emulator's own state. One lock covers all of it, and is held while kernels run.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <functional>
#include <mutex>
#include <span>
#include <string>

#include "tests/emulator/emulator.h"

namespace seamoon::kernels::cuda::emulator {

struct Machine {
  std::recursive_mutex mutex;
  Settings settings;
  Counts counts;
};

Machine& machine();

// memory.cpp. Every byte of fresh memory is this, which is a NaN in each floating type.
inline constexpr int kPoison = 0xFF;

enum class Space : std::uint8_t { pageable, pinned, device };

void* allocate(Space space, std::size_t bytes);
void release(void* data);
std::size_t device_bytes_in_use();
// Device or pinned only if all of the range lies within one allocation.
Space space_of(const void* data, std::size_t bytes);
// Whether a word holds the address of memory that only the host can reach.
bool is_host_address(std::uintptr_t word);
// Device memory can be touched only while the queued work runs.
void set_device_memory_accessible(bool accessible);

// threads.cpp. Returns what went wrong, if anything did.
std::string run_grid(unsigned blocks, unsigned threads, std::size_t shared_bytes,
                     const std::function<void()>& kernel);

// runtime.cpp. `work` runs when the stream is waited for, and returns what went wrong.
using Work = std::function<std::string()>;
// What work returns, to be run again later, while it waits for another thread's stream.
inline constexpr const char* kNotYet = "not yet";
cudaError_t enqueue(cudaStream_t stream, Work work);
bool is_capturing(cudaStream_t stream);
// For a call that allocates or waits: refuses it, and spoils the capture, if one forbids that now.
cudaError_t allow_unsafe_call(const char* what);

}  // namespace seamoon::kernels::cuda::emulator

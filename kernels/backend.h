// What a device owes the engine: memory, and one in-order stream of copies and kernels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

namespace seamoon::kernels {

struct Kernel;     // kernels/kernel.h
struct ConvShape;  // kernels/conv1d.h
struct ConvPlan;

using Memory = std::shared_ptr<std::byte>;

struct DeviceInfo {
  std::string name;        // for people: "cpu (AVX2, 8 threads)"
  int gpu = -1;            // CUDA ordinal; -1 on the host
  int threads = 1;         // host threads that this device's work may use
  bool fast_bf16 = false;  // the hardware multiplies bf16
};

// A recorded run of kernels.
struct Graph {
  std::function<void()> replay;
  std::size_t nodes = 0;
};

class Backend {
 public:
  enum class Copy : std::uint8_t { to_device, to_host, within_device };

  virtual ~Backend() = default;

  [[nodiscard]] virtual const DeviceInfo& info() const = 0;
  // Another stream over the same memory.
  [[nodiscard]] virtual std::unique_ptr<Backend> new_stream(int threads) const = 0;

  virtual Memory allocate(std::size_t bytes) = 0;
  // Host memory that this device copies from without holding up the caller.
  virtual Memory allocate_staging(std::size_t bytes) = 0;
  [[nodiscard]] virtual std::size_t free_bytes() const = 0;

  // These only queue their work.
  virtual void copy(void* to, const void* from, std::size_t bytes, Copy direction) = 0;
  virtual void zero(void* data, std::size_t bytes) = 0;
  virtual void run(const Kernel& kernel) = 0;

  // Returns a function that waits, on any thread, for all that has been queued so far.
  virtual std::function<void()> mark() = 0;
  virtual void synchronize() = 0;
  // Records what `work` queues without running it. GPUs only.
  virtual Graph capture(const std::function<void()>& work) = 0;

  [[nodiscard]] virtual ConvPlan plan(const ConvShape& shape) const = 0;
};

}  // namespace seamoon::kernels

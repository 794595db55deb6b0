// Stand-ins for NVIDIA's libraries: plain loops that follow the documented signatures and refuse
// what those forbid. They check our arguments, and nothing about the libraries.
#pragma once

#include <map>
#include <string>

#include "kernels/dtype.h"
#include "tests/emulator/machine.h"

namespace seamoon::kernels::cuda::emulator {

using Exports = std::map<std::string, void*>;

// An entry of Exports, which compiles only if the stand-in has the real function's type.
#define SEAMOON_EXPORT(name, ...) \
  {#name, reinterpret_cast<void*>(static_cast<decltype(&::name)>(__VA_ARGS__))}

// By the library's file name.
using Libraries = std::map<std::string, Exports>;
const Libraries& stand_ins();
void add_driver(Libraries& libraries);
void add_cublas(Libraries& libraries);
void add_cudnn(Libraries& libraries);
void add_cusolver(Libraries& libraries);
void add_nccl(Libraries& libraries);

// What each library's handle is.
struct Handle {
  cudaStream_t stream = nullptr;
  int card = current_card();
  bool sums_in_fp32 = false;
  std::span<std::byte> workspace{};
};

// An opaque type of NVIDIA's, standing for one of ours; a status of 0 is success in each library.
template <class Ours, class Status, class Opaque>
Status create(Opaque** opaque) {
  *opaque = reinterpret_cast<Opaque*>(new Ours{});
  return Status{};
}

// Each library allocates as it starts.
template <class Status, class Opaque>
Status start(Opaque** opaque) {
  if (allow_unsafe_call("a library was started") != cudaSuccess) return static_cast<Status>(1);
  return create<Handle, Status>(opaque);
}

template <class Ours, class Status, class Opaque>
Status destroy(Opaque* opaque) {
  delete reinterpret_cast<Ours*>(opaque);
  return Status{};
}

template <class Status, class Opaque>
Status set_stream(Opaque* handle, cudaStream_t stream) {
  reinterpret_cast<Handle*>(handle)->stream = stream;
  reinterpret_cast<Handle*>(handle)->workspace = {};  // as cublasSetStream does
  return Status{};
}

// Whether the work could be queued on the handle's stream.
inline bool enqueue_on(void* handle, const std::function<void()>& work) {
  const Handle& own = *static_cast<Handle*>(handle);
  return own.card == current_card() && cudaSuccess == enqueue(own.stream, [work] {
                                         work();
                                         return "";
                                       });
}

inline bool on_device(const void* data, std::size_t bytes) {
  const std::unique_lock locked(machine().mutex);
  return space_of(data, bytes) == Space::device;
}

// `count` values of f32 or bf16.
struct Values {
  const void* data;
  DType dtype;
  std::int64_t count;

  [[nodiscard]] bool valid() const { return on_device(data, count * size_of(dtype)); }
  [[nodiscard]] Matrix row() const {
    return {static_cast<std::byte*>(const_cast<void*>(data)), dtype, 0};
  }
  [[nodiscard]] double operator[](std::int64_t i) const { return row().load(0, i); }
  // With beta = 0 the old value is not read, and so may be a NaN.
  void blend(std::int64_t i, double value, float beta) const {
    row().store(0, i, static_cast<float>(beta == 0 ? value : value + beta * (*this)[i]));
  }
};

}  // namespace seamoon::kernels::cuda::emulator

// Vocabulary for code that both back ends compile.
#pragma once

#include <concepts>
#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#define SEAMOON_PORTABLE __host__ __device__ __forceinline__
#else
#define SEAMOON_PORTABLE inline
#endif

#ifdef __CUDA_ARCH__
#define SEAMOON_UNROLL _Pragma("unroll")
#else
#define SEAMOON_UNROLL
#endif

namespace seamoon {

template <class T>
SEAMOON_PORTABLE constexpr T ceil_div(T value, std::type_identity_t<T> divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T>
SEAMOON_PORTABLE constexpr T round_up(T value, std::type_identity_t<T> multiple) {
  return ceil_div(value, multiple) * multiple;
}

// std::bit_cast is not available in device code.
template <class To, class From>
SEAMOON_PORTABLE To bits_as(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof(To));
  return to;
}

// A kernel of either form below is written once and runs on every back end.

// `kernel(i)` is called for each i below `kernel.items()`, in any order.
template <class Kernel>
concept ItemKernel = requires(const Kernel& kernel) { kernel(kernel.items()); };

// `kernel(team, i, shared)` is called for each i below `kernel.teams()`. A team is a thread block
// on the GPU and one thread on the CPU. All its members make the same calls, each of which ends in
// a barrier:
//   team.each(count, work)                  work(i) for each i below count
//   team.sums<N, T>(jobs, length, add, use) per job: add(job, i, sums) for each i below length,
//                                           then use(job, sums), sums being T[N], in a fixed order
template <class Kernel>
concept TeamKernel = requires(const Kernel& kernel, typename Kernel::Shared shared) {
  { kernel.teams() } -> std::integral;
};

}  // namespace seamoon

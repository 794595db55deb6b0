// The emulator's version of kernels/cuda/target/ptx.h.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <cstring>

// NOLINTBEGIN(bugprone-reserved-identifier)
#undef __global__
#undef __device__
#undef __forceinline__
#undef __grid_constant__
#undef __launch_bounds__
#define __global__
#define __device__
#define __forceinline__ inline
#define __grid_constant__
#define __launch_bounds__(...)
// NOLINTEND(bugprone-reserved-identifier)
#define SEAMOON_UNROLL_BY(count)

namespace seamoon::kernels::cuda::emulator::ptx {

inline constexpr int kLanes = 32;

// One lane's part in a warp-wide instruction.
struct Operands {
  void* result;
  const void *a, *b;
  int m, n;
};

using Instruction = void (*)(const Operands (&lanes)[kLanes]);

// warp.cpp
void shuffle_instruction(const Operands (&lanes)[kLanes]);  // m bytes, from n lanes up
void swap_instruction(const Operands (&lanes)[kLanes]);     // m bytes, from lane ^ n
void load_instruction(const Operands (&lanes)[kLanes]);     // m loads, transposed if n
void bf16_instruction(const Operands (&lanes)[kLanes]);
void tf32_instruction(const Operands (&lanes)[kLanes]);

// threads.cpp
int thread();
int block();
void barrier();
std::byte* shared_memory();
// Waits for the warp's other lanes, and then for the instruction to be carried out.
void join_warp(Instruction instruction, const Operands& operands);
// Checks an access. The lanes' accesses from one line of source are one instruction's.
std::byte* access_shared(unsigned offset, unsigned bytes, int line);
void copy_async(bool wanted, unsigned to, const std::byte* from, bool valid,
                int line = __builtin_LINE());
void commit_copies();
void finish_copies(int pending_groups);

template <class T>
T shuffle_down(T value, int lanes) {
  T result{};
  join_warp(shuffle_instruction, {&result, &value, nullptr, sizeof(T), lanes});
  return result;
}

inline float shuffle_xor(float value, int bits) {
  float result = 0;
  join_warp(swap_instruction, {&result, &value, nullptr, sizeof(value), bits});
  return result;
}

template <class T>
T load_shared(unsigned offset, int line = __builtin_LINE()) {
  T value;
  std::memcpy(&value, access_shared(offset, sizeof(T), line), sizeof(T));
  return value;
}

template <class T>
void store_shared(unsigned offset, const T& value, int line = __builtin_LINE()) {
  std::memcpy(access_shared(offset, sizeof(T), line), &value, sizeof(T));
}

template <int kPending>
void wait_for_copies() {
  finish_copies(kPending);
}

template <bool kTransposed, int kCount>
void load_matrices(std::uint32_t (&to)[4 * kCount], const unsigned (&rows)[kCount],
                   int line = __builtin_LINE()) {
  const std::byte* addresses[kCount];
  for (int i = 0; i < kCount; ++i) addresses[i] = access_shared(rows[i], 16, line);
  join_warp(load_instruction,
            {to, static_cast<const void*>(addresses), nullptr, kCount, kTransposed});
}

template <bool kTf32, int kM, int kN>
void mma(float (&sums)[kM][kN][4], const std::uint32_t (&a)[4 * kM],
         const std::uint32_t (&b)[2 * kN]) {
  join_warp(kTf32 ? tf32_instruction : bf16_instruction, {sums, a, b, kM, kN});
}

}  // namespace seamoon::kernels::cuda::emulator::ptx

namespace seamoon::kernels::cuda {
namespace ptx = emulator::ptx;  // NOLINT(misc-unused-alias-decls)
}  // namespace seamoon::kernels::cuda

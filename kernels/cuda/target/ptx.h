// All that a kernel asks of the hardware. The emulator has its own version of this header.
// Shared memory is dynamic, and is addressed by byte offsets from its start. Warp-wide operations
// take a whole tile, so that the emulator switches threads once for each.
#pragma once

#include <cstddef>
#include <cstdint>

#define SEAMOON_PRAGMA(text) _Pragma(#text)
#define SEAMOON_UNROLL_BY(count) SEAMOON_PRAGMA(unroll(count))

namespace seamoon::kernels::cuda::ptx {

__device__ __forceinline__ int thread() {
  __builtin_assume(threadIdx.x < 1024);  // which makes its divisions plain shifts
  return threadIdx.x;
}

// Read afresh each time, so that what follows from it need not stay in registers across a loop.
__device__ __forceinline__ int block() {
  int index;
  asm volatile("mov.u32 %0, %%ctaid.x;" : "=r"(index));
  return index;
}

__device__ __forceinline__ void barrier() { __syncthreads(); }

template <class T>
__device__ __forceinline__ T shuffle_down(T value, int lanes) {
  return __shfl_down_sync(0xFFFFFFFFU, value, lanes);
}

// Swaps with the lane whose number differs in these bits.
__device__ __forceinline__ float shuffle_xor(float value, int bits) {
  return __shfl_xor_sync(0xFFFFFFFFU, value, bits);
}

__device__ __forceinline__ std::byte* shared_memory() {
  extern __shared__ __align__(128) std::byte memory[];
  return memory;
}

__device__ __forceinline__ unsigned shared_address(unsigned offset) {
  return static_cast<unsigned>(__cvta_generic_to_shared(shared_memory())) + offset;
}

template <class T>
__device__ __forceinline__ T load_shared(unsigned offset) {
  return *reinterpret_cast<const T*>(shared_memory() + offset);
}

template <class T>
__device__ __forceinline__ void store_shared(unsigned offset, const T& value) {
  *reinterpret_cast<T*>(shared_memory() + offset) = value;
}

// If `wanted`, starts to copy 16 bytes to shared memory. Unless `valid`, it reads nothing and
// writes zeros. Neither test is a branch, so the compiler can mix copies in with arithmetic.
__device__ __forceinline__ void copy_async(bool wanted, unsigned to, const std::byte* from,
                                           bool valid) {
  asm volatile(
      "{ .reg .pred wanted, zeros; setp.ne.b32 wanted, %2, 0; setp.eq.b32 zeros, %3, 0;"
      "  @wanted cp.async.cg.shared.global [%0], [%1], 16, zeros; }" ::"r"(shared_address(to)),
      "l"(__cvta_generic_to_global(from)), "r"(int{wanted}), "r"(int{valid})
      : "memory");
}

// Closes this thread's current group of copies.
__device__ __forceinline__ void commit_copies() {
  asm volatile("cp.async.commit_group;" ::: "memory");
}

// Waits for all of this thread's groups but the newest kPending.
template <int kPending>
__device__ __forceinline__ void wait_for_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(kPending) : "memory");
}

// ldmatrix.x4, kCount times. Lane l names row l % 8 of matrix l / 8, each 8 rows of 16 bytes.
template <bool kTransposed, int kCount>
__device__ __forceinline__ void load_matrices(std::uint32_t (&to)[4 * kCount],
                                              const unsigned (&rows)[kCount]) {
#pragma unroll
  for (int i = 0; i < kCount; ++i) {
    std::uint32_t* r = to + 4 * i;
    if constexpr (kTransposed) {
      asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                   : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
                   : "r"(shared_address(rows[i]))
                   : "memory");
    } else {
      asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                   : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
                   : "r"(shared_address(rows[i]))
                   : "memory");
    }
  }
}

// sums[m][n] += a[m] b[n], by mma.sync: m16n8k8 on TF32 if kTf32, and else m16n8k16 on bf16.
template <bool kTf32, int kM, int kN>
__device__ __forceinline__ void mma(float (&sums)[kM][kN][4], const std::uint32_t (&a)[4 * kM],
                                    const std::uint32_t (&b)[2 * kN]) {
#pragma unroll
  for (int m = 0; m < kM; ++m) {
#pragma unroll
    for (int n = 0; n < kN; ++n) {
      float* c = sums[m][n];
      const std::uint32_t *x = a + 4 * m, *y = b + 2 * n;
      if constexpr (kTf32) {
        asm volatile(
            "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 "
            "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
            : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
            : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(y[0]), "r"(y[1]));
      } else {
        asm volatile(
            "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 "
            "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
            : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
            : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(y[0]), "r"(y[1]));
      }
    }
  }
}

}  // namespace seamoon::kernels::cuda::ptx

// Launching, and the two kernels that run every ItemKernel and every TeamKernel.
#pragma once

#include <target/ptx.h>

#include <cstdint>

#include "kernels/cuda/stream.h"
#include "kernels/math/portable.h"

namespace seamoon::kernels::cuda::SEAMOON_TARGET {

inline constexpr int kWarp = 32;
inline constexpr int kPortableThreads = 256;

struct Grid {
  std::int64_t blocks;
  int threads;
  int shared_bytes = 0;
};

template <class Arguments>
void launch(void (*kernel)(Arguments), const Grid& grid, const Stream& stream,
            const Arguments& arguments) {
  if (grid.blocks == 0) return;
  if (grid.shared_bytes > 48 * 1024) {
    // Always the card's limit, so that threads that launch the same kernel cannot disagree.
    check(runtime::cudaFuncSetAttribute(reinterpret_cast<const void*>(kernel),
                                        cudaFuncAttributeMaxDynamicSharedMemorySize,
                                        stream.shared_limit),
          "raise a kernel's shared memory");
  }
  check(runtime::launch(kernel, grid.blocks, grid.threads, grid.shared_bytes, stream.handle,
                        arguments),
        "launch a kernel");
}

template <class Kernel>
__global__ __launch_bounds__(kPortableThreads) void item_kernel(
    const __grid_constant__ Kernel kernel) {
  const std::int64_t item = std::int64_t{ptx::block()} * kPortableThreads + ptx::thread();
  if (item < kernel.items()) kernel(item);
}

template <ItemKernel Kernel>
void launch(const Kernel& kernel, const Stream& stream) {
  const auto blocks = ceil_div<std::int64_t>(kernel.items(), kPortableThreads);
  launch(item_kernel<Kernel>, {blocks, kPortableThreads}, stream, kernel);
}

struct BlockTeam {
  template <class Work>
  __device__ __forceinline__ void each(int count, const Work& work) const {
    for (int i = ptx::thread(); i < count; i += kPortableThreads) work(i);
    ptx::barrier();
  }

  // A warp takes a job, and its lanes stride over the length.
  template <int kCount, class T, class Add, class Use>
  __device__ __forceinline__ void sums(int jobs, int length, const Add& add, const Use& use) const {
    const int lane = ptx::thread() % kWarp;
    for (int job = ptx::thread() / kWarp; job < jobs; job += kPortableThreads / kWarp) {
      T totals[kCount] = {};
      for (int i = lane; i < length; i += kWarp) add(job, i, totals);
      for (int lanes = kWarp / 2; lanes > 0; lanes /= 2) {
        SEAMOON_UNROLL
        for (T& total : totals) total += ptx::shuffle_down(total, lanes);
      }
      if (lane == 0) use(job, totals);
    }
    ptx::barrier();
  }
};

template <class Kernel>
__global__ __launch_bounds__(kPortableThreads) void team_kernel(
    const __grid_constant__ Kernel kernel) {
  BlockTeam team;
  kernel(team, ptx::block(), *reinterpret_cast<typename Kernel::Shared*>(ptx::shared_memory()));
}

template <TeamKernel Kernel>
void launch(const Kernel& kernel, const Stream& stream) {
  const Grid grid{kernel.teams(), kPortableThreads, sizeof(typename Kernel::Shared)};
  launch(team_kernel<Kernel>, grid, stream, kernel);
}

}  // namespace seamoon::kernels::cuda::SEAMOON_TARGET

// A warp's part of a matrix product, on tensor cores.
#pragma once

#include <target/ptx.h>

#include <type_traits>
#include <utility>

#include "kernels/cuda/launch.h"
#include "kernels/dtype.h"

namespace seamoon::kernels::cuda::SEAMOON_TARGET {

struct alignas(8) FloatPair {
  float first, second;
};

// fp32 values as sums of two TF32 values, which have 11 significant bits each.
template <int kCount>
struct SplitTf32 {
  std::uint32_t high[kCount], low[kCount];

  __device__ __forceinline__ explicit SplitTf32(const std::uint32_t* values) {
    SEAMOON_UNROLL
    for (int i = 0; i < kCount; ++i) {
      high[i] = (values[i] + 0x1000U) & 0xFFFFE000U;
      low[i] = bits_as<std::uint32_t>(bits_as<float>(values[i]) - bits_as<float>(high[i]));
    }
  }
};

// kM x kN tiles of 16 x 8 sums, of operands of type T.
template <class T, int kM, int kN>
struct WarpTile {
  using Left = std::uint32_t[4 * kM];
  using Right = std::uint32_t[2 * kN];

  float sums[kM][kN][4] = {};

  __device__ __forceinline__ void add_product(const Left& a, const Right& b) {
    if constexpr (std::is_same_v<T, bf16>) {
      ptx::mma<false>(sums, a, b);
    } else {
      const SplitTf32<2 * kN> right(b);
      SEAMOON_UNROLL
      for (int m = 0; m < kM; ++m) {
        // Tensor cores truncate as they add, which would bias a long sum. So each step starts
        // from zero, small terms first, and joins the sum by an ordinary rounded addition.
        const SplitTf32<4> left(a + 4 * m);
        float step[1][kN][4] = {};
        ptx::mma<true>(step, left.low, right.high);
        ptx::mma<true>(step, left.high, right.low);
        ptx::mma<true>(step, left.high, right.high);
        SEAMOON_UNROLL
        for (int i = 0; i < 4 * kN; ++i) sums[m][i / 4][i % 4] += step[0][i / 4][i % 4];
      }
    }
  }

  // use(row, column, pair) for this lane's pairs of neighbouring sums.
  template <class Use>
  __device__ __forceinline__ void each_pair(const Use& use) const {
    const int lane = ptx::thread() % kWarp;
    SEAMOON_UNROLL
    for (int m = 0; m < 2 * kM; ++m) {
      SEAMOON_UNROLL
      for (int n = 0; n < kN; ++n) {
        const float* pair = sums[m / 2][n] + m % 2 * 2;
        use(m * 8 + lane / 4, n * 8 + lane % 4 * 2, FloatPair{pair[0], pair[1]});
      }
    }
  }
};

// Calls use(T{}, tile) with the type and the tile's index as compile-time values.
template <int kTiles, class Use>
void with_type_and_tile(DType dtype, int tile, const Use& use) {
  if (tile == kTiles - 1) {
    const std::integral_constant<int, kTiles - 1> last;
    dtype == DType::bf16 ? use(bf16{}, last) : use(float{}, last);
  } else if constexpr (kTiles > 1) {
    with_type_and_tile<kTiles - 1>(dtype, tile, use);
  }
}

}  // namespace seamoon::kernels::cuda::SEAMOON_TARGET

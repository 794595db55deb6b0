// dw[o, t, i] = sum over r of dy[r, o] * x[r + t - left, i]: a product that sums over the rows,
// split among blocks to fill the card. A block's taps share one tile of x with its halo.
#include "kernels/cuda/shared_tile.h"
#include "kernels/cuda/warp_tile.h"

namespace seamoon::kernels::cuda::SEAMOON_TARGET {
namespace {

template <int kTile>
struct WeightBlock {
  static constexpr int kOut = kWeightTiles[kTile].out, kIn = kWeightTiles[kTile].in;
  static constexpr int kTaps = kWeightTiles[kTile].taps;
  static constexpr int kOutWarps = kWeightTiles[kTile].out_warps;
  static constexpr int kInWarps = kWeightTiles[kTile].in_warps;
  static constexpr int kWarpOut = kOut / kOutWarps, kWarpIn = kIn / kInWarps;
  static constexpr int kThreads = kOutWarps * kInWarps * kTaps * kWarp;
  static constexpr int kSlots = kWeightTiles[kTile].stages;
  static_assert(kWarpOut % 16 == 0 && kWarpIn % 16 == 0);
};

struct WeightArguments {
  Product product;
  RowSource x;
  const std::byte* dy;
  PartialGradients partial;
  int split_rows;
};

// Where a block's tile starts, and its warp's part within that.
template <class Block>
struct Place {
  int first_in, first_tap, first_out, split;
  int warp_out = ptx::thread() / kWarp % Block::kOutWarps * Block::kWarpOut;
  int warp_in = ptx::thread() / kWarp / Block::kOutWarps % Block::kInWarps * Block::kWarpIn;
  int warp_tap = ptx::thread() / kWarp / (Block::kOutWarps * Block::kInWarps);

  __device__ __forceinline__ explicit Place(const Product& product) : split(ptx::block()) {
    const auto take_digit = [&](int size, int tile) {
      const int tiles = ceil_div(size, tile), digit = split % tiles;
      split /= tiles;
      return digit * tile;
    };
    first_in = take_digit(product.in, Block::kIn);
    first_tap = take_digit(product.taps, Block::kTaps);
    first_out = take_digit(product.out, Block::kOut);
  }

  [[nodiscard]] __device__ __forceinline__ bool sums_bias() const {
    return first_in + warp_in == 0 && first_tap + warp_tap == 0;
  }
};

template <class Block, class Weights, class Biases>
__device__ __forceinline__ void store_share(const WeightArguments& arguments,
                                            const Weights& weights, const Biases& biases) {
  const Product& product = arguments.product;
  const Place<Block> place(product);
  const int out = place.first_out + place.warp_out, in = place.first_in + place.warp_in;
  const int tap = place.first_tap + place.warp_tap, share_out = place.split * product.out + out;
  if (tap >= product.taps) return;
  const std::int64_t corner = (std::int64_t{share_out} * product.taps + tap) * product.in + in;
  weights.each_pair([&](int row, int column, FloatPair pair) {
    float* to = reinterpret_cast<float*>(arguments.partial.weights.data) + corner +
                std::int64_t{row} * (product.taps * product.in) + column;
    if (row < product.out - out && column < product.in - in)
      *reinterpret_cast<FloatPair*>(to) = pair;
  });
  if (!place.sums_bias()) return;
  biases.each_pair([&](int row, int column, FloatPair pair) {
    if (row < product.out - out && column == 0)
      arguments.partial.biases[share_out + row] = pair.first;
  });
}

// Eight channels are read at a time: one piece of bf16, or two of fp32.
template <class T, int kChannels>
using ChannelRows = SwizzledRows<kChannels * sizeof(T), sizeof(T) / 2>;

// Loads one step of an operand whose summed index runs down a tile, from `row` and `channel` on.
// Each 16 channels make four registers, as quarters of that square: the left operand takes the
// second half of the channels first, and the right one the second half of the rows.
template <class T, class Layout, bool kLeft, int kRegisters>
__device__ __forceinline__ void load_transposed(std::uint32_t (&to)[kRegisters], unsigned tile,
                                                unsigned row, unsigned channel) {
  const unsigned lane = ptx::thread() % kWarp;
  const auto row_half = [](unsigned quarter) { return kLeft ? quarter / 2 : quarter % 2; };
  const auto channel_half = [](unsigned quarter) { return kLeft ? quarter % 2 : quarter / 2; };
  if constexpr (std::is_same_v<T, bf16>) {
    unsigned rows[kRegisters / 4];
    SEAMOON_UNROLL
    for (int i = 0; i < kRegisters / 4; ++i) {
      rows[i] = tile + Layout::offset(row + row_half(lane / 8) * 8 + lane % 8,
                                      channel / 8 + 2 * i + channel_half(lane / 8));
    }
    ptx::load_matrices<true>(to, rows);
  } else {
    // ldmatrix cannot transpose 32-bit values. This swizzle repeats every four rows.
    SEAMOON_UNROLL
    for (int i = 0; i < kRegisters; ++i) {
      const unsigned piece = channel / 4 + i / 4 * 4 + channel_half(i % 4) * 2 + lane / 16;
      to[i] = ptx::load_shared<std::uint32_t>(tile + row_half(i % 4) * 4 * Layout::kRowBytes +
                                              Layout::offset(row + lane % 4, piece) +
                                              lane / 4 % 4 * sizeof(float));
    }
  }
}

// Each slot of shared memory holds dy as [stage rows, kOut], then x as [stage rows + halo, kIn].
template <class T, int kTile>
__global__ __launch_bounds__(WeightBlock<kTile>::kThreads, 1) void conv_weight_gradient_kernel(
    const __grid_constant__ WeightArguments arguments) {
  using Block = WeightBlock<kTile>;
  using DyLayout = ChannelRows<T, Block::kOut>;
  using XLayout = ChannelRows<T, Block::kIn>;
  constexpr int kSize = sizeof(T), kStepRows = kStepBytes / kSize, kRows = kStageBytes / kSize;
  constexpr int kXRows = kRows + Block::kTaps - 1, kDyBytes = kRows * DyLayout::kRowBytes;
  constexpr int kSlotBytes = kDyBytes + kXRows * XLayout::kRowBytes;
  const Product& product = arguments.product;

  const Place<Block> place(product);
  int next_row = place.split * arguments.split_rows;
  const int rows_left = product.rows - next_row;
  const int rows = rows_left < arguments.split_rows ? rows_left : arguments.split_rows;
  TileLoader<DyLayout, kRows, Block::kThreads> dy;
  TileLoader<XLayout, kXRows, Block::kThreads> x;
  const auto aim = [&] {
    dy.aim({.matrix = {}, .rows = product.rows}, next_row);
    x.aim(arguments.x, next_row + place.first_tap - product.left);
  };
  const auto fetch = [&](int slot, bool wanted) {
    const int out_bytes = product.out * kSize, in_bytes = product.in * kSize;
    dy.copy(slot * kSlotBytes, wanted ? kRows : 0, arguments.dy, out_bytes, place.first_out * kSize,
            out_bytes);
    x.copy(slot * kSlotBytes + kDyBytes, wanted ? kXRows : 0, arguments.x.matrix.data, in_bytes,
           place.first_in * kSize, in_bytes);
    next_row += kRows;
  };

  // The bias gradient is the product of dy with a column of ones.
  const std::uint32_t one = std::is_same_v<T, bf16> ? 0x3F803F80U : 0x3F800000U;
  const std::uint32_t ones[] = {one, one};
  using Tile = WarpTile<T, Block::kWarpOut / 16, Block::kWarpIn / 8>;
  Tile weights;
  WarpTile<T, Block::kWarpOut / 16, 1> biases;
  typename Tile::Left a;
  typename Tile::Right b;
  const auto load = [&](int slot, int step) {
    const unsigned dy_tile = slot * kSlotBytes + step * kStepRows * DyLayout::kRowBytes;
    const unsigned x_tile = slot * kSlotBytes + kDyBytes + step * kStepRows * XLayout::kRowBytes;
    load_transposed<T, DyLayout, true>(a, dy_tile, 0, place.warp_out);
    load_transposed<T, XLayout, false>(b, x_tile, place.warp_tap, place.warp_in);
  };
  const auto multiply = [&] {
    weights.add_product(a, b);
    if (place.sums_bias()) biases.add_product(a, ones);
  };
  run_pipeline<T, Block::kSlots>(ceil_div(rows, kRows), fetch, aim, load, multiply);
  store_share<Block>(arguments, weights, biases);
}

template <class T, int kTile>
void launch_weight_gradient(const WeightArguments& arguments, const Tiling& tiling,
                            const Stream& stream) {
  const Grid grid{tiling.blocks, WeightBlock<kTile>::kThreads, tiling.shared_bytes};
  launch(conv_weight_gradient_kernel<T, kTile>, grid, stream, arguments);
}

}  // namespace

PartialGradients multiply_weight_gradient(const ConvWeightGradient& kernel, const Tiling& tiling,
                                          const Stream& stream) {
  const Product product = Product::of(Pass::weight_gradient, kernel.shape);
  const WeightArguments arguments{product, RowSource::of(kernel.x, kernel.rows), kernel.dy.data,
                                  PartialGradients::in(kernel.scratch, product, tiling.splits),
                                  tiling.split_rows};
  with_type_and_tile<kWeightTiles.size()>(product.dtype, tiling.tile, [&](auto type, auto tile) {
    launch_weight_gradient<decltype(type), decltype(tile)::value>(arguments, tiling, stream);
  });
  return arguments.partial;
}

}  // namespace seamoon::kernels::cuda::SEAMOON_TARGET

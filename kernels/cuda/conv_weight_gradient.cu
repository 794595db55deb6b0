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
__global__ __launch_bounds__(WeightBlock<kTile>::kThreads) void conv_weight_gradient_kernel(
    const __grid_constant__ WeightArguments arguments) {
  using Block = WeightBlock<kTile>;
  using DyLayout = ChannelRows<T, Block::kOut>;
  using XLayout = ChannelRows<T, Block::kIn>;
  constexpr int kSize = sizeof(T), kStepRows = kStepBytes / kSize, kRows = kStageBytes / kSize;
  constexpr int kXRows = kRows + Block::kTaps - 1, kDyBytes = kRows * DyLayout::kRowBytes;
  constexpr int kSlotBytes = kDyBytes + kXRows * XLayout::kRowBytes;
  const Product& product = arguments.product;

  const int in_tiles = ceil_div(product.in, Block::kIn);
  const int tap_tiles = ceil_div(product.taps, Block::kTaps);
  const int out_tiles = ceil_div(product.out, Block::kOut);
  const int first_in = ptx::block() % in_tiles * Block::kIn;
  const int first_tap = ptx::block() / in_tiles % tap_tiles * Block::kTaps;
  const int first_out = ptx::block() / (in_tiles * tap_tiles) % out_tiles * Block::kOut;
  const int split = ptx::block() / (in_tiles * tap_tiles * out_tiles);
  const int warp = ptx::thread() / kWarp;
  const int warp_out = warp % Block::kOutWarps * Block::kWarpOut;
  const int warp_in = warp / Block::kOutWarps % Block::kInWarps * Block::kWarpIn;
  const int warp_tap = warp / (Block::kOutWarps * Block::kInWarps);

  int next_row = split * arguments.split_rows;
  const int rows_left = product.rows - next_row;
  const int rows = rows_left < arguments.split_rows ? rows_left : arguments.split_rows;
  TileLoader<DyLayout, kRows, Block::kThreads> dy;
  TileLoader<XLayout, kXRows, Block::kThreads> x;
  x.aim(arguments.x, next_row + first_tap - product.left);
  const auto fetch = [&](int slot) {
    const int out_bytes = product.out * kSize, in_bytes = product.in * kSize;
    dy.aim({.matrix = {}, .rows = product.rows}, next_row);
    dy.copy(slot * kSlotBytes, arguments.dy, out_bytes, first_out * kSize, out_bytes);
    x.copy(slot * kSlotBytes + kDyBytes, arguments.x.matrix.data, in_bytes, first_in * kSize,
           in_bytes);
    next_row += kRows;
    x.aim(arguments.x, next_row + first_tap - product.left);
  };

  // The bias gradient is the product of dy with a column of ones.
  const bool sums_bias = first_in + warp_in == 0 && first_tap + warp_tap == 0;
  const std::uint32_t one = std::is_same_v<T, bf16> ? 0x3F803F80U : 0x3F800000U;
  const std::uint32_t ones[] = {one, one};
  using Tile = WarpTile<T, Block::kWarpOut / 16, Block::kWarpIn / 8>;
  Tile weights;
  WarpTile<T, Block::kWarpOut / 16, 1> biases;
  const auto multiply = [&](int slot, int step) {
    const unsigned dy_tile = slot * kSlotBytes + step * kStepRows * DyLayout::kRowBytes;
    const unsigned x_tile = slot * kSlotBytes + kDyBytes + step * kStepRows * XLayout::kRowBytes;
    typename Tile::Left a;
    typename Tile::Right b;
    load_transposed<T, DyLayout, true>(a, dy_tile, 0, warp_out);
    load_transposed<T, XLayout, false>(b, x_tile, warp_tap, warp_in);
    weights.add_product(a, b);
    if (sums_bias) biases.add_product(a, ones);
  };
  run_pipeline<T, Block::kSlots>(ceil_div(rows, kRows), fetch, multiply);

  const int tap = first_tap + warp_tap;
  weights.each_pair([&](int row, int column, FloatPair pair) {
    const int out = first_out + warp_out + row, in = first_in + warp_in + column;
    if (out >= product.out || tap >= product.taps || in >= product.in) return;
    const std::int64_t index = ((split * product.out + out) * product.taps + tap);
    reinterpret_cast<FloatPair*>(arguments.partial.weights.data)[(index * product.in + in) / 2] =
        pair;
  });
  biases.each_pair([&](int row, int column, FloatPair pair) {
    const int out = first_out + warp_out + row;
    if (!sums_bias || column > 0 || out >= product.out) return;
    arguments.partial.biases[split * product.out + out] = pair.first;
  });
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

// The tile configurations of the convolutions, and the fixed rule that chooses among them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/conv1d.h"

namespace seamoon::kernels::cuda {

using seamoon::name_of;

struct Card {
  std::string name;
  int capability = 0;  // 90 for sm_90
  int multiprocessors = 0;
  int shared_limit = 0;  // bytes that one block may have
  std::size_t memory_bytes = 0;
  int driver = 0;  // the newest CUDA that the driver runs: 12040 for 12.4
};

enum class Pass : std::uint8_t { forward, data_gradient, weight_gradient };

inline constexpr std::array kPasses{Pass::forward, Pass::data_gradient, Pass::weight_gradient};

constexpr std::string_view name_of(Pass pass) {
  constexpr std::string_view kNames[] = {"forward", "data gradient", "weight gradient"};
  return kNames[static_cast<int>(pass)];
}

// y[r, o] = sum over t, i of filter[o, t, i] * x[r + t - left, i], in padded sizes. The data
// gradient is such a product too: of dy, with the filter transposed and its taps reversed.
struct Product {
  int rows, in, out, taps, left;
  DType dtype;

  static Product of(Pass pass, const ConvShape& shape);

  [[nodiscard]] SEAMOON_PORTABLE std::int64_t filter_size() const {
    return std::int64_t{out} * taps * in;
  }
};

// One mma sums over 32 bytes, whether of bf16 or of fp32: a step. A pipeline stage holds four.
inline constexpr int kStepBytes = 32;
inline constexpr int kStageSteps = 4;
inline constexpr int kStageBytes = kStageSteps * kStepBytes;
// The most taps that share one load of the input and its halo.
inline constexpr int kGroupTaps = 32;

// A block computes rows x out of y.
struct ForwardTile {
  std::string_view name;
  int rows, out;
  int row_warps, out_warps;
  int stages;

  // fp32 needs registers for its split operands, and so shares a wide tile among more warps.
  [[nodiscard]] constexpr int out_warps_for(DType dtype) const {
    return dtype == DType::f32 && out >= 128 ? 2 * out_warps : out_warps;
  }
};

// Tiles of 144 make the 18,000 rows of a usual batch one wave on the 132 SMs of an H100.
// nvcc 12.4 cannot evaluate std::to_array.
inline constexpr std::array<ForwardTile, 6> kForwardTiles{{
    {.name = "144x128", .rows = 144, .out = 128, .row_warps = 1, .out_warps = 4, .stages = 3},
    {.name = "128x128", .rows = 128, .out = 128, .row_warps = 2, .out_warps = 2, .stages = 3},
    {.name = "96x128", .rows = 96, .out = 128, .row_warps = 2, .out_warps = 2, .stages = 3},
    {.name = "64x64", .rows = 64, .out = 64, .row_warps = 2, .out_warps = 2, .stages = 4},
    {.name = "144x16", .rows = 144, .out = 16, .row_warps = 3, .out_warps = 1, .stages = 6},
    {.name = "64x16", .rows = 64, .out = 16, .row_warps = 4, .out_warps = 1, .stages = 6},
}};

// A block computes out x taps x in of the weight gradient, over some of the rows. A warp has one
// tap.
struct WeightTile {
  std::string_view name;
  int out, taps, in;
  int out_warps, in_warps;
  int stages;
};

inline constexpr std::array<WeightTile, 4> kWeightTiles{{
    // name, out, taps, in, out_warps, in_warps, stages
    {"128x4x64", 128, 4, 64, 2, 1, 4},
    {"128x1x256", 128, 1, 256, 2, 4, 3},
    {"128x1x128", 128, 1, 128, 2, 4, 3},
    {"16x8x64", 16, 8, 64, 1, 1, 6},
}};

// The order in which the forward kernel sums: over groups of taps, slices of channels, and the
// group's taps. One (group, slice) is a chunk, whose input is loaded once.
struct ForwardSchedule {
  int step_shift;  // a slice is 1 << step_shift steps wide
  int stage_taps;  // more than one if a slice is narrower than a stage
  int group_taps;
  int slices;
  int stages;
  int input_rows;     // with the halo
  int input_buffers;  // as many chunks as the stages in flight can touch

  static ForwardSchedule of(const Product& product, const ForwardTile& tile);
  [[nodiscard]] int shared_bytes(const ForwardTile& tile) const;
};

// How one of our own kernels covers a shape.
struct Tiling {
  int tile;  // in kWeightTiles for the weight gradient, and else in kForwardTiles
  std::string_view name;
  int blocks;
  int shared_bytes;
  int splits = 1, split_rows = 0;  // the weight gradient's shares of the rows
  double waves = 0;                // blocks for each SM
  double cost = 0;                 // for ranking only
};

// Every tile that fits the card, the best by the cost model first.
std::vector<Tiling> tilings(Pass pass, const ConvShape& shape, const Card& card);

// Choices measured on one model of card, which take precedence over the cost model.
struct Tuning {
  struct Entry {
    Pass pass;
    DType dtype;
    int in, out, taps;
    int min_rows, max_rows;  // inclusive
    std::string candidate;   // a tile's name, "cudnn" or "cublas"

    bool operator==(const Entry&) const = default;
  };

  std::string name{};  // for the device's description
  std::string card{};  // if given, other models of card refuse the table
  std::vector<Entry> entries{};

  // A table of one entry, for any number of rows.
  static Tuning forcing(Pass pass, const ConvShape& shape, std::string_view candidate);

  [[nodiscard]] std::optional<std::string> find(Pass pass, const ConvShape& shape) const;
};

}  // namespace seamoon::kernels::cuda

// A tile's values that are not zero, channel by channel, and the sums that they weight.
#pragma once

#include "kernels/cpu/vector/masks.h"

HWY_BEFORE_NAMESPACE();
namespace seamoon::kernels::cpu::SEAMOON_ISA {

struct Survivors {
  Survivors(Carver& scratch, int most_rows, int channels);

  // `masks` and `list` are scratch. With `pairs`, each channel is filled up to an even count.
  void collect(const Matrix& values, Range tile, int channels, bool pairs,
               const Masks& masks) const;

  // For each channel: sums[channel, :] += value * (the `window` words from its row of `staged`).
  // With pairs, each run of 2 * kLanes sums is in the order that pair_position gives.
  void add_windows(float* sums, int channels, const float* staged, int stride, int window,
                   bool pairs) const;

  std::int32_t* starts;  // [channels + 1]
  std::uint16_t* rows;
  float* words;  // the values, as fp32 or bf16
};

// Interleaving two rows is cheap only within 128-bit blocks, which shuffles the columns in fours.
constexpr int pair_position(int column) {
  const int within = column % (2 * kLanes);
  return column - within + within % 8 / 4 * kLanes + within / 8 * 4 + within % 4;
}

}  // namespace seamoon::kernels::cpu::SEAMOON_ISA
HWY_AFTER_NAMESPACE();

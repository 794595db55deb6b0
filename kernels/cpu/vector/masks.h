// Which values of a tile of rows survive dropout.
#pragma once

#include <bit>

#include "kernels/cpu/vector/staging.h"

HWY_BEFORE_NAMESPACE();
namespace seamoon::kernels::cpu::SEAMOON_ISA {

// Bit r % 32 of word [r / 32, channel] stands for the tile's row r, so a channel's rows are quick
// to list, and a row's channels quick to test a vector at a time.
struct Masks {
  static constexpr int kRows = 32;

  Masks(Carver& scratch, int most_rows, int channels)
      : words(scratch.take<std::uint32_t>(ceil_div(most_rows, kRows) * channels)),
        width(channels) {}

  // All values outside the gaps that `activation` does not drop.
  void draw(const RowsView& rows, Range tile, const Activation& activation) const;
  // All values that are not +0.
  void find(const Matrix& values, Range tile) const;

  [[nodiscard]] HWY_INLINE auto lanes(int row, int channel) const {
    const auto bits = hn::LoadU(kBits, words + row / kRows * width + channel);
    return hn::RebindMask(kFloat, hn::TestBit(bits, hn::Set(kBits, 1U << (row % kRows))));
  }

  // Writes the channel's rows in order, and returns how many there are. It may write up to kRows
  // more entries.
  int list(std::uint16_t* list, int channel, int rows) const;

  std::uint32_t* words;
  int width;
};

}  // namespace seamoon::kernels::cpu::SEAMOON_ISA
HWY_AFTER_NAMESPACE();

#include "kernels/cpu/vector/pass.h"

HWY_BEFORE_NAMESPACE();
namespace seamoon::kernels::cpu::SEAMOON_ISA {

std::vector<Range> Ending::cut_sequences(const std::function<int(int)>& tile_rows) const {
  std::vector<Range> tiles;
  int end = 0;
  for (const Sequence& sequence : std::span(rows.sequences, rows.header->sequences)) {
    std::fill(out.row(end), out.row(sequence.first_row), std::byte{});
    end = sequence.first_row + sequence.length;
    const int count = tile_rows(sequence.length);
    for (int first = sequence.first_row; first < end; first += count)
      tiles.push_back({first, std::min(count, end - first)});
  }
  std::fill(out.row(end), out.row(rows.count), std::byte{});
  return tiles;
}

void Ending::select(const Masks& masks, Range tile) const {
  if (gate.data != nullptr) return masks.find(gate, tile);
  masks.draw(rows, tile, activation);
}

// The vector form of Activation::of_kept and Activation::gradient.
void Ending::finish(const float* sums, const Masks& masks, Range tile) const {
  const Vector slope = hn::Set(kFloat, activation.slope),
               scale = hn::Set(kFloat, activation.kept_scale);
  const auto each = [&, out = out, masks](auto result) {
    for (int r = 0; r < tile.count; ++r, sums += out.width) {
      std::byte* target = out.row(tile.first + r);
      for (int c = 0; c < out.width; c += kLanes) {
        const Vector value = result(hn::LoadU(kFloat, sums + c), tile.first + r, c);
        store(hn::IfThenElseZero(masks.lanes(r, c), value), target, out.dtype, c);
      }
    }
  };
  if (bias != nullptr) {
    each([&, offsets = bias](Vector sum, int /*row*/, int c) {
      const Vector x = sum + hn::LoadU(kFloat, offsets + c);
      return scale *
             hn::IfThenElse(x > hn::Zero(kFloat), x, hn::Or(slope * x, hn::SignBit(kFloat)));
    });
  } else if (gate.data != nullptr) {
    each([&, y = gate](Vector sum, int row, int c) {
      const hn::ScalableTag<std::int32_t> signs;
      const auto positive = hn::BitCast(signs, load(y.row(row), y.dtype, c)) > hn::Zero(signs);
      return sum * hn::IfThenElse(hn::RebindMask(kFloat, positive), scale, scale * slope);
    });
  } else {
    each([](Vector sum, int /*row*/, int /*c*/) { return sum; });
  }
}

// Each survivor reads a window of taps * words in the tile. Longer windows repay the work per
// survivor, and more rows the work per channel, but both must fit in the cache.
CacheTile CacheTile::for_sparse_rows(const PassShape& shape) {
  constexpr int kTileWords = 8192, kMostRows = 512;
  const auto most = static_cast<unsigned>(std::clamp(480 / shape.taps, 16, 128));
  int words =
      static_cast<int>(std::min(std::bit_floor(most), std::bit_ceil(1U * shape.in_words())));
  if (shape.taps * words % kLanes != 0) words = kLanes;
  return {std::min(kTileWords / words, kMostRows), words, ceil_div(shape.in_words(), words)};
}

}  // namespace seamoon::kernels::cpu::SEAMOON_ISA
HWY_AFTER_NAMESPACE();

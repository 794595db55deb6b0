#include "kernels/cpu/vector/pass.h"
#include <cstdlib>

HWY_BEFORE_NAMESPACE();
namespace seamoon::kernels::cpu::SEAMOON_ISA {

int knob(const char* name, int value) {
  const char* v = std::getenv(name);
  return v ? std::atoi(v) : value;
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
  const int kWindowWords = shape.taps == 1 ? knob("W1", 128) : knob("W", 480),
            kTileWords = shape.taps == 1 ? knob("T1", 8192) : knob("T", 8192);
  int words =
      std::min(static_cast<int>(std::bit_floor(std::max(kWindowWords / shape.taps, 16) * 1U)),
               shape.in_words());
  if (shape.taps * words % kLanes != 0) words = round_up(words, kLanes);
  return {std::min(round_up(kTileWords / words, Masks::kRows), 512), words,
          ceil_div(shape.in_words(), words)};
}

}  // namespace seamoon::kernels::cpu::SEAMOON_ISA
HWY_AFTER_NAMESPACE();

// LeakyReLU, dropout and masked padding: one rule, applied alone or at the end of a convolution.
#pragma once

#include "kernels/math/philox.h"

namespace seamoon::kernels {

// The default changes nothing but the gap rows, which always become zero.
struct Activation {
  float slope = 1;               // for inputs up to zero
  std::uint32_t drop_below = 0;  // a value is dropped if its 16 random bits are less than this
  float kept_scale = 1;
  std::uint64_t key = 0;

  [[nodiscard]] SEAMOON_PORTABLE bool is_identity() const { return slope == 1 && drop_below == 0; }
  [[nodiscard]] SEAMOON_PORTABLE float kept_share() const {
    return 1 - static_cast<float>(drop_below) * 0x1p-16F;
  }

  // A kept input up to zero always comes out with its sign bit set, and a dropped one as +0, so the
  // output alone gives the derivative.
  [[nodiscard]] SEAMOON_PORTABLE float of_kept(float x) const {
    return kept_scale * (x > 0 ? x : -fabsf(slope * x));
  }

  [[nodiscard]] SEAMOON_PORTABLE float gradient(float dy, float y) const {
    const auto bits = bits_as<std::int32_t>(y);
    return bits == 0 ? 0 : dy * (bits > 0 ? kept_scale : kept_scale * slope);
  }

  // Channel c takes 16-bit half c % 2 of word c % 8 / 2 of its row's draw c / 8.
  [[nodiscard]] SEAMOON_PORTABLE Octet apply(Octet x, const RowTag& tag, int column) const {
    if (tag.is_gap()) return {};
    RandomBits bits{};
    if (drop_below > 0) bits = row_bits(key, tag, column / Octet::kSize);
    SEAMOON_UNROLL
    for (unsigned i = 0; i < Octet::kSize; ++i) {
      const bool dropped = ((bits.at[i / 2] >> (i % 2 * 16)) & 0xFFFFU) < drop_below;
      const float kept = of_kept(x.at[i]);  // computed in any case, which spares the GPU a branch
      x.at[i] = dropped ? 0 : kept;
    }
    return x;
  }

  [[nodiscard]] SEAMOON_PORTABLE Octet gradient(Octet dy, const Octet& y) const {
    SEAMOON_UNROLL
    for (int i = 0; i < Octet::kSize; ++i) dy.at[i] = gradient(dy.at[i], y.at[i]);
    return dy;
  }
};

struct Activate {
  RowsView rows;
  Activation activation;
  Matrix x, y;

  [[nodiscard]] SEAMOON_PORTABLE std::int64_t items() const {
    return OctetIndex::count(rows.count, x.width);
  }
  SEAMOON_PORTABLE void operator()(std::int64_t item) const {
    const auto [row, column] = OctetIndex::of(item, x.width);
    y.store_octet(row, column, activation.apply(x.load_octet(row, column), rows.tags[row], column));
  }
};

struct ActivateGradient {
  int rows;
  Activation activation;
  Matrix y, dy, dx;

  [[nodiscard]] SEAMOON_PORTABLE std::int64_t items() const {
    return OctetIndex::count(rows, y.width);
  }
  SEAMOON_PORTABLE void operator()(std::int64_t item) const {
    const auto [row, column] = OctetIndex::of(item, y.width);
    dx.store_octet(row, column,
                   activation.gradient(dy.load_octet(row, column), y.load_octet(row, column)));
  }
};

}  // namespace seamoon::kernels

// Philox4x32-10 (Salmon et al., SC 2011): random bits as a pure function of a key and a counter, so
// they are never stored, and are the same on every back end and for any number of threads.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/rows.h"

namespace seamoon::kernels {

struct RandomBits {
  std::uint32_t at[4];
};

SEAMOON_PORTABLE RandomBits philox(std::uint64_t key, RandomBits counter) {
  auto key0 = static_cast<std::uint32_t>(key), key1 = static_cast<std::uint32_t>(key >> 32U);
  SEAMOON_UNROLL
  for (int round = 0; round < 10; ++round) {
    const std::uint64_t first = std::uint64_t{0xD2511F53} * counter.at[0];
    const std::uint64_t second = std::uint64_t{0xCD9E8D57} * counter.at[2];
    counter = {{static_cast<std::uint32_t>(second >> 32U) ^ counter.at[1] ^ key0,
                static_cast<std::uint32_t>(second),
                static_cast<std::uint32_t>(first >> 32U) ^ counter.at[3] ^ key1,
                static_cast<std::uint32_t>(first)}};
    key0 += 0x9E3779B9;
    key1 += 0xBB67AE85;
  }
  return counter;
}

// Draw number `draw` of a row. It does not depend on where in which batch the row lies.
SEAMOON_PORTABLE RandomBits row_bits(std::uint64_t key, const RowTag& tag, int draw) {
  return philox(key, {{static_cast<std::uint32_t>(draw), static_cast<std::uint32_t>(tag.position),
                       static_cast<std::uint32_t>(tag.id), static_cast<std::uint32_t>(tag.step)}});
}

// In (0, 1).
SEAMOON_PORTABLE float uniform(std::uint32_t bits) {
  return (static_cast<float>(static_cast<std::int32_t>(bits >> 9U)) + 0.5F) * 0x1p-23F;
}

struct NormalPair {
  float at[2];
};

// For x in (0, 1), to a few roundings. The library's functions would keep a CPU's loops from being
// vectorised.
SEAMOON_PORTABLE float logarithm(float x) {
  // x = 2^exponent * m, with m between 1 / sqrt(2) and sqrt(2); then the series of 2 atanh(t).
  const std::int32_t exponent = (bits_as<std::int32_t>(x) - 0x3F3504F3) >> 23;
  const auto m = bits_as<float>(bits_as<std::int32_t>(x) - exponent * (1 << 23));
  const float t = (m - 1) / (m + 1), s = t * t;
  return static_cast<float>(exponent) * 0.69314718F +
         2 * t * (1 + s * (1 / 3.0F + s * (0.2F + s * (1 / 7.0F + s / 9))));
}

// For |x| up to pi / 2, to a few roundings.
SEAMOON_PORTABLE float sine(float x) {
  const float s = x * x;
  return x * (1 + s * (-1 / 6.0F +
                       s * (1 / 120.0F +
                            s * (-1 / 5040.0F + s * (1 / 362880.0F + s * (-1 / 39916800.0F))))));
}

// Box-Muller. The angle covers half a circle, and a spare bit chooses the half.
SEAMOON_PORTABLE NormalPair normal_pair(std::uint32_t radius_bits, std::uint32_t angle_bits) {
  constexpr float kRightAngle = 1.5707964F;
  const float radius = sqrtf(-2 * logarithm(uniform(radius_bits))) *
                       static_cast<float>(1 - 2 * static_cast<int>(angle_bits & 1U));
  const float angle = kRightAngle * (2 * uniform(angle_bits) - 1);
  return {{radius * sine(kRightAngle - fabsf(angle)), radius * sine(angle)}};
}

}  // namespace seamoon::kernels

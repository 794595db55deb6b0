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
  return (static_cast<float>(bits >> 9U) + 0.5F) * 0x1p-23F;
}

struct NormalPair {
  float at[2];
};

// Box-Muller.
SEAMOON_PORTABLE NormalPair normal_pair(std::uint32_t radius_bits, std::uint32_t angle_bits) {
  const float radius = sqrtf(-2 * logf(uniform(radius_bits)));
  const float angle = 6.2831853F * uniform(angle_bits);
  return {{radius * cosf(angle), radius * sinf(angle)}};
}

}  // namespace seamoon::kernels

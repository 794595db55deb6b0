#pragma once

#include <cstdint>

#include "engine/random.h"

namespace seamoon {

// Each use of the run's seed has its own key, so that changing one leaves the others as they were.
enum class SeedUse : std::uint8_t { weights, batches, dropout, embedding_noise, motion_noise };

inline std::uint64_t key_for(std::uint64_t seed, SeedUse use) {
  return derive_key(seed, static_cast<std::uint32_t>(use));
}

}  // namespace seamoon

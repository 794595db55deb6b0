#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "kernels/math/philox.h"

namespace seamoon {

// An independent key for one use of a seed.
inline std::uint64_t derive_key(std::uint64_t seed, std::uint32_t use) {
  const kernels::RandomBits bits = kernels::philox(seed, {{use, 0, 0, ~0U}});
  return std::uint64_t{bits.at[0]} << 32U | bits.at[1];
}

// Random numbers on the host. Unlike the standard distributions, they are the same with every
// standard library.
class Random {
 public:
  explicit Random(std::uint64_t key) : key_(key) {}

  std::uint32_t bits() {
    const std::uint64_t draw = used_ / 4;
    if (used_ % 4 == 0) {
      block_ = kernels::philox(key_, {{static_cast<std::uint32_t>(draw),
                                       static_cast<std::uint32_t>(draw >> 32U), 0, 0}});
    }
    return block_.at[used_++ % 4];
  }

  int below(int bound) { return static_cast<int>(std::uint64_t{bits()} * bound >> 32U); }
  float uniform(float low, float high) { return low + (high - low) * kernels::uniform(bits()); }
  float normal() {
    const std::uint32_t radius = bits();
    return kernels::normal_pair(radius, bits()).at[0];
  }

  template <class T>
  void shuffle(std::vector<T>& values) {
    for (auto n = static_cast<int>(values.size()); n > 1; --n)
      std::swap(values[n - 1], values[below(n)]);
  }

 private:
  std::uint64_t key_;
  std::uint64_t used_ = 0;
  kernels::RandomBits block_{};
};

}  // namespace seamoon

#include "bench/workload.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "engine/random.h"

namespace seamoon::bench {
namespace {

// The length of the paper's 17,141 collections (`ref_len` in its statistics), at every 5%, and for
// the long tail at 97.5%.
constexpr std::array<double, 22> kQuantiles{31,  67,  88,  107, 123, 138, 158, 178, 201, 217, 237,
                                            262, 290, 315, 343, 380, 419, 467, 534, 660, 768, 996};

int length_at(double share) {
  const double place = share < 0.95 ? 20 * share : 19 + 40 * (share - 0.95);
  const auto below = static_cast<std::size_t>(place);
  return static_cast<int>(
      std::lround(std::lerp(kQuantiles[below], kQuantiles[below + 1], place - std::floor(place))));
}

}  // namespace

std::vector<int> typical_lengths(int count) {
  std::vector<int> lengths(count);
  for (int i = 0; i < count; ++i) lengths[i] = length_at((i + 0.5) / count);
  Random(1).shuffle(lengths);
  return lengths;
}

std::vector<std::vector<int>> typical_batches(int scale) {
  constexpr int kQuarter = 250;
  std::vector<int> lengths = typical_lengths(4 * kQuarter);
  std::ranges::sort(lengths);
  Random random(2);
  std::vector<std::vector<int>> batches;
  for (auto first = lengths.begin(); first != lengths.end(); first += kQuarter) {
    const int mean = std::reduce(first, first + kQuarter) / kQuarter;
    for (int& length : batches.emplace_back(64 * scale)) length = mean - 2 + random.below(5);
  }
  return batches;
}

}  // namespace seamoon::bench

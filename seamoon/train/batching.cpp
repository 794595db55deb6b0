#include "seamoon/train/batching.h"

#include <algorithm>

#include "engine/random.h"

namespace seamoon {

std::vector<Proteins> batches_by_length(std::span<const int> lengths, int batch_size,
                                        std::optional<std::uint64_t> key) {
  Random random(key.value_or(0));
  std::vector<std::pair<float, int>> order;
  order.reserve(lengths.size());
  for (const int length : lengths) {
    order.emplace_back(static_cast<float>(length) + (key ? random.normal() : 0), order.size());
  }
  std::ranges::sort(order);

  std::vector<Proteins> batches;
  for (const auto& [length, protein] : order) {
    if (batches.empty() || std::ssize(batches.back()) == batch_size) batches.emplace_back();
    batches.back().push_back(protein);
  }
  if (key) random.shuffle(batches);
  return batches;
}

}  // namespace seamoon

#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace seamoon {

// Indices into a data set.
using Proteins = std::vector<int>;

// Cuts the proteins, sorted by length, into batches. With a key, each length first gets unit
// Gaussian noise, and the batches are shuffled.
std::vector<Proteins> batches_by_length(std::span<const int> lengths, int batch_size,
                                        std::optional<std::uint64_t> key = std::nullopt);

}  // namespace seamoon

// Protein lengths that follow the paper's data set.
#pragma once

#include <vector>

namespace seamoon::bench {

// `count` lengths spread evenly over the distribution, in a shuffled order. Their mean is 282.
std::vector<int> typical_lengths(int count);

// Four batches as training makes them, one from each quarter of the distribution: 64 * scale
// proteins of nearly one length. At scale 1 they average 18,000 residues.
std::vector<std::vector<int>> typical_batches(int scale = 1);

}  // namespace seamoon::bench

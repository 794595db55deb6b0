#pragma once

#include <vector>

#include "seamoon/config.h"
#include "seamoon/data/sample.h"
#include "tests/support/scratch.h"

namespace seamoon::bench {

// Synthetic samples in a temporary folder, and the paper's configuration pointed at them. As in the
// paper, there is one validation protein for every fourteen.
struct SampleSet {
  explicit SampleSet(const std::vector<int>& lengths);

  testing::Scratch folder;
  Config config;
  SampleFolder samples;
  std::vector<std::string> names;
  double residues;
};

// Of the direct algorithm with the heads folded, for one residue.
inline constexpr double kInferenceFlops = 2.0 * (1024 * 256 + 15 * 256 * 128 + 31 * 128 * 9);
inline constexpr double kTrainingFlops = 3 * kInferenceFlops - 2.0 * 1024 * 256;

TensorMap seeded_weights();

}  // namespace seamoon::bench

// Makes the sample files that `train`, `infer` and `evaluate` read.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "seamoon/data/sample.h"
#include "seamoon/language/encoder.h"
#include "seamoon/proteins/protein.h"

namespace seamoon {

// Without an embedding: a coverage of ones, and the structure as the reference if there is one.
Sample sample_of(const Protein& protein);

struct PrecomputeJob {
  std::vector<std::string> names;
  // The sample for a name's index, without its embedding. Threads call this at once; it may throw.
  std::function<Sample(std::size_t)> make;
  Path folder;
  int threads = 1;
  std::function<void(int proteins, std::int64_t residues)> progress{};
};

// Writes `{name}_{emb_model}_data.safetensors`, and returns what went wrong with the others.
// Without an encoder the samples have no embedding, and the model is `none`.
std::vector<std::string> precompute(const PrecomputeJob& job, const language::Encoder* encoder);

}  // namespace seamoon

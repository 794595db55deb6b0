// Makes the sample files that `train`, `infer` and `evaluate` read.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/ranks.h"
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
  // About how many residues it will have, found cheaply. It may throw too.
  std::function<std::int64_t(std::size_t)> length_of;
  Path folder;
  int threads = 1;
  int batch_rows = 8192;  // with an encoder, its token budget
  // Differs whenever the embeddings would. A sample that is there already, made from the same, is
  // kept; without an origin none is.
  std::string origin{};
  Ranks ranks{};  // that share the work
  // Told first how many residues fall to this rank, then of those dealt with since the last call,
  // and of how many of them were computed in this run.
  std::function<void(std::int64_t residues)> started{};
  std::function<void(std::int64_t residues, std::int64_t computed)> progress{};
};

struct PrecomputeSummary {
  int reused = 0;
  std::vector<std::string> failures{};  // in the names' order
  std::string remark{};                 // as Ledger::close()
};

// Writes `{name}_{emb_model}_data.safetensors`. Without an encoder the samples have no embedding,
// and the model is `none`. Every rank gets the whole summary.
PrecomputeSummary precompute(const PrecomputeJob& job, const language::Encoder* encoder);

}  // namespace seamoon

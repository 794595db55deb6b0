// The baseline that needs a structure and no learning: an elastic network's softest modes.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "seamoon/proteins/elastic_network.h"
#include "seamoon/proteins/protein.h"

namespace seamoon {

struct NmaJob {
  Path folder;
  int modes = 3;
  ElasticNetwork network = kBaselineNetwork;
  int threads = 1;
  std::function<void(std::size_t residues)> progress{};  // after each protein, one thread at a time
};

struct NmaSummary {
  int done = 0;
  int successes = 0;  // of collections
  std::vector<std::string> failures{};
  std::string remark{};  // as Ledger::close()
};

// Writes the files that `predict` writes for structures, and `eigenvalues.csv`. A protein that
// fails does not stop the others.
NmaSummary nma_of_structures(const NmaJob& job, const ProteinRecords& records);

// The same for each collection's reference, with the tables that `evaluate` writes.
NmaSummary nma_of_collections(const NmaJob& job, const std::vector<std::string>& names,
                              const Path& binaries, const Path& alignments);

}  // namespace seamoon

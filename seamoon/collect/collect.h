// From structure files to collections of superposed conformations, in DANCE's formats.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "seamoon/collect/aligners.h"

namespace seamoon {

enum class CollectStage : std::uint8_t { reading, clustering, building };

struct CollectJob {
  std::vector<Path> inputs;  // structure files, folders of them, or lists
  Path folder;
  int references = 1;  // at most, for each cluster
  ClusterLimits limits{};
  int threads = 1;
  // A stage begins, with `total` files or chains to deal with; and `count` of them are done, or
  // kept from a stopped run. One thread calls at a time.
  std::function<void(CollectStage stage, std::size_t total)> on_stage{};
  std::function<void(std::size_t count, bool is_kept)> on_progress{};
};

struct CollectSummary {
  std::size_t chains = 0, members = 0;  // read, and kept in a collection
  std::size_t proteins = 0;             // clusters that gave collections
  std::size_t collections = 0;          // one for each of their references
  std::size_t left_over = 0;            // of earlier runs: still there, and not in `stats.csv`
  std::size_t kept_files = 0, kept_clusters = 0;  // from a stopped run
  bool wrote_tables = false;  // an earlier run's stay if this one has no collection
  std::vector<std::string> failures{};
};

// Writes `bin_dance/`, `aln_dance/`, `stats.csv` and `members.csv`. A file or a cluster that fails
// does not stop the others. Each thread holds one file, or one cluster, at a time. The results
// enter the folder together at the end, and replace none but an earlier run's. A run that was
// stopped continues, from the files and clusters that are still the same.
CollectSummary collect(const CollectJob& job);

}  // namespace seamoon

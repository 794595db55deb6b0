// The paper's choice of collections, and their split into training, validation and test sets.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "engine/io/file.h"

namespace seamoon {

struct CollectionStats {
  std::string name;  // `FIRSTMEMBER_REFERENCE`
  int members = 0, length = 0;
  double largest_rmsd = 0;                // angstroms
  double variance = 0, collectivity = 0;  // of the first motion, from 0 to 1
};

struct StatsTable {
  std::vector<CollectionStats> rows;
  std::vector<std::string> failures;  // the rows that could not be read
};

// `collect`'s `stats.csv`, or DANCE's, also after R or a spreadsheet has saved it.
StatsTable read_stats(const Path& path);

// Each bound is inclusive.
struct CollectionFilters {
  int least_members = 5;
  int shortest = 30, longest = 1000;
  double least_rmsd = 2;
  double least_variance = 0.8;
  double least_moving_residues = 12;  // length times collectivity
};

struct Filtered {
  std::vector<std::string> kept;        // their names
  std::map<std::string, int> left_out;  // how many, by the first filter that they fail, in words
};

Filtered filter_collections(const std::vector<CollectionStats>& rows,
                            const CollectionFilters& filters);

struct SplitOptions {
  double validation_share = 0.15, test_share = 0.15;  // of the proteins
  std::uint64_t seed = 0;
};

// The names of one protein's collections, which have the same first member.
using ReferenceGroup = std::vector<std::string>;

// For training, validation and test. The order of the names decides only that within a group. From
// three groups on, no set with a share above 0 is empty.
std::array<std::vector<ReferenceGroup>, 3> split_collections(const std::vector<std::string>& names,
                                                             const SplitOptions& options);

}  // namespace seamoon

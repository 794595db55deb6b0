// Superposed conformations of one protein, in DANCE's files, and the true motions in them.
#pragma once

#include <string>

#include "seamoon/data/sample.h"

namespace seamoon {

inline constexpr int kStoredMotions = 5;

// M members by N alignment columns. The first member is the reference.
struct Collection {
  std::string reference_name;
  std::string reference_row;  // N letters or gaps
  Tensor coordinates;         // fp64 [M, N, 3], in angstroms
  Tensor resolved;            // uint8 [M, N]
};

// `{prefix}_raw_coords_ca.bin` and `{prefix}_raw_coords_ca_mask.bin`, and `{prefix}_aln.fa`.
Collection read_collection(const std::string& prefix, const Path& binaries, const Path& alignments);

// One of the two binary files, known by its name's ending: fp64 [M, N, 3] or uint8 [M, N].
bool is_collection_array(const Path& path);
Tensor read_collection_array(const Path& path);

// Writes those files, and makes their folders. `alignment` is the members' rows as FASTA.
void write_collection(const Collection& collection, std::string_view alignment,
                      const std::string& prefix, const Path& binaries, const Path& alignments);

// A sample without an embedding. An Error if the members differ in fewer than `least_motions`
// independent ways; any further motion that they lack is stored as zeros.
Sample ground_truth(const Collection& collection, int least_motions);

}  // namespace seamoon

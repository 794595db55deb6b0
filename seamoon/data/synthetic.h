// Made-up proteins for the demo, the tests and the benchmark.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "seamoon/data/sample.h"

namespace seamoon {

// Two compact domains joined by a hinge. The first three motions turn the domains against each
// other about three axes, and the other two slide them; none translates or rotates the whole. The
// bf16 embedding mixes each residue's displacements with its amino acid and noise, in the same way
// for all proteins, and in a frame that is unrelated to the structure's.
Sample synthetic_sample(int length, int embedding_width, std::uint64_t key);

// Writes one such sample for each length, called `{prefix}{index}`, and returns the names.
std::vector<std::string> write_synthetic_samples(const SampleFolder& folder,
                                                 std::string_view prefix,
                                                 std::span<const int> lengths, int embedding_width,
                                                 std::uint64_t key, int threads = 1);

}  // namespace seamoon

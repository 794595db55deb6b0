// Normal modes of a chain whose Cα atoms are joined by springs.
#pragma once

#include <vector>

#include "seamoon/proteins/contacts.h"

namespace seamoon {

// Two atoms r apart, within the reach, have a spring of stiffness exp(−(r / range)²).
struct ElasticNetwork {
  double range = 7;   // angstroms; infinity makes all springs alike
  double reach = 16;  // angstroms
  // A factor on the springs between residues up to three apart along the chain, whose distances
  // are fixed by bonds and angles, not by packing.
  double backbone = 1;
  // A longer chain is cut into short rigid segments, which keeps time and memory near linear.
  int most_free_residues = 1000;
  // Whether the segments only guide an iteration to the modes of the whole network.
  bool exact = false;
  // A separate part has no modes if it is smaller than this, relative to the largest.
  double least_part = 0;
  // Left out, they stay still. Kept, their flapping is most of the softest modes.
  DanglingEnds ends = DanglingEnds::left_out;
};

// For modes that stand for a protein's motions. docs/normal-modes.md compares it with others.
inline constexpr ElasticNetwork kBaselineNetwork{.backbone = 10,
                                                 .most_free_residues = 500,
                                                 .exact = true,
                                                 .least_part = 0.5,
                                                 .ends = DanglingEnds::carried};

struct NormalMode {
  double stiffness;  // the eigenvalue, above 0
  VectorField motion;
};

// The `count` softest modes, softest first and orthonormal; fewer if the chain has no more, and
// none if it bends freely everywhere. Parts of the chain that do not touch never move as wholes.
std::vector<NormalMode> softest_modes(const VectorField& positions, int count,
                                      const ElasticNetwork& network = {});

}  // namespace seamoon

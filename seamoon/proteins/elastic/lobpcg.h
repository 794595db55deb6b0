// The lowest eigenvectors of a large matrix that is never formed, by Knyazev's locally optimal
// block preconditioned conjugate gradients (LOBPCG).
#pragma once

#include "seamoon/proteins/elastic/panel.h"

namespace seamoon::elastic {

struct SemidefiniteProblem {
  Operator multiply;
  Operator roughly_solve;  // symmetric and positive; the closer to the inverse, the fewer steps
  Panel null_space;        // orthonormal; there may be further null vectors
  double zero;             // an eigenvalue below this is that of a null vector
};

// The unknowns that the method needs, besides one for each null vector.
Index room_for_lobpcg(Index count);

// Those of the `count` lowest eigenvalues above zero, lowest first, each with a residual under 10⁻⁶
// of its eigenvalue. None if there are hundreds of null vectors, or no convergence.
Panel lowest_eigenvectors(const SemidefiniteProblem& problem, Index count);

}  // namespace seamoon::elastic

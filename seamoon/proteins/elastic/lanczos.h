// The highest eigenvectors of a large matrix, by the block Lanczos method with thick restarts.
#pragma once

#include "seamoon/proteins/elastic/panel.h"

namespace seamoon::elastic {

// The unknowns that the method needs, besides one for each known vector.
Index room_for_lanczos(Index count);

// Those of the `count` highest eigenvalues, highest first, among the vectors that are orthogonal to
// the orthonormal eigenvectors `known`. Each has a residual under 10⁻⁸ of its eigenvalue. None if
// too many are alike to tell apart.
Panel highest_eigenvectors(const Operator& multiply, const Panel& known, Index count);

}  // namespace seamoon::elastic

#include "seamoon/proteins/elastic/lanczos.h"

#include <algorithm>

#include "kernels/math/portable.h"

namespace seamoon::elastic {
namespace {

// The vectors that a restart keeps, and those at which it comes.
Index kept_for(Index count) { return round_up(count, kPanelRows) + kPanelRows; }
Index most_for(Index count) { return kept_for(count) + std::max(6 * kPanelRows, kept_for(count)); }

}  // namespace

Index room_for_lanczos(Index count) { return most_for(count) + 2 * kPanelRows; }

Panel highest_eigenvectors(const Operator& multiply, const Panel& known, Index count) {
  constexpr int kMostRestarts = 20;
  constexpr double kTolerance = 1e-8;
  const Index kept = kept_for(count), most = most_for(count);
  Panel basis(known.rows() + most, known.cols());
  basis.topRows(known.rows()) = known;
  auto krylov = basis.bottomRows(most);
  MatrixXd projected = MatrixXd::Zero(most, most);  // the matrix within `krylov`
  Panel next = Panel::Zero(kPanelRows, known.cols()), beyond;
  orthonormalise(next, known);
  Index size = 0;
  for (int restart = 0; restart < kMostRestarts; ++restart) {
    while (size < most) {
      krylov.middleRows(size, kPanelRows) = next;
      size += kPanelRows;
      const auto so_far = basis.topRows(known.rows() + size);
      next = multiply(next);
      projected.block(size - kPanelRows, 0, kPanelRows, size) =
          remove_overlaps(next, so_far).rightCols(size);
      if (size == most) beyond = next;
      orthonormalise(next, so_far);
    }
    const Eigenpairs pairs(projected);
    const VectorXd values = pairs.values.reverse().head(kept);
    const MatrixXd mixture = pairs.vectors.colwise().reverse().topRows(kept);
    const Panel vectors = product(mixture, krylov);
    // Only the last block's products leave the basis, so they make up every residual.
    const VectorXd errors =
        product(mixture.rightCols(kPanelRows), product(beyond, next.transpose())).rowwise().norm();
    if ((errors.array() < kTolerance * values.array()).head(count).all())
      return vectors.topRows(count);
    krylov.topRows(kept) = vectors;
    projected.topLeftCorner(kept, kept) = values.asDiagonal();
    size = kept;
  }
  return {};
}

}  // namespace seamoon::elastic

#include "seamoon/proteins/elastic/lobpcg.h"

#include <algorithm>

#include "kernels/math/portable.h"

namespace seamoon::elastic {
namespace {

// More than are wanted, because the last are slow to converge.
Index width_for(Index count) { return round_up(count + 3, kPanelRows); }

}  // namespace

Index room_for_lobpcg(Index count) { return 3 * width_for(count); }

Panel lowest_eigenvectors(const SemidefiniteProblem& problem, Index count) {
  constexpr int kMostSteps = 1000;
  constexpr double kTolerance = 1e-6, kRounding = 1e-12;
  const Index unknowns = problem.null_space.cols(), width = width_for(count);
  const Index most_nulls = std::min<Index>(200, unknowns - room_for_lobpcg(count));
  Index nulls = problem.null_space.rows();
  // The directions of the search, the vectors, and the null space; and the first two's products.
  Panel basis(3 * width + nulls, unknowns), products(3 * width, unknowns);
  basis.bottomRows(nulls) = problem.null_space;
  Panel vectors = Panel::Zero(width, unknowns), forces, residuals;
  Panel search = Panel::Zero(2 * width, unknowns);  // the solved residuals, and the last step
  for (int step = 0; step < kMostSteps && nulls <= most_nulls; ++step) {
    if (forces.size() == 0) {  // noise stands in for the vectors that are lacking
      orthonormalise(vectors, basis.bottomRows(nulls));
      forces = problem.multiply(vectors);
    }
    basis.middleRows(2 * width, width) = vectors;
    orthonormalise(search, basis.bottomRows(width + nulls));
    basis.topRows(2 * width) = search;
    products.topRows(2 * width) = problem.multiply(search);
    products.bottomRows(width) = forces;

    const Eigenpairs within(product(products, basis.topRows(3 * width).transpose()));
    const VectorXd values = within.values.head(width);
    const auto mixture = within.vectors.topRows(width);
    set_product(vectors, mixture, basis.topRows(3 * width));
    set_product(forces, mixture, products);
    residuals = forces - values.asDiagonal() * vectors;
    remove_overlaps(residuals, basis.bottomRows(nulls));
    const VectorXd errors = product(residuals, residuals.transpose()).diagonal().cwiseSqrt();
    if (values[0] >= problem.zero &&
        (errors.array() <= kTolerance * values.array() + kRounding).head(count).all()) {
      return vectors.topRows(count);
    }
    search.topRows(width) = problem.roughly_solve(residuals);
    set_product(search.bottomRows(width), mixture.leftCols(2 * width), basis.topRows(2 * width));

    // A null vector is set aside once it is exact, as its error would pass into the others.
    Index found = 0;
    while (found < width && values[found] < problem.zero && errors[found] < problem.zero) ++found;
    if (found == 0) continue;
    basis.conservativeResize(basis.rows() + found, Eigen::NoChange);
    basis.bottomRows(found) = vectors.topRows(found);
    nulls += found;
    vectors.topRows(found).setZero();
    forces = Panel();
  }
  return {};
}

}  // namespace seamoon::elastic

#include <gtest/gtest.h>

#include <algorithm>

#include "engine/random.h"
#include "kernels/error.h"
#include "seamoon/proteins/elastic/lanczos.h"
#include "seamoon/proteins/elastic/lobpcg.h"
#include "seamoon/proteins/elastic/skyline.h"

namespace seamoon::elastic {
namespace {

using kernels::cpu::InstructionSet;

MatrixXd noise(Index rows, Index columns, Random& random) {
  MatrixXd values(rows, columns);
  for (double& value : values.reshaped()) value = random.uniform(-1, 1);
  return values;
}

// Fails on NaN.
void expect_near(const MatrixXd& got, const MatrixXd& want, double tolerance) {
  EXPECT_LE((got - want).norm(), tolerance);
}

TEST(DoubleKernels, MultiplyAnyShapeOnEveryInstructionSet) {
  Random random(1);
  for (const InstructionSet set : kernels::cpu::instruction_sets()) {
    for (int n = 0; n < 60; ++n) {
      const Index rows = kPanelRows * (1 + n % 5), columns = random.below(20);
      const Index depth = n < 4 ? 0 : random.below(140);
      const bool adds = n % 2 == 0, transposed = n % 3 == 0;
      const MatrixXd left = noise(rows + 3, depth, random), right = noise(depth, columns, random);
      const MatrixXd stored = transposed ? MatrixXd(right.transpose()) : right;
      MatrixXd result = noise(rows + 1, columns + 1, random), want = result;
      if (!adds) want.topLeftCorner(rows, columns).setZero();
      want.topLeftCorner(rows, columns) -= 2 * left.topRows(rows).lazyProduct(right);
      kernels::cpu::double_kernels({.instruction_set = set})
          .multiply({rows, columns, depth, -2, adds, result.data(), rows + 1, left.data(), rows + 3,
                     stored.data(), transposed ? columns : 1, transposed ? 1 : depth});
      expect_near(result, want, 1e-12);
    }
  }
}

TEST(DoubleKernels, AddSpringForcesInAnyOrderOnEveryInstructionSet) {
  constexpr int kPoints = 5;
  Random random(2);
  const MatrixXd moved = noise(2 * kPanelRows, 3 * kPoints, random);
  const MatrixXd before = noise(2 * kPanelRows, 3 * kPoints, random);
  std::vector<kernels::cpu::Spring> springs;
  MatrixXd want = before;
  for (int n = 0; n < 30; ++n) {
    const int second = 1 + random.below(kPoints - 1), first = random.below(second);
    const VectorXd pull = noise(3, 1, random);
    springs.push_back({first, second, {pull[0], pull[1], pull[2]}});
    VectorXd stretch = VectorXd::Zero(3 * kPoints);
    stretch.segment(3 * second, 3) = pull;
    stretch.segment(3 * first, 3) = -pull;
    want += moved.lazyProduct(stretch).lazyProduct(stretch.transpose());
  }
  for (const InstructionSet set : kernels::cpu::instruction_sets()) {
    MatrixXd forces = before;
    kernels::cpu::double_kernels({.instruction_set = set})
        .add_spring_forces({springs, moved.rows(), moved.data(), forces.data()});
    expect_near(forces, want, 1e-12);
  }
}

// Each coupling is a spring between two unknowns, so the matrix is semidefinite.
MatrixXd network(int rows, int couplings, int reach, Random& random) {
  MatrixXd matrix = MatrixXd::Zero(rows, rows);
  for (int n = 0; n < couplings; ++n) {
    const int i = random.below(rows), j = std::max(0, i - 1 - random.below(reach));
    const double stiffness = random.uniform(0.1F, 2);
    matrix(i, i) += stiffness;
    matrix(j, j) += stiffness;
    matrix(i, j) -= stiffness;
    matrix(j, i) -= stiffness;
  }
  return matrix;
}

Skyline factor_of(const MatrixXd& matrix, double shift) {
  std::vector<int> firsts(matrix.rows(), 0);
  for (int row = 0; row < matrix.rows(); ++row) {
    while (firsts[row] < row && matrix(row, firsts[row]) == 0) ++firsts[row];
  }
  Skyline factor(firsts);
  for (int row = 0; row < matrix.rows(); ++row)
    factor.add(row, firsts[row], matrix.row(row).tail(matrix.cols() - firsts[row]));
  factor.factorise(shift);
  return factor;
}

TEST(Skyline, SolvesForAnySizeAndPattern) {
  constexpr double kShift = 0.01;
  Random random(1);
  for (int n = 0; n < 50; ++n) {
    const int rows = 1 + n * 23 % 170;
    const MatrixXd matrix = network(rows, rows * (n % 5) / 2, 1 + random.below(rows), random);
    const Panel right = noise(kPanelRows * (1 + n % 2), rows, random);
    const Panel x = factor_of(matrix, kShift).solve(right);
    expect_near(x.lazyProduct(matrix) + kShift * x, right, 1e-11);
  }
}

TEST(Skyline, RefusesAMatrixThatIsNotPositiveDefinite) {
  Random random(1);
  EXPECT_THROW(factor_of(network(9, 20, 9, random), -0.01), Error);
}

TEST(Panel, IsMadeOrthonormalWhateverItsVectorsAdd) {
  Random random(3);
  Panel known = noise(kPanelRows, 40, random), given = noise(kPanelRows, 40, random);
  orthonormalise(known, Panel(0, 40));
  given.row(1).setZero();
  given.row(2) = given.row(0);
  given.row(3) = given.row(0) + 1e-9 * given.row(3);
  given.row(4) = known.row(5);
  given.row(5) *= 1e-30;
  Panel both(2 * kPanelRows, 40), vectors = given;
  orthonormalise(vectors, known);
  both << known, vectors;
  expect_near(product(both, both.transpose()), MatrixXd::Identity(16, 16), 1e-12);
  remove_overlaps(given, both);
  EXPECT_LT(given.norm(), 1e-12);
}

// Diagonal, with some equal values. The first unknown is the known vector.
TEST(Eigenvectors, ComeInOrderAndPastKnownAndNullVectors) {
  constexpr Index kSize = 300, kNulls = 12, kCount = 11;
  VectorXd values = VectorXd::LinSpaced(kSize, 1 - kNulls, kSize - kNulls).cwiseMax(0);
  values.segment(kNulls + 2, 3).setConstant(3);
  const auto scale_by = [](const VectorXd& factors) -> Operator {
    return [factors](const Panel& vectors) { return Panel(vectors * factors.asDiagonal()); };
  };
  const auto expect_eigenvectors = [&](const Panel& vectors, Index first, double tolerance) {
    ASSERT_EQ(vectors.rows(), kCount);
    expect_near(vectors * values.asDiagonal(), values.segment(first, kCount).asDiagonal() * vectors,
                tolerance);
    expect_near(vectors.lazyProduct(vectors.transpose()), MatrixXd::Identity(kCount, kCount),
                1e-12);
  };
  const Operator rough = scale_by((values.array() + 5).inverse());
  expect_eigenvectors(
      lowest_eigenvectors({scale_by(values), rough, Panel::Identity(1, kSize), 1e-10}, kCount),
      kNulls, 3e-5);
  expect_eigenvectors(highest_eigenvectors(rough, Panel::Identity(kNulls, kSize), kCount), kNulls,
                      1e-5);
}

}  // namespace
}  // namespace seamoon::elastic

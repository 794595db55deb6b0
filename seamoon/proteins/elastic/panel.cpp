#include "seamoon/proteins/elastic/panel.h"

#include <Eigen/Eigenvalues>

#include "engine/random.h"

namespace seamoon::elastic {

const kernels::cpu::DoubleKernels& double_kernels() {
  static const kernels::cpu::DoubleKernels& chosen = kernels::cpu::double_kernels();
  return chosen;
}

Panel padded(const Eigen::Ref<const MatrixXd>& vectors) {
  Panel panel = Panel::Zero(round_up(vectors.rows(), kPanelRows), vectors.cols());
  panel.topRows(vectors.rows()) = vectors;
  return panel;
}

Eigenpairs::Eigenpairs(const MatrixXd& lower) {
  const Eigen::SelfAdjointEigenSolver<MatrixXd> solver(lower);
  values = solver.eigenvalues();
  vectors = solver.eigenvectors().transpose();
}

MatrixXd remove_overlaps(Panel& vectors, const Eigen::Ref<const MatrixXd>& known) {
  MatrixXd overlaps = product(vectors, known.transpose());
  add_product(vectors, -1, overlaps, known);
  return overlaps;
}

// By the eigenvectors of the Gram matrix, as Stathopoulos and Wu do. A pass magnifies its own
// rounding as much as it stretches the vectors, so the last is one that hardly changes them.
void orthonormalise(Panel& vectors, const Eigen::Ref<const MatrixXd>& known) {
  constexpr int kMostPasses = 8;  // two are usual
  constexpr double kRounding = 1e-14;
  for (int pass = 0; pass < kMostPasses; ++pass) {
    const VectorXd removed = remove_overlaps(vectors, known).rowwise().squaredNorm();
    const MatrixXd gram = product(vectors, vectors.transpose());
    if (gram.diagonal().minCoeff() == 0) {
      Random random(known.rows());
      for (Index n = 0; n < vectors.rows(); ++n) {
        if (gram(n, n) > 0) continue;
        for (double& value : vectors.row(n)) value = random.uniform(-1, 1);
      }
      continue;
    }
    const VectorXd scales = gram.diagonal().cwiseSqrt().cwiseInverse();
    const Eigenpairs axes(scales.asDiagonal() * gram * scales.asDiagonal());
    const VectorXd stretches = axes.values.cwiseMax(kRounding).cwiseSqrt().cwiseInverse();
    vectors =
        product(MatrixXd(stretches.asDiagonal() * axes.vectors * scales.asDiagonal()), vectors);
    if (axes.values[0] > 1e-3 && (removed.array() < 1e-4 * gram.diagonal().array()).all()) return;
  }
}

}  // namespace seamoon::elastic

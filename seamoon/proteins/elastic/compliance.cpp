#include "seamoon/proteins/elastic/compliance.h"

#include <Eigen/Cholesky>

namespace seamoon::elastic {
namespace {

// Each makes its view invertible, and lies below the softest mode that the view must find.
constexpr double kShiftOfWholes = 1e-9, kShift = 1e-5;

}  // namespace

TwoLevelCompliance::TwoLevelCompliance(const std::vector<Spring>& springs, const Segments& segments)
    : segments_(segments), wholes_(segments.factor(springs, kShiftOfWholes)) {
  for (const Segments::Segment& s : segments.all())
    within_.emplace_back(kShift * MatrixXd::Identity(3 * s.residues, 3 * s.residues));
  const auto row_of = [&](int i) {
    return 3 * (i - segments.all()[segments.segment_of(i)].first_residue);
  };
  for (const auto& [i, j, pull] : springs) {
    const Eigen::Matrix3d block = to_eigen(pull) * to_eigen(pull).transpose();
    MatrixXd &early = within_[segments.segment_of(i)], &late = within_[segments.segment_of(j)];
    early.block<3, 3>(row_of(i), row_of(i)) += block;
    late.block<3, 3>(row_of(j), row_of(j)) += block;
    if (&early == &late) late.block<3, 3>(row_of(j), row_of(i)) -= block;  // the lower triangle
  }
  for (MatrixXd& matrix : within_) {
    const Eigen::LLT<MatrixXd> factor(matrix);
    factor.solveInPlace(matrix.setIdentity());
  }
}

Panel TwoLevelCompliance::solve(const Panel& forces) const {
  Panel motions = segments_.motions(wholes_.solve(segments_.amplitudes(forces)));
  for (std::size_t s = 0; s < within_.size(); ++s) {
    const Index first = 3 * segments_.all()[s].first_residue, count = within_[s].cols();
    add_product(motions.middleCols(first, count), 1, forces.middleCols(first, count), within_[s]);
  }
  return motions;
}

}  // namespace seamoon::elastic

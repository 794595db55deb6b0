#include "seamoon/proteins/elastic/segments.h"

#include <Eigen/Geometry>
#include <algorithm>
#include <limits>
#include <numeric>

namespace seamoon::elastic {
namespace {

// Along the chain, and along each principal axis of the segments' centres.
std::vector<std::vector<int>> sweeps_through(VectorField centres) {
  Eigen::Map<Eigen::Matrix3Xd> points(centres[0].data(), 3, std::ssize(centres));
  points.colwise() -= Vector3d(points.rowwise().mean());
  centres = transformed(principal_axes(centres), centres);
  std::vector<int> order(centres.size());
  std::iota(order.begin(), order.end(), 0);
  std::vector<std::vector<int>> sweeps{order};
  for (int axis = 0; axis < 3; ++axis) {
    std::ranges::sort(order, {}, [&](int s) { return std::pair(centres[s][axis], s); });
    sweeps.push_back(order);
  }
  return sweeps;
}

}  // namespace

MatrixXd rigid_motions(const VectorField& positions, int first, int end) {
  MatrixXd basis(3 * (end - first), kRigidMotions);
  VectorXd motion(basis.rows());
  int count = 0;
  for (int kind = 0; kind < kRigidMotions; ++kind) {
    const Vector3d axis = Vector3d::Unit(kind % 3);
    for (int i = first; i < end; ++i) {
      const Vector3d arm = to_eigen(positions[i]) - to_eigen(positions[first]);
      motion.segment<3>(3 * (i - first)) = kind < 3 ? axis : axis.cross(arm);
    }
    // The second pass removes what rounding left of the first, which a nearly straight chain shows.
    for (int u = 0; u < 2 * count; ++u)
      motion -= basis.col(u % count).dot(motion) * basis.col(u % count);
    if (motion.norm() > 1e-4) basis.col(count++) = motion.normalized();
  }
  return basis.leftCols(count);
}

Segments::Segments(const VectorField& positions, const std::vector<Spring>& springs, int shortest,
                   int longest)
    : rows_(3 * positions.size(), kRigidMotions) {
  rows_.setZero();
  const int length = static_cast<int>(positions.size());
  for (int first = 0, end = 1; first < length; first = end++) {
    while (end < length && end - first < longest &&
           (end - first < shortest || are_bonded(positions[end - 1], positions[end]))) {
      ++end;
    }
    const MatrixXd basis = rigid_motions(positions, first, end);
    rows_.block(3 * first, 0, basis.rows(), basis.cols()) = basis;
    segment_of_.resize(end, static_cast<int>(segments_.size()));
    segments_.push_back({first, end - first, static_cast<int>(basis.cols())});
  }
  number_unknowns(positions, springs);
}

// The springs are long beside the protein, so that a thin part never separates it. A plain sweep
// then fills in about as little as any order, and leaves the factor dense.
void Segments::number_unknowns(const VectorField& positions, const std::vector<Spring>& springs) {
  std::vector<Contact> touching;  // segments
  std::vector<int> last_touched(segments_.size(), -1);
  for (const Spring& spring : springs) {
    const int early = segment_of_[spring.first], late = segment_of_[spring.second];
    if (std::exchange(last_touched[early], late) != late) touching.push_back({early, late});
  }
  VectorField centres;
  for (const Segment& s : segments_) centres.push_back(positions[s.first_residue + s.residues / 2]);

  double least_work = std::numeric_limits<double>::infinity();
  for (const std::vector<int>& order : sweeps_through(centres)) {
    std::vector<int> starts(segments_.size());
    int count = 0;
    for (const int s : order) starts[s] = std::exchange(count, count + segments_[s].unknowns);
    std::vector<int> firsts = starts;
    for (const auto [a, b] : touching) {
      firsts[a] = std::min(firsts[a], starts[b]);
      firsts[b] = std::min(firsts[b], starts[a]);
    }
    double work = 0;
    for (const int s : order) work += std::pow(starts[s] - firsts[s], 2);
    if (work >= least_work) continue;
    least_work = work;
    first_coupled_.clear();
    for (const int s : order) {
      segments_[s].first_unknown = starts[s];
      first_coupled_.resize(starts[s] + segments_[s].unknowns, firsts[s]);
    }
  }
}

Panel Segments::motions(const Panel& amplitudes) const {
  Panel result(amplitudes.rows(), rows_.rows());
  for (const Segment& s : segments_) {
    set_product(result.middleCols(3 * s.first_residue, 3 * s.residues),
                amplitudes.middleCols(s.first_unknown, s.unknowns), basis_of(s).transpose());
  }
  return result;
}

Panel Segments::amplitudes(const Panel& motions) const {
  Panel result(motions.rows(), unknowns());
  for (const Segment& s : segments_) {
    set_product(result.middleCols(s.first_unknown, s.unknowns),
                motions.middleCols(3 * s.first_residue, 3 * s.residues), basis_of(s));
  }
  return result;
}

// No segment has more than kUnknowns.
template <int kUnknowns>
[[gnu::flatten]] void Segments::add_springs(const std::vector<Spring>& springs,
                                            Skyline& matrix) const {
  using Block = Eigen::Matrix<double, kUnknowns, kUnknowns>;
  // How far each unknown of its segment moves a residue along a direction.
  const auto along = [&](int residue, const Vector3& to) -> Eigen::Vector<double, kUnknowns> {
    const auto rows = rows_.block<3, kUnknowns>(3 * residue, 0);
    return to[0] * rows.row(0) + to[1] * rows.row(1) + to[2] * rows.row(2);
  };
  const auto add = [&](const Segment& row, const Segment& column, const auto& block) {
    matrix.add(row.first_unknown, column.first_unknown,
               block.topLeftCorner(row.unknowns, column.unknowns));
  };
  std::vector<Block> within(segments_.size(), Block::Zero()), between = within;
  std::vector<int> touched;  // the early segments, whose blocks with the late one are in `between`
  std::vector<int> last_touched(segments_.size(), -1);
  auto spring = springs.begin();
  for (int late = 0; late < std::ssize(segments_); ++late) {
    for (; spring != springs.end() && segment_of_[spring->second] == late; ++spring) {
      const int early = segment_of_[spring->first];
      if (early == late) continue;
      const auto a = along(spring->first, spring->pull), b = along(spring->second, spring->pull);
      within[early].noalias() += a * a.transpose();
      within[late].noalias() += b * b.transpose();
      between[early].noalias() -= b * a.transpose();
      if (std::exchange(last_touched[early], late) != late) touched.push_back(early);
    }
    for (const int early : touched) {
      if (segments_[early].first_unknown < segments_[late].first_unknown) {
        add(segments_[late], segments_[early], between[early]);
      } else {
        add(segments_[early], segments_[late], between[early].transpose());
      }
      between[early].setZero();
    }
    touched.clear();
  }
  for (std::size_t s = 0; s < segments_.size(); ++s) add(segments_[s], segments_[s], within[s]);
}

Skyline Segments::factor(const std::vector<Spring>& springs, double shift) const {
  Skyline matrix(first_coupled_);
  if (segments_.size() == segment_of_.size()) {
    add_springs<3>(springs, matrix);
  } else {
    add_springs<kRigidMotions>(springs, matrix);
  }
  matrix.factorise(shift);
  return matrix;
}

}  // namespace seamoon::elastic

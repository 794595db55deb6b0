#include "seamoon/proteins/elastic_network.h"

#define EIGEN_DONT_PARALLELIZE  // threads work on proteins
#include <Spectra/SymEigsSolver.h>

#include <Eigen/Eigenvalues>
#include <Eigen/Geometry>
#include <Eigen/SparseCholesky>
#include <algorithm>
#include <cmath>
#include <map>

namespace seamoon {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::Vector3d;
using Eigen::VectorXd;
using Sparse = Eigen::SparseMatrix<double>;
using Vector6 = Eigen::Matrix<double, 6, 1>;
using Matrix6 = Eigen::Matrix<double, 6, 6>;

constexpr int kRigidMotions = 6;
// A mode this soft stretches no spring: rounding leaves about 1e-14.
constexpr double kZeroStiffness = 1e-10;

Vector3d to_eigen(const Vector3& v) { return {v[0], v[1], v[2]}; }

// The unknowns of the problem: the amplitudes of each segment's orthonormal rigid motions. A
// segment of one residue has three, and is no approximation.
class Segments {
 public:
  Segments(const VectorField& positions, int longest) : rows_(3 * positions.size(), kRigidMotions) {
    rows_.setZero();
    const int length = static_cast<int>(positions.size());
    for (int first = 0, end = 1; first < length; first = end++) {
      while (end < length && end - first < longest &&
             are_bonded(positions[end - 1], positions[end])) {
        ++end;
      }
      segment_of_.resize(end, static_cast<int>(first_unknown_.size()) - 1);
      first_unknown_.push_back(first_unknown_.back() + add_rigid_motions(positions, first, end));
    }
  }

  [[nodiscard]] int unknowns() const { return first_unknown_.back(); }
  [[nodiscard]] int segment_of(int residue) const { return segment_of_[residue]; }
  [[nodiscard]] int first_unknown(int segment) const { return first_unknown_[segment]; }
  [[nodiscard]] int unknowns(int segment) const {
    return first_unknown_[segment + 1] - first_unknown_[segment];
  }

  // How far each unknown of its segment moves a residue along a direction.
  [[nodiscard]] Vector6 along(int residue, const Vector3d& direction) const {
    return rows_.middleRows<3>(3 * residue).transpose() * direction;
  }

  [[nodiscard]] VectorField motion(const VectorXd& amplitudes) const {
    VectorField field(segment_of_.size(), Vector3{});
    for (int i = 0; i < std::ssize(field); ++i) {
      for (int u = 0; u < unknowns(segment_of(i)); ++u) {
        const double amplitude = amplitudes[first_unknown(segment_of(i)) + u];
        for (int axis = 0; axis < 3; ++axis) field[i][axis] += amplitude * rows_(3 * i + axis, u);
      }
    }
    return field;
  }

 private:
  // Gram–Schmidt over three shifts and three turns. Returns how many are independent.
  int add_rigid_motions(const VectorField& positions, int first, int end) {
    auto basis = rows_.middleRows(3 * first, 3 * (end - first));
    int count = 0;
    for (int kind = 0; kind < kRigidMotions; ++kind) {
      const Vector3d axis = Vector3d::Unit(kind % 3);
      VectorXd motion(basis.rows());
      for (int i = first; i < end; ++i) {
        const Vector3d arm = to_eigen(positions[i]) - to_eigen(positions[first]);
        motion.segment<3>(3 * (i - first)) = kind < 3 ? axis : axis.cross(arm);
      }
      for (int u = 0; u < count; ++u) motion -= basis.col(u).dot(motion) * basis.col(u);
      if (motion.norm() > 1e-4) basis.col(count++) = motion.normalized();
    }
    return count;
  }

  Eigen::Matrix<double, Eigen::Dynamic, kRigidMotions, Eigen::RowMajor> rows_;  // [3L, 6]
  std::vector<int> segment_of_;
  std::vector<int> first_unknown_{0};
};

// The lower triangle of the energy's second derivatives.
Sparse hessian(const VectorField& positions, const Segments& segments,
               const ElasticNetwork& network) {
  std::map<std::pair<int, int>, Matrix6> blocks;  // by the segments of the row and of the column
  const auto block = [&](int row, int column) -> Matrix6& {
    return blocks.try_emplace({row, column}, Matrix6::Zero()).first->second;
  };
  for (const auto [i, j] : find_contacts(positions, network.reach)) {
    const int early = segments.segment_of(i), late = segments.segment_of(j);
    if (early == late) continue;
    const Vector3d spring = to_eigen(positions[j]) - to_eigen(positions[i]);
    const double stiffness = std::exp(-spring.squaredNorm() / (network.range * network.range));
    const Vector3d pull = std::sqrt(stiffness) * spring.normalized();
    const Vector6 a = segments.along(i, pull), b = segments.along(j, pull);
    block(early, early) += a * a.transpose();
    block(late, late) += b * b.transpose();
    block(late, early) -= b * a.transpose();
  }
  std::vector<Eigen::Triplet<double>> entries;
  for (const auto& [place, values] : blocks) {
    const int top = segments.first_unknown(place.first),
              left = segments.first_unknown(place.second);
    for (int row = 0; row < segments.unknowns(place.first); ++row) {
      for (int column = 0; column < segments.unknowns(place.second); ++column) {
        if (top + row < left + column) continue;
        entries.emplace_back(top + row, left + column, values(row, column));
      }
    }
  }
  Sparse matrix(segments.unknowns(), segments.unknowns());
  matrix.setFromTriplets(entries.begin(), entries.end());
  return matrix;
}

// (H + shift)⁻¹, as Spectra wants it. Its largest eigenvalues are the softest modes', and far
// apart.
class Compliance {
 public:
  using Scalar = double;
  static constexpr double kShift = 1e-7;  // makes H invertible

  explicit Compliance(const Sparse& hessian) {
    factor_.setShift(kShift).compute(hessian);
    require(factor_.info() == Eigen::Success, "the elastic network cannot be solved");
  }

  [[nodiscard]] Index rows() const { return factor_.rows(); }
  void perform_op(const double* force, double* displacement) const {
    VectorXd::Map(displacement, rows()) = factor_.solve(VectorXd::Map(force, rows()));
  }

 private:
  Eigen::SimplicialLDLT<Sparse> factor_;
};

// The first `count` eigenvectors, softest first; none if too many are alike to tell apart.
MatrixXd softest_vectors(const Sparse& hessian, Compliance& compliance, Index count) {
  const Index lanczos_vectors = 2 * count + 10;
  if (2 * lanczos_vectors > hessian.rows()) {
    const Eigen::SelfAdjointEigenSolver<MatrixXd> dense(hessian.toDense());
    return dense.eigenvectors().leftCols(count);
  }
  Spectra::SymEigsSolver<Compliance> solver(compliance, count, lanczos_vectors);
  solver.init();
  constexpr int kMostRestarts = 20;
  solver.compute(Spectra::SortRule::LargestAlge, kMostRestarts, 1e-8);
  return solver.info() == Spectra::CompInfo::Successful ? solver.eigenvectors() : MatrixXd();
}

std::vector<NormalMode> modes_of_part(const VectorField& positions, int count,
                                      const ElasticNetwork& network) {
  constexpr int kMostSegments = 800, kShortestSegment = 4;
  const int length = static_cast<int>(positions.size());
  const Segments segments(positions, length <= network.most_free_residues
                                         ? 1
                                         : std::max(kShortestSegment, length / kMostSegments + 1));
  const Sparse matrix = hessian(positions, segments, network);
  Compliance compliance(matrix);
  // A hinge that no spring resists is a further zero mode, and calls for a wider search.
  for (Index sought = count + kRigidMotions;; sought *= 2) {
    const MatrixXd vectors = softest_vectors(matrix, compliance, std::min(sought, matrix.rows()));
    std::vector<NormalMode> modes;
    for (Index n = 0; n < vectors.cols() && std::ssize(modes) < count; ++n) {
      const VectorXd vector = vectors.col(n);
      const double stiffness = vector.dot(matrix.selfadjointView<Eigen::Lower>() * vector);
      if (stiffness > kZeroStiffness) modes.push_back({stiffness, segments.motion(vector)});
    }
    constexpr Index kMostZeroModes = 200;
    if (std::ssize(modes) == count || vectors.cols() == 0 ||
        sought >= std::min(matrix.rows(), count + kMostZeroModes)) {
      return modes;
    }
  }
}

}  // namespace

std::vector<NormalMode> softest_modes(const VectorField& positions, int count,
                                      const ElasticNetwork& network) {
  std::vector<NormalMode> softest;
  for (const std::vector<int>& part : separate_parts(positions, network.ends)) {
    VectorField own(part.size());
    for (std::size_t i = 0; i < part.size(); ++i) own[i] = positions[part[i]];
    for (const NormalMode& mode : modes_of_part(own, count, network)) {
      const auto place =
          std::ranges::upper_bound(softest, mode.stiffness, {}, &NormalMode::stiffness);
      if (place - softest.begin() == count) break;
      VectorField motion(positions.size(), Vector3{});
      for (std::size_t i = 0; i < part.size(); ++i) motion[part[i]] = mode.motion[i];
      softest.insert(place, {mode.stiffness, std::move(motion)});
      if (std::ssize(softest) > count) softest.pop_back();
    }
  }
  return softest;
}

}  // namespace seamoon

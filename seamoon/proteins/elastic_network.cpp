#include "seamoon/proteins/elastic_network.h"

#include <algorithm>

#include "seamoon/proteins/elastic/compliance.h"
#include "seamoon/proteins/elastic/lanczos.h"
#include "seamoon/proteins/elastic/lobpcg.h"

namespace seamoon {
namespace {

using namespace elastic;

// A mode this soft stretches no spring: rounding leaves about 1e-14.
constexpr double kZeroStiffness = 1e-10;

VectorField to_field(const VectorXd& values) {
  VectorField field(values.size() / 3);
  VectorXd::Map(field.data()->data(), values.size()) = values;
  return field;
}

// The first `count` of some eigenvectors that stretch a spring.
std::vector<NormalMode> modes_among(const Panel& motions, const std::vector<Spring>& springs,
                                    int count) {
  const VectorXd stiffnesses =
      restoring_forces(springs, motions).cwiseProduct(motions).rowwise().sum();
  std::vector<NormalMode> modes;
  for (Index n = 0; n < motions.rows() && std::ssize(modes) < count; ++n) {
    if (stiffnesses[n] > kZeroStiffness)
      modes.push_back({stiffnesses[n], to_field(motions.row(n))});
  }
  return modes;
}

Panel rigid_motions_of_all(const VectorField& positions) {
  return rigid_motions(positions, 0, static_cast<int>(positions.size())).transpose();
}

std::vector<NormalMode> modes_by_iteration(const VectorField& positions,
                                           const std::vector<Spring>& springs, int count) {
  constexpr int kMostSegments = 600, kShortestSegment = 6;
  const int length = static_cast<int>(positions.size());
  const int longest = std::max(kShortestSegment, length / kMostSegments + 1);
  const Segments segments(positions, springs, longest / 2, longest);
  const TwoLevelCompliance compliance(springs, segments);
  const Panel motions =
      lowest_eigenvectors({[&](const Panel& moved) { return restoring_forces(springs, moved); },
                           [&](const Panel& forces) { return compliance.solve(forces); },
                           rigid_motions_of_all(positions), kZeroStiffness},
                          count);
  return motions.rows() == 0 ? std::vector<NormalMode>()
                             : modes_among(padded(motions), springs, count);
}

std::vector<NormalMode> modes_by_dense_matrix(const Segments& segments,
                                              const std::vector<Spring>& springs, int count) {
  const int size = segments.unknowns();
  const Panel each = segments.motions(padded(MatrixXd::Identity(size, size)));
  const Eigenpairs pairs(segments.amplitudes(restoring_forces(springs, each)).topRows(size));
  return modes_among(segments.motions(padded(pairs.vectors)), springs, count);
}

// The highest eigenvalues of (H + shift)⁻¹ are the softest modes', and far apart.
std::vector<NormalMode> modes_by_factor(const VectorField& positions, const Segments& segments,
                                        const std::vector<Spring>& springs, int count) {
  constexpr double kShift = 1e-7;  // makes H invertible
  constexpr Index kMostZeroModes = 200;
  const Skyline factor = segments.factor(springs, kShift);
  const Panel rigid = rigid_motions_of_all(positions);
  const Panel known = segments.amplitudes(padded(rigid)).topRows(rigid.rows());
  // A hinge that no spring resists is a further zero mode, and calls for a wider search.
  for (Index sought = count;; sought = 2 * sought + kRigidMotions) {
    if (known.rows() + room_for_lanczos(sought) > segments.unknowns())
      return modes_by_dense_matrix(segments, springs, count);
    const Panel vectors = highest_eigenvectors(
        [&](const Panel& forces) { return factor.solve(forces); }, known, sought);
    if (vectors.rows() == 0) return {};
    std::vector<NormalMode> modes = modes_among(segments.motions(padded(vectors)), springs, count);
    if (std::ssize(modes) == count || sought >= count + kMostZeroModes) return modes;
  }
}

std::vector<NormalMode> modes_of_part(const VectorField& positions, int count,
                                      const ElasticNetwork& network) {
  constexpr int kMostSegments = 800, kShortestSegment = 4;
  const int length = static_cast<int>(positions.size());
  const std::vector<Spring> springs = springs_of(positions, network);
  const bool is_long = length > network.most_free_residues;
  if (is_long && network.exact && length > room_for_lobpcg(count))
    return modes_by_iteration(positions, springs, count);
  const int longest =
      is_long && !network.exact ? std::max(kShortestSegment, length / kMostSegments + 1) : 1;
  return modes_by_factor(positions, Segments(positions, springs, 1, longest), springs, count);
}

VectorField picked(const VectorField& field, const std::vector<int>& indices) {
  VectorField result(indices.size());
  for (std::size_t i = 0; i < indices.size(); ++i) result[i] = field[indices[i]];
  return result;
}

// Adds to a part the ends that dangle from it, each moving as the residue that it hangs from. An
// end has no say in the modes, and cannot swing further than that residue. The modes are then freed
// of rigid motion and made orthonormal again.
void carry_ends(const VectorField& positions, std::vector<int>& part,
                std::vector<NormalMode>& modes) {
  const std::vector<int> stretch = stretches_of(positions);
  std::vector<int> whole, sources;  // residues, and the places in `part` of those that they follow
  for (int i = 0; i < std::ssize(positions); ++i) {
    const auto next = std::ranges::lower_bound(part, i);
    const bool ahead = next != part.end() && stretch[*next] == stretch[i];
    if (!ahead && (next == part.begin() || stretch[next[-1]] != stretch[i])) continue;
    whole.push_back(i);
    sources.push_back(static_cast<int>(next - part.begin()) - (ahead ? 0 : 1));
  }
  if (whole.size() == part.size()) return;
  part = std::move(whole);
  MatrixXd basis = rigid_motions(picked(positions, part), 0, static_cast<int>(part.size()));
  for (NormalMode& mode : modes) {
    VectorXd motion = VectorXd::Map(flat(picked(mode.motion, sources)).data(), basis.rows());
    motion = (motion - basis * VectorXd(basis.transpose() * motion)).normalized();
    basis.conservativeResize(Eigen::NoChange, basis.cols() + 1);
    basis.rightCols(1) = motion;
    mode.motion = to_field(motion);
  }
}

}  // namespace

std::vector<NormalMode> softest_modes(const VectorField& positions, int count,
                                      const ElasticNetwork& network) {
  std::vector<std::vector<int>> parts = separate_parts(positions, network.ends);
  std::size_t largest = 0;
  for (const std::vector<int>& part : parts) largest = std::max(largest, part.size());
  std::vector<NormalMode> softest;
  for (std::vector<int>& part : parts) {
    if (part.size() < network.least_part * largest) continue;
    std::vector<NormalMode> modes = modes_of_part(picked(positions, part), count, network);
    if (network.ends == DanglingEnds::carried && !modes.empty()) carry_ends(positions, part, modes);
    for (const NormalMode& mode : modes) {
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

#include "seamoon/proteins/orientation.h"

#include <algorithm>
#include <cmath>

#include "seamoon/proteins/elastic_network.h"

namespace seamoon {
namespace {

constexpr int kModes = 30;

void add_scaled(Matrix3& sum, double factor, const Matrix3& term) {
  for (int i = 0; i < 9; ++i) sum[i / 3][i % 3] += factor * term[i / 3][i % 3];
}

double inner(const Matrix3& a, const Matrix3& b) {
  double sum = 0;
  for (int i = 0; i < 9; ++i) sum += a[i / 3][i % 3] * b[i / 3][i % 3];
  return sum;
}

double determinant(const Matrix3& m) {
  double sum = 0;
  for (int i = 0; i < 3; ++i) {
    const int j = (i + 1) % 3, k = (i + 2) % 3;
    sum += m[0][i] * (m[1][j] * m[2][k] - m[1][k] * m[2][j]);
  }
  return sum;
}

// Within a degree of each other, or of each other's negative.
bool are_close(const Matrix3& a, const Matrix3& b) { return std::abs(inner(a, b)) > 3 - 3e-4; }

// Climbs Σₙ ⟨Mₙ, R⟩² to a local maximum, and adds that to `peaks` unless it is among them. The sum
// is convex in R, so the rotation that best fits its gradient never lowers it.
void climb(const std::vector<Matrix3>& moments, const Matrix3& start,
           std::vector<Alignment>& peaks) {
  Alignment reached{start, 0};
  for (int step = 0; step < 1000; ++step) {
    Matrix3 gradient{};
    for (const Matrix3& moment : moments) {
      add_scaled(gradient, inner(moment, reached.rotation), moment);
    }
    const double before = reached.overlap;
    reached = best_alignment(gradient);
    for (const Alignment& peak : peaks) {
      if (reached.overlap <= peak.overlap && are_close(reached.rotation, peak.rotation)) return;
    }
    if (reached.overlap <= before * (1 + 1e-13)) break;
  }
  peaks.push_back(reached);
}

Matrix3 easiest_rotation(const VectorField& motion, const std::vector<NormalMode>& modes) {
  std::vector<Matrix3> moments(modes.size(), Matrix3{});  // vₙ · R p = ⟨outer(vₙ, p), R⟩
  for (std::size_t n = 0; n < modes.size(); ++n) {
    add_scaled(moments[n], std::pow(modes[n].stiffness, -0.25), outer(modes[n].motion, motion));
  }
  std::vector<Alignment> peaks;
  for (const Matrix3& moment : moments) climb(moments, best_alignment(moment).rotation, peaks);
  const Alignment best = std::ranges::max(peaks, {}, &Alignment::overlap);
  // R and −R are the same oscillation, and one of the two is a proper rotation.
  Matrix3 proper{};
  add_scaled(proper, determinant(best.rotation) > 0 ? 1 : -1, best.rotation);
  return proper;
}

}  // namespace

std::vector<VectorField> oriented_on(const VectorField& structure,
                                     const std::vector<VectorField>& motions) {
  // Predictions often move the ends most, and modes that hold them still say nothing of those.
  const std::vector<NormalMode> modes =
      softest_modes(structure, kModes, {.ends = DanglingEnds::kept});
  std::vector<VectorField> oriented;
  oriented.reserve(motions.size());
  for (const VectorField& motion : motions) {
    const Matrix3 rotation = modes.empty() ? torque_free_rotations(motion, structure).front()
                                           : easiest_rotation(motion, modes);
    oriented.push_back(transformed(rotation, motion));
  }
  return oriented;
}

}  // namespace seamoon

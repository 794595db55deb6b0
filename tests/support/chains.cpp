#include "tests/support/chains.h"

#include <cmath>

#include "seamoon/proteins/contacts.h"

namespace seamoon::testing {

VectorField helix_bundle(int length) {
  constexpr double kRadius = 2.3, kRise = 1.5, kTurn = 1.745, kSpacing = 9.5;  // Å and radians
  const int across = static_cast<int>(std::ceil(std::cbrt(length * kRise / kSpacing)));
  const int per_helix = (length + across * across - 1) / (across * across);
  VectorField positions;
  for (int helix = 0; std::ssize(positions) < length; ++helix) {
    const int row = helix / across;
    const int column = row % 2 == 0 ? helix % across : across - 1 - helix % across;
    for (int i = 0; i < per_helix; ++i) {
      const double angle = kTurn * i + helix;
      const Vector3 next{kSpacing * column + kRadius * std::cos(angle),
                         kSpacing * row + kRadius * std::sin(angle),
                         kRise * (helix % 2 == 0 ? i : per_helix - 1 - i)};
      while (!positions.empty() && !are_bonded(positions.back(), next)) {  // a loop
        Vector3 step = positions.back();
        const double share = 3.5 / distance(step, next);
        for (int axis = 0; axis < 3; ++axis) step[axis] += share * (next[axis] - step[axis]);
        positions.push_back(step);
      }
      positions.push_back(next);
    }
  }
  positions.resize(length);
  return positions;
}

Protein bundle_protein(const std::string& name, int length) {
  Chain chain{"A", {}};
  for (int number = 1; const Vector3& position : helix_bundle(length)) {
    chain.residues.push_back({position, "ALA", number++});
  }
  return {.name = name, .sequence = std::string(length, 'A'), .structure = chain};
}

std::vector<VectorField> wave_motions(int length) {
  std::vector<VectorField> motions(3, VectorField(length));
  for (int k = 0; k < 3; ++k) {
    for (int i = 0; i < length; ++i) {
      const double angle = 6.0 * (k + 1) * i / length;
      motions[k][i] = {std::sin(angle), std::sin(2 * angle), 0.3 * k * std::cos(angle)};
    }
    motions[k] = with_squared_norm(length, motions[k]);
  }
  return motions;
}

}  // namespace seamoon::testing

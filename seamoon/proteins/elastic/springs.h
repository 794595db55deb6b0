// The springs of a network, and the forces H x with which they resist a motion.
#pragma once

#include <cmath>

#include "seamoon/proteins/elastic/panel.h"
#include "seamoon/proteins/elastic_network.h"

namespace seamoon::elastic {

using Eigen::Vector3d;
using kernels::cpu::Spring;

inline Vector3d to_eigen(const Vector3& v) { return {v[0], v[1], v[2]}; }

// In the order of their second residues, which are the later ones.
inline std::vector<Spring> springs_of(const VectorField& positions, const ElasticNetwork& network) {
  constexpr int kBackboneNeighbours = 3;
  const std::vector<int> stretch = stretches_of(positions);
  const std::vector<Contact> contacts = find_contacts(positions, network.reach);
  std::vector<Spring> springs;
  springs.reserve(contacts.size());
  for (const auto [i, j] : contacts) {
    const Vector3d line = to_eigen(positions[j]) - to_eigen(positions[i]);
    const double square = line.squaredNorm();
    double stiffness = std::exp(-square / (network.range * network.range));
    if (j - i <= kBackboneNeighbours && stretch[i] == stretch[j]) stiffness *= network.backbone;
    const double scale = square > 0 ? std::sqrt(stiffness / square) : 0;
    springs.push_back({i, j, {scale * line[0], scale * line[1], scale * line[2]}});
  }
  return springs;
}

// H times each row of [n, 3L].
inline Panel restoring_forces(const std::vector<Spring>& springs, const Panel& motions) {
  Panel forces = Panel::Zero(motions.rows(), motions.cols());
  double_kernels().add_spring_forces({springs, motions.rows(), motions.data(), forces.data()});
  return forces;
}

}  // namespace seamoon::elastic

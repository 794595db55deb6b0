#include "seamoon/proteins/contacts.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace seamoon {
namespace {

// In angstroms, between Cα atoms.
constexpr double kTouching = 8;
constexpr double kHelixTurn = 7;  // four residues apart; 6.2 in an ideal helix

std::vector<bool> packed_or_helical(const VectorField& positions,
                                    const std::vector<Contact>& contacts) {
  const int length = static_cast<int>(positions.size());
  const std::vector<int> gaps_before = stretches_of(positions);
  constexpr int kLocal = 6;  // a chain touches itself within this many residues without folding
  std::vector<bool> held(length, false);
  for (const auto [i, j] : contacts) {
    if (j - i > kLocal || gaps_before[i] != gaps_before[j]) held[i] = held[j] = true;
  }
  const auto turns = [&](int i) { return distance(positions[i], positions[i + 4]) < kHelixTurn; };
  for (int i = 0; i + 6 < length; ++i) {
    if (turns(i) && turns(i + 1) && turns(i + 2)) std::fill_n(held.begin() + i, 7, true);
  }
  return held;
}

// Of each stretch without a gap, all from its first held residue to its last.
std::vector<bool> without_dangling_ends(const VectorField& positions, std::vector<bool> held) {
  // A peptide has no core that anything could dangle from.
  if (std::count(held.begin(), held.end(), true) == 0) held.flip();
  for (int i = 0, last_held = -1; i < std::ssize(positions); ++i) {
    if (i > 0 && !are_bonded(positions[i - 1], positions[i])) last_held = -1;
    if (!held[i]) continue;
    if (last_held >= 0) std::fill(held.begin() + last_held, held.begin() + i, true);
    last_held = i;
  }
  return held;
}

}  // namespace

double distance(const Vector3& a, const Vector3& b) {
  const double x = a[0] - b[0], y = a[1] - b[1], z = a[2] - b[2];
  return std::sqrt(x * x + y * y + z * z);
}

std::vector<int> stretches_of(const VectorField& positions) {
  std::vector<int> stretches(positions.size(), 0);
  for (std::size_t i = 1; i < positions.size(); ++i) {
    stretches[i] = stretches[i - 1] + (are_bonded(positions[i - 1], positions[i]) ? 0 : 1);
  }
  return stretches;
}

std::vector<Contact> find_contacts(const VectorField& positions, double reach) {
  // Six times the count in a protein's core, where a residue fills 130 Å³.
  const double most_neighbours = 0.2 * reach * reach * reach;
  std::map<Vector3, std::vector<int>> cells;  // cubes as wide as the reach
  std::vector<Contact> contacts;
  for (int j = 0; j < std::ssize(positions); ++j) {
    Vector3 cell = positions[j];
    for (double& coordinate : cell) {
      require(std::abs(coordinate) < 1e9, "residue {} has the coordinate {}", j + 1, coordinate);
      coordinate = std::floor(coordinate / reach);
    }
    const auto before = std::ssize(contacts);
    for (int around = 0; around < 27; ++around) {
      const int x = around % 3 - 1, y = around / 3 % 3 - 1, z = around / 9 - 1;
      const auto found = cells.find({cell[0] + x, cell[1] + y, cell[2] + z});
      if (found == cells.end()) continue;
      std::size_t count = contacts.size();
      contacts.resize(count + found->second.size());
      for (const int i : found->second) {
        contacts[count] = {i, j};  // no branch, which would be mispredicted
        count += distance(positions[i], positions[j]) < reach ? 1 : 0;
      }
      contacts.resize(count);
    }
    require(std::ssize(contacts) - before <= most_neighbours,
            "the atoms around residue {} lie on top of one another", j + 1);
    cells[cell].push_back(j);
  }
  return contacts;
}

std::vector<std::vector<int>> separate_parts(const VectorField& positions, DanglingEnds ends) {
  const std::vector<Contact> contacts = find_contacts(positions, kTouching);
  const std::vector<bool> kept =
      ends == DanglingEnds::kept
          ? std::vector<bool>(positions.size(), true)
          : without_dangling_ends(positions, packed_or_helical(positions, contacts));

  std::vector<int> parent(positions.size());
  std::iota(parent.begin(), parent.end(), 0);
  const auto root = [&](int i) {
    while (parent[i] != i) i = parent[i] = parent[parent[i]];
    return i;
  };
  for (const auto [i, j] : contacts) {
    if (kept[i] && kept[j]) parent[root(j)] = root(i);
  }
  std::vector<std::vector<int>> parts(positions.size());
  for (int i = 0; i < std::ssize(positions); ++i) {
    if (kept[i]) parts[root(i)].push_back(i);
  }
  std::erase_if(parts, [](const std::vector<int>& part) { return part.empty(); });
  return parts;
}

}  // namespace seamoon

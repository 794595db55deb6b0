#include "seamoon/view/viewer_files.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "engine/io/decimal.h"
#include "seamoon/data/file_stems.h"
#include "seamoon/proteins/contacts.h"
#include "seamoon/view/trajectory.h"

namespace seamoon {
namespace {

// In angstroms.
constexpr double kDrawnRms = 2, kFurthestSwing = 8, kShortestArrow = 0.5;

constexpr const char* kPymolScript =
#include "seamoon/view/pymol_script.py.inc"
    ;

// The results page's, as red, green and blue.
Vector3 colour_of(std::size_t motion) {
  constexpr std::array<Vector3, 3> kColours{
      {{0.13, 0.44, 0.85}, {0.91, 0.42, 0.09}, {0.05, 0.60, 0.47}}};
  return kColours[motion % kColours.size()];
}

// The start and the tip of each arrow that is long enough to see.
std::vector<std::array<double, 6>> arrows(const VectorField& positions, const VectorField& motion) {
  std::vector<std::array<double, 6>> ends;
  const VectorField drawn = at_drawn_size(motion);
  for (std::size_t i = 0; i < drawn.size(); ++i) {
    if (distance(drawn[i], {}) < kShortestArrow) continue;
    const auto [x, y, z] = positions[i];
    ends.push_back({x, y, z, x + drawn[i][0], y + drawn[i][1], z + drawn[i][2]});
  }
  return ends;
}

// NMWiz rebuilds PDB lines from these fields, and ProDy takes no insertion code.
std::string nmd(const std::string& name, const Chain& chain,
                const std::vector<VectorField>& motions) {
  const bool renumber = std::ranges::any_of(chain.residues, [](const Residue& residue) {
    return residue.insertion_code != ' ' || residue.number > 9999 || residue.number < -999;
  });
  std::string atoms, names, numbers, chains;
  for (int i = 0; const Residue& residue : chain.residues) {
    atoms += " CA";
    names += ' ' + plain_word(residue.name, "UNK").substr(0, 3);
    numbers += fmt::format(" {}", renumber ? i++ % 9999 + 1 : residue.number);
    chains += {' ', plain_word(chain.id, "A").front()};
  }
  std::string text =
      fmt::format("name {}\natomnames{}\nresnames{}\nresids{}\nchainids{}\ncoordinates ", name,
                  atoms, names, numbers, chains);
  append_thousandths(text, flat(positions_of(chain)), " ");
  text += '\n';
  for (std::size_t k = 0; k < motions.size(); ++k) {
    text +=
        fmt::format("mode {} 1.00 {}", k + 1,
                    decimal_rows(flat(with_squared_norm(1, motions[k])), 3 * motions[k].size()));
  }
  return text;
}

std::string bild(const std::string& name, const VectorField& positions,
                 const std::vector<VectorField>& motions) {
  std::string text;
  const auto out = std::back_inserter(text);
  for (std::size_t k = 0; k < motions.size(); ++k) {
    fmt::format_to(out, ".comment {} mode {}\n.color {:.2f}\n", name, k,
                   fmt::join(colour_of(k), " "));
    for (const auto& ends : arrows(positions, motions[k])) {
      append_thousandths(text += ".arrow ", ends, " ");
      text += " 0.15 0.45 0.7\n";
    }
  }
  return text;
}

std::string pymol_script(const std::string& name, const VectorField& positions,
                         const std::vector<VectorField>& motions,
                         const std::vector<std::string>& trajectories) {
  std::string text = fmt::format("{}\n\n", kPymolScript);
  const auto out = std::back_inserter(text);
  for (std::size_t k = 0; k < motions.size(); ++k) {
    fmt::format_to(out, "add_motion(\"{}\", {}, \"{}\", ({:.2f}), [\n", name, k, trajectories[k],
                   fmt::join(colour_of(k), ", "));
    for (const auto& ends : arrows(positions, motions[k])) {
      append_thousandths(text += "    (", ends, ", ");
      text += "),\n";
    }
    text += "])\n";
  }
  return text;
}

}  // namespace

VectorField positions_of(const Chain& chain) {
  VectorField positions(chain.residues.size());
  std::ranges::transform(chain.residues, positions.begin(), &Residue::position);
  return positions;
}

VectorField at_drawn_size(const VectorField& motion) {
  double furthest = 0;
  for (const Vector3& v : motion) furthest = std::max(furthest, distance(v, {}));
  if (furthest == 0) return motion;
  return with_squared_norm(std::min(kDrawnRms * kDrawnRms * static_cast<double>(motion.size()),
                                    std::pow(kFurthestSwing / furthest, 2) * inner(motion, motion)),
                           motion);
}

void write_viewer_files(const std::string& stem, const Chain& chain,
                        const std::vector<VectorField>& motions, const FileSink& write) {
  // The stem goes between a script's quotes as it is.
  require(is_file_stem(stem), "'{}' is not a safe start for a file's name", stem);
  const VectorField positions = positions_of(chain);
  for (const VectorField& motion : motions) {
    require(std::isfinite(inner(motion, positions)), "a motion or the structure is not finite");
  }
  const bool as_pdb = fits_pdb(chain, kFurthestSwing);
  std::vector<std::string> trajectories;
  for (std::size_t k = 0; k < motions.size(); ++k) {
    trajectories.push_back(fmt::format("{}_mode_{}.{}", stem, k, as_pdb ? "pdb" : "cif"));
    write(trajectories.back(),
          (as_pdb ? pdb_trajectory : mmcif_trajectory)(chain, at_drawn_size(motions[k])));
  }
  const std::string name = plain_word(stem, "");
  write(stem + ".nmd", nmd(name, chain, motions));
  write(stem + ".bild", bild(name, positions, motions));
  write(stem + "_pymol.py", pymol_script(name, positions, motions, trajectories));
}

}  // namespace seamoon

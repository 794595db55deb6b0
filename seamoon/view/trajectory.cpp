#include "seamoon/view/trajectory.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numbers>

#include "seamoon/proteins/contacts.h"

namespace seamoon {
namespace {

bool is_letter_or_digit(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
}

Vector3 position_in(int frame, const Residue& residue, const Vector3& displacement) {
  const double phase = std::sin(2 * std::numbers::pi * frame / kFrames);
  Vector3 position = residue.position;
  for (int axis = 0; axis < 3; ++axis) position[axis] += phase * displacement[axis];
  return position;
}

char insertion_code(const Residue& residue, char if_none) {
  return is_letter_or_digit(residue.insertion_code) ? residue.insertion_code : if_none;
}

}  // namespace

std::string plain_word(std::string_view text, std::string_view if_empty) {
  std::string word(text.empty() ? if_empty : text);
  std::ranges::replace_if(word, std::not_fn(is_letter_or_digit), '_');
  return word;
}

bool fits_pdb(const Chain& chain, double swing) {
  static_assert(kLongestProtein <= 99999, "the serial numbers have five columns");
  const auto coordinate_fits = [&](double x) { return x - swing > -999 && x + swing < 9999; };
  return chain.id.size() <= 1 && std::ranges::all_of(chain.residues, [&](const Residue& residue) {
           return residue.name.size() <= 3 && residue.number >= -999 && residue.number <= 9999 &&
                  std::ranges::all_of(residue.position, coordinate_fits);
         });
}

std::string pdb_trajectory(const Chain& chain, const VectorField& displacements) {
  const std::vector<Residue>& residues = chain.residues;
  const std::string id = plain_word(chain.id, "A");
  std::string text;
  const auto out = std::back_inserter(text);
  for (int frame = 0; frame < kFrames; ++frame) {
    fmt::format_to(out, "MODEL     {:4}\n", frame + 1);
    for (std::size_t i = 0; i < residues.size(); ++i) {
      const auto [x, y, z] = position_in(frame, residues[i], displacements[i]);
      fmt::format_to(
          out, "ATOM  {:5}  CA  {:>3} {}{:4}{}   {:8.3f}{:8.3f}{:8.3f}  1.00{:6.2f}           C\n",
          i + 1, plain_word(residues[i].name, "UNK"), id, residues[i].number,
          insertion_code(residues[i], ' '), x, y, z, distance(displacements[i], {}));
    }
    text += "ENDMDL\n";
  }
  for (std::size_t i = 1; i < residues.size(); ++i) {  // viewers do not bond Cα atoms unasked
    if (are_bonded(residues[i - 1].position, residues[i].position)) {
      fmt::format_to(out, "CONECT{:5}{:5}\n", i, i + 1);
    }
  }
  return text + "END\n";
}

std::string mmcif_trajectory(const Chain& chain, const VectorField& displacements) {
  // A word that starts with '_' would be read as a column's name.
  const auto value = [](const std::string& word) {
    return word[0] == '_' ? '"' + word + '"' : word;
  };
  const std::vector<Residue>& residues = chain.residues;
  const std::string id = value(plain_word(chain.id, "A"));
  std::string text = "data_trajectory\nloop_\n";
  const auto out = std::back_inserter(text);
  for (const char* column : {"group_PDB",      "id",
                             "type_symbol",    "label_atom_id",
                             "label_alt_id",   "label_comp_id",
                             "label_asym_id",  "label_entity_id",
                             "label_seq_id",   "pdbx_PDB_ins_code",
                             "Cartn_x",        "Cartn_y",
                             "Cartn_z",        "occupancy",
                             "B_iso_or_equiv", "auth_seq_id",
                             "auth_comp_id",   "auth_asym_id",
                             "auth_atom_id",   "pdbx_PDB_model_num"}) {
    fmt::format_to(out, "_atom_site.{}\n", column);
  }
  for (int frame = 0; frame < kFrames; ++frame) {
    for (std::size_t i = 0; i < residues.size(); ++i) {
      const auto [x, y, z] = position_in(frame, residues[i], displacements[i]);
      const std::string name = value(plain_word(residues[i].name, "UNK"));
      fmt::format_to(
          out, "ATOM {} C CA . {} A 1 {} {} {:.3f} {:.3f} {:.3f} 1 {:.2f} {} {} {} CA {}\n",
          frame * residues.size() + i + 1, name, i + 1, insertion_code(residues[i], '?'), x, y, z,
          distance(displacements[i], {}), residues[i].number, name, id, frame + 1);
    }
  }
  return text + "#\n";
}

}  // namespace seamoon

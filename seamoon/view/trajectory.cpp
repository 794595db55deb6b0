#include "seamoon/view/trajectory.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numbers>

#include "engine/io/decimal.h"
#include "seamoon/proteins/contacts.h"

namespace seamoon {
namespace {

bool is_letter_or_digit(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
}

VectorField positions_in(int frame, const Chain& chain, const VectorField& displacements) {
  const double phase = std::sin(2 * std::numbers::pi * frame / kFrames);
  VectorField positions(displacements.size());
  for (std::size_t i = 0; i < positions.size(); ++i) {
    for (int axis = 0; axis < 3; ++axis)
      positions[i][axis] = chain.residues[i].position[axis] + phase * displacements[i][axis];
  }
  return positions;
}

// The text around a residue's coordinates, which is the same in every frame.
struct AtomLine {
  std::string before, after;
};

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
  std::vector<AtomLine> lines;
  lines.reserve(residues.size());
  for (std::size_t i = 0; i < residues.size(); ++i) {
    lines.push_back({fmt::format("ATOM  {:5}  CA  {:>3} {}{:4}{}   ", i + 1,
                                 plain_word(residues[i].name, "UNK"), id, residues[i].number,
                                 insertion_code(residues[i], ' ')),
                     fmt::format("  1.00{:6.2f}           C\n", distance(displacements[i], {}))});
  }
  constexpr std::size_t kLine = 81;  // at most
  std::string text;
  text.reserve((kFrames + 1) * (residues.size() + 2) * kLine);
  const auto out = std::back_inserter(text);
  for (int frame = 0; frame < kFrames; ++frame) {
    fmt::format_to(out, "MODEL     {:4}\n", frame + 1);
    for (std::size_t i = 0; const Vector3& position : positions_in(frame, chain, displacements)) {
      append_thousandths(text += lines[i].before, position, "", 8);
      text += lines[i++].after;
    }
    text += "ENDMDL\n";
  }
  for (std::size_t i = 1; i < residues.size(); ++i) {  // viewers do not bond Cα atoms unasked
    if (are_bonded(residues[i - 1].position, residues[i].position)) {
      fmt::format_to(out, "CONECT{:5}{:5}\n", i, i + 1);
    }
  }
  text += "END\n";
  return text;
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
  std::vector<AtomLine> lines;
  lines.reserve(residues.size());
  for (std::size_t i = 0; i < residues.size(); ++i) {
    const std::string name = value(plain_word(residues[i].name, "UNK"));
    lines.push_back(
        {fmt::format(" C CA . {} A 1 {} {} ", name, i + 1, insertion_code(residues[i], '?')),
         fmt::format(" 1 {:.2f} {} {} {} CA ", distance(displacements[i], {}), residues[i].number,
                     name, id)});
  }
  for (int frame = 0, serial = 0; frame < kFrames; ++frame) {
    const std::string model = fmt::format("{}\n", frame + 1);
    for (std::size_t i = 0; const Vector3& position : positions_in(frame, chain, displacements)) {
      text.append("ATOM ").append(std::to_string(++serial)).append(lines[i].before);
      append_thousandths(text, position, " ");
      text.append(lines[i++].after).append(model);
    }
  }
  text += "#\n";
  return text;
}

}  // namespace seamoon

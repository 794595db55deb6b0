// The only file that includes gemmi, whose headers are slow to compile. It is built as C++17.

#include "seamoon/proteins/alpha_carbons.h"

#include <gemmi/cif.hpp>
#include <gemmi/numb.hpp>
#include <gemmi/pdb.hpp>
#include <gemmi/resinfo.hpp>

#include "kernels/error.h"

namespace seamoon {
namespace {

// gemmi packs the characters of a name into one integer, where a negative one masks the others.
std::string as_ascii(std::string text) {
  std::replace_if(text.begin(), text.end(), [](unsigned char c) { return c > 0x7F; }, '?');
  return text;
}

char letter_of(const std::string& name, const Parents& parents) {
  // Amber's and CHARMM's names for protonation states and bridged cysteines.
  constexpr std::pair<std::string_view, char> kForceFieldNames[] = {
      {"HID", 'H'}, {"HIE", 'H'}, {"HIP", 'H'}, {"HSD", 'H'}, {"HSE", 'H'}, {"HSP", 'H'},
      {"CYX", 'C'}, {"CYM", 'C'}, {"ASH", 'D'}, {"GLH", 'E'}, {"LYN", 'K'}};
  const auto parent = parents.find(name);
  const gemmi::ResidueInfo info =
      gemmi::find_tabulated_residue(as_ascii(parent != parents.end() ? parent->second : name));
  if (info.is_amino_acid()) {
    return info.one_letter_code == ' ' ? 'X' : gemmi::alpha_up(info.one_letter_code);
  }
  for (const auto& [alias, letter] : kForceFieldNames) {
    if (name == alias) return letter;
  }
  return 0;
}

char letter_or_unknown(const std::string& name, const Parents& parents) {
  const char letter = letter_of(name, parents);
  return letter != 0 ? letter : 'X';
}

// By entity. Of several residues at one place, the first.
std::map<std::string, std::string> entity_sequences(gemmi::cif::Block& block,
                                                    const Parents& parents) {
  std::map<std::string, std::string> sequences;
  std::string last_place;
  for (auto row : block.find("_entity_poly_seq.", {"entity_id", "num", "mon_id"})) {
    const std::string place = row[0] + ' ' + row[1];
    if (place != last_place) sequences[row.str(0)] += letter_or_unknown(row.str(2), parents);
    last_place = place;
  }
  return sequences;
}

// An amino acid's CA is carbon even where a misaligned name makes it look like calcium.
void add_unless_calcium(std::vector<AlphaCarbon>& atoms, AlphaCarbon atom, gemmi::Element element) {
  if (atom.letter != 0 || (element != gemmi::El::Ca && atom.residue.name != "CA")) {
    atoms.push_back(std::move(atom));
  }
}

template <class Parse>
auto with_our_errors(const Parse& parse) {
  try {
    return parse();
  } catch (const std::exception& error) {
    std::string message = error.what();
    std::replace(message.begin(), message.end(), '\n', ' ');
    fail("{}", message);
  }
}

}  // namespace

FirstModel alpha_carbons_of_pdb(const std::string& text, const Parents& parents) {
  const gemmi::Structure structure =
      with_our_errors([&] { return gemmi::read_pdb_string(as_ascii(text), ""); });
  FirstModel model{{}, structure.get_info("_entry.id"), {}};
  for (const gemmi::Entity& entity : structure.entities) {  // one for each chain of SEQRES
    for (const std::string& name : entity.full_sequence) {
      model.declared_sequences[entity.name] += letter_or_unknown(name, parents);
    }
  }
  for (const gemmi::Chain& chain : structure.models.front().chains) {
    for (const gemmi::Residue& residue : chain.residues) {
      for (const gemmi::Atom& atom : residue.atoms) {
        add_unless_calcium(model.atoms,
                           {chain.name.empty() ? residue.segment : chain.name,
                            {{atom.pos.x, atom.pos.y, atom.pos.z},
                             residue.name,
                             residue.seqid.num.value,
                             residue.seqid.icode},
                            letter_of(residue.name, parents),
                            residue.het_flag == 'H',
                            atom.has_altloc()},
                           atom.element);
      }
    }
  }
  return model;
}

// gemmi's own structure reader demands columns that prediction programs leave out.
FirstModel alpha_carbons_of_mmcif(std::string_view text) {
  namespace cif = gemmi::cif;
  return with_our_errors([&] {
    cif::Document document = cif::read_memory(text.data(), text.size(), "line");
    require(!document.blocks.empty(), "it has no data block");
    cif::Block& block = document.blocks.front();
    Parents parents;
    for (auto row : block.find("_pdbx_struct_mod_residue.", {"label_comp_id", "parent_comp_id"})) {
      if (row.has2(1)) parents.emplace(row.str(0), row.str(1));
    }
    // Each of the author's columns is followed by the label that stands in for it.
    enum Column : std::uint8_t {
      kX,
      kY,
      kZ,
      kAtom,
      kName = 5,
      kChain = 7,
      kNumber = 9,
      kLabelNumber,
      kInsertion,
      kConformer,
      kGroup,
      kElement,
      kModel,
      kEntity
    };
    cif::Table sites = block.find(
        "_atom_site.", {"Cartn_x", "Cartn_y", "Cartn_z", "?auth_atom_id", "?label_atom_id",
                        "?auth_comp_id", "?label_comp_id", "?auth_asym_id", "?label_asym_id",
                        "?auth_seq_id", "?label_seq_id", "?pdbx_PDB_ins_code", "?label_alt_id",
                        "?group_PDB", "?type_symbol", "?pdbx_PDB_model_num", "?label_entity_id"});
    const std::string* entry = block.find_value("_entry.id");
    FirstModel model{{}, entry != nullptr ? cif::as_string(*entry) : "", {}};
    std::map<std::string, std::string> sequences = entity_sequences(block, parents);
    for (auto row : sites) {
      const auto value = [&](int column) { return row.has2(column) ? row.str(column) : ""; };
      const auto authors = [&](int column) {
        return value(row.has2(column) ? column : column + 1);
      };
      if (authors(kAtom) != "CA" || (row.has(kModel) && row[kModel] != sites[0][kModel])) continue;
      if (letter_of(authors(kName), parents) != 0) {
        model.declared_sequences.try_emplace(authors(kChain), sequences[value(kEntity)]);
      }
      add_unless_calcium(
          model.atoms,
          {authors(kChain),
           {{cif::as_number(row[kX]), cif::as_number(row[kY]), cif::as_number(row[kZ])},
            authors(kName),
            authors(kNumber).empty() ? 0 : cif::as_int(authors(kNumber)),
            (value(kInsertion) + ' ').front()},
           letter_of(authors(kName), parents),
           row.has(kGroup) ? value(kGroup) == "HETATM"
                           : row.has(kLabelNumber) && !row.has2(kLabelNumber),
           row.has2(kConformer)},
          gemmi::Element(value(kElement)));
    }
    return model;
  });
}

}  // namespace seamoon

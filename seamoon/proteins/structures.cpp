// From a structure's alpha carbons to its protein chains.

#include <cmath>
#include <map>

#include "engine/io/text.h"
#include "kernels/error.h"
#include "seamoon/proteins/alpha_carbons.h"
#include "seamoon/proteins/formats.h"

namespace seamoon {
namespace {

using Atoms = std::vector<AlphaCarbon>;

// The first model's atoms named CA. Other lines are left blank, to keep the numbering: programs
// fill them in many ways, and none of them matters here.
std::string alpha_carbon_lines(std::string_view text, Parents& parents) {
  std::string kept;
  int number = 0, models = 0;
  for (const std::string_view line : lines_of(text)) {
    ++number;
    const auto field = [&](std::size_t first, std::size_t width) {
      return trimmed(line.substr(std::min(first, line.size()), width));
    };
    if (line.starts_with("ENDMDL") || (line.starts_with("MODEL") && ++models > 1)) break;
    if (field(0, 6) == "END") break;
    if (line.starts_with("MODRES")) parents.emplace(field(12, 3), field(24, 3));
    if (line.starts_with("ATOM") || line.starts_with("HETATM")) {
      // gemmi would take a coordinate that is no number for 0.
      for (const std::size_t column : {30, 38, 46}) {
        if (line.size() < 54 || !parse_number<double>(field(column, 8))) {
          fail("line {}: columns 31 to 54 do not hold three coordinates", number);
        }
      }
      if (field(12, 4) == "CA") kept += line.substr(0, 78);  // without the charge
    }
    kept += '\n';
  }
  return kept;
}

bool are_bonded(const Residue& first, const Residue& second) {
  constexpr double kLongest = 4.3;  // angstroms; a trans peptide has 3.8
  const auto &a = first.position, &b = second.position;
  return std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]) <= kLongest;
}

std::pair<int, char> place_of(const AlphaCarbon& atom) {
  return {atom.residue.number, atom.residue.insertion_code};
}

// Keeps each residue's first conformer, even where the others are other amino acids.
Atoms first_conformers(const Atoms& atoms) {
  Atoms kept;
  std::map<std::pair<int, char>, bool> has_conformers;
  for (const AlphaCarbon& atom : atoms) {
    const auto [earlier, is_new] = has_conformers.emplace(place_of(atom), atom.alternate);
    if (is_new || !(atom.alternate || earlier->second)) kept.push_back(atom);
  }
  return kept;
}

// Ligands, free amino acids among them, share their chain's name and follow its residues.
Atoms without_ligands(const Atoms& atoms) {
  const auto is_plain = [](const AlphaCarbon& atom) { return atom.letter != 0 && !atom.hetero; };
  const auto first_plain = std::ranges::find_if(atoms, is_plain);
  const auto after_plain = std::find_if(atoms.rbegin(), atoms.rend(), is_plain).base();
  Atoms kept;
  for (auto atom = atoms.begin(); atom != atoms.end(); ++atom) {
    const bool is_inside = atom->letter != 0 && atom >= first_plain && atom < after_plain;
    if (is_inside || (atom != atoms.begin() && are_bonded(atom[-1].residue, atom->residue)) ||
        (atom + 1 != atoms.end() && are_bonded(atom->residue, atom[1].residue))) {
      kept.push_back(*atom);
    }
  }
  return kept;
}

void fill_in(Protein& protein, const Atoms& atoms) {
  Chain chain{atoms.front().chain, {}};
  std::map<std::pair<int, char>, int> uses;
  for (const AlphaCarbon& atom : atoms) {
    const auto label = [&] {
      return fmt::format("{}{}", atom.residue.number, trimmed({&atom.residue.insertion_code, 1}));
    };
    if (++uses[place_of(atom)] > 1) {
      fail("residue {} occurs twice; give each chain a name of its own", label());
    }
    if (!std::ranges::all_of(atom.residue.position, [](double x) { return std::isfinite(x); })) {
      fail("residue {} has a coordinate that is no number", label());
    }
    protein.sequence += atom.letter != 0 ? atom.letter : 'X';
    chain.residues.push_back(atom.residue);
  }
  protein.structure = std::move(chain);
}

void add_chains(const Atoms& atoms, RecordCollector& records) {
  std::vector<Atoms> chains;
  std::map<std::string, std::size_t> index_of_chain;
  for (const AlphaCarbon& atom : atoms) {
    const auto [entry, is_new] = index_of_chain.emplace(atom.chain, chains.size());
    if (is_new) chains.emplace_back();
    chains[entry->second].push_back(atom);
  }
  for (Atoms& chain : chains) chain = without_ligands(first_conformers(chain));
  std::erase_if(chains, [](const Atoms& chain) { return chain.empty(); });
  require(!chains.empty(), "it has no protein chain");
  for (const Atoms& chain : chains) {
    const std::string& id = chain.front().chain;
    records.add(records.file_stem() + (id.empty() ? "" : '_' + id), 0,
                [&](Protein& protein) { fill_in(protein, chain); });
  }
}

}  // namespace

void read_pdb(std::string_view text, RecordCollector& records) {
  Parents parents;
  const std::string lines = alpha_carbon_lines(text, parents);
  add_chains(alpha_carbons_of_pdb(lines, parents), records);
}

void read_mmcif(std::string_view text, RecordCollector& records) {
  add_chains(alpha_carbons_of_mmcif(text), records);
}

}  // namespace seamoon

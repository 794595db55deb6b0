// The atoms named CA in a structure's first model, whatever they belong to.
#pragma once

#include <string_view>

#include "seamoon/proteins/protein.h"

namespace seamoon {

struct AlphaCarbon {
  std::string chain;
  Residue residue;         // a coordinate that is no number is NaN
  char letter = 0;         // of the amino acid, or of its parent; 0 if it is none that we know
  bool hetero = false;     // HETATM: a modified residue, or else a ligand
  bool alternate = false;  // one of several conformers
};

// In the file's order, without calcium.
std::vector<AlphaCarbon> alpha_carbons_of_pdb(std::string_view text);
std::vector<AlphaCarbon> alpha_carbons_of_mmcif(std::string_view text);

}  // namespace seamoon

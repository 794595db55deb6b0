#pragma once

#include <array>
#include <string>

namespace seamoon {

struct Residue {
  std::array<double, 3> position{};  // of the C-alpha, in angstroms
  std::string name;                  // as in the file: "MSE" stays "MSE"
  int number = 0;                    // the author's
  char insertion_code = ' ';
};

}  // namespace seamoon

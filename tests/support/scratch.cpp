#include "tests/support/scratch.h"

#include <cstdlib>

#include "kernels/error.h"

namespace seamoon::testing {

Scratch::Scratch() {
  std::string name = std::filesystem::temp_directory_path() / "seamoon-XXXXXX";
  require(mkdtemp(name.data()) != nullptr, "cannot make {}", name);
  path_ = name;
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace seamoon::testing

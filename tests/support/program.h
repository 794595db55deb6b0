// Runs the `seamoon` program as a user would.
#pragma once

#include <string>
#include <vector>

#include "engine/io/file.h"

namespace seamoon::testing {

struct Outcome {
  int status = 0;  // 128 plus the signal's number, if one ended the program
  std::string out;
  std::string err;
};

// Runs the `seamoon` that lies beside the test program, in `folder` and without a shell.
Outcome run_seamoon(const std::vector<std::string>& arguments, const Path& folder = ".");

}  // namespace seamoon::testing

// Runs the `seamoon` program as a user would.
#pragma once

#include <string>
#include <vector>

#include "engine/io/file.h"
#include "engine/tensor.h"

namespace seamoon::testing {

struct Outcome {
  int status = 0;  // 128 plus the signal's number, if one ended the program
  std::string out;
  std::string err;
  double seconds = 0;
  double peak_megabytes = 0;  // resident, as last seen within 2 ms of the end
};

// Runs a program in `folder`, without a shell.
Outcome run_program(std::string program, const std::vector<std::string>& arguments,
                    const Path& folder);
// The same for the `seamoon` that lies beside the test program.
Outcome run_seamoon(const std::vector<std::string>& arguments, const Path& folder = ".");

// A motion's text file, as fp64 [L, 3].
Tensor read_motion(const Path& path);

}  // namespace seamoon::testing

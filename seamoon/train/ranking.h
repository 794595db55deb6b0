// A sweep's variants, in the order of their errors.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "seamoon/train/sweep_file.h"

namespace seamoon {

// One variant, over its seeds. A run's error is that of its best weights on the validation set: the
// `modes` term for each motion, with the paper's loss whatever loss it was trained on.
struct Standing {
  std::string variant;
  int runs = 0, finished = 0;
  double mean = 0, least = 0;         // of the errors of those that finished
  std::optional<double> deviation{};  // needs two
  Path best{};                        // the weights with the least, within the sweep's folder
};

// For each run; nothing if it has not finished.
using RunErrors = std::vector<std::optional<double>>;

// The best first; last, those with no finished run.
std::vector<Standing> ranking_of(const std::vector<SweepRun>& runs, const RunErrors& errors);

std::string to_csv(const std::vector<Standing>& ranking);

}  // namespace seamoon

// Many training runs, dealt out whole to the ranks, and ranked by one measure.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/device.h"
#include "engine/ranks.h"
#include "kernels/dtype.h"
#include "seamoon/train/ranking.h"

namespace seamoon {

struct SweepJob {
  std::vector<SweepRun> runs;
  Path folder;
  DType precision = DType::f32;
  std::size_t most_bytes = 0;  // for each rank's samples
  double checkpoint_seconds = 30;
  bool resume = false;
  Ranks ranks{};

  // Optional, and about this rank's own work. `started` is told how many runs are left to do.
  std::function<void(std::size_t in_all, std::size_t here)> started{};
  std::function<void(const SweepRun&)> loading{};  // the samples, for this run and those like it
  std::function<void(const SweepRun&, double error)> run_done{};
  std::function<bool()> should_stop{};  // as for train(); it must go on saying so
};

struct SweepResult {
  std::vector<Standing> ranking;
  std::vector<std::string> failures;
  int unfinished = 0;  // whether they failed or were stopped
};

// Each run has a folder as train() leaves it, and ranking.csv has the table. A run that fails does
// not stop the others. It is collective, and all ranks get the result.
SweepResult sweep(const SweepJob& job, const Device& device);

}  // namespace seamoon

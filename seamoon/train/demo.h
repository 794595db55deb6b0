// Trains the paper's network on made-up proteins, and scores it on ones that it has not seen.
#pragma once

#include <functional>
#include <string>

#include "engine/device.h"
#include "engine/io/file.h"
#include "kernels/dtype.h"

namespace seamoon {

inline constexpr int kDemoTraining = 640, kDemoValidation = 64, kDemoUnseen = 64;  // proteins

// On the unseen proteins.
struct DemoScore {
  std::string label;     // the epoch's number, or "best"
  double mean_nsse = 0;  // of each protein's best
  int successes = 0;
};

struct DemoJob {
  Path folder;  // new or empty
  DType precision = DType::f32;
  std::function<void()> started;
  // Before training, after each epoch, and last for the best weights.
  std::function<void(const DemoScore&)> scored;
};

// What `evaluate` needs to score the run again.
struct DemoFiles {
  Path weights, list, samples;
};

// An Error if the network does not learn.
DemoFiles run_demo(const DemoJob& job, const Device& device);

}  // namespace seamoon

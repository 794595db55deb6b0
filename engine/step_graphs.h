#pragma once

#include <functional>
#include <map>

#include "engine/device.h"

namespace seamoon {

// Runs a step that differs from batch to batch only in its number of rows. On a GPU the rows are
// rounded up to a bucket, each bucket is captured once as a graph, and a step is one replay. On the
// CPU, where a launch costs nothing, the step simply runs.
class StepGraphs {
 public:
  // `step(rows)` must queue the same kernels whenever `rows` is the same, and keep no tensor.
  StepGraphs(Device device, std::function<void(int rows)> step);

  // Sizes the arena for batches of up to `rows`, without running the step.
  void reserve(int rows) const;
  // Captures the graph that run() would, and returns whether there was one to capture.
  bool prepare(int rows);
  void run(int rows);

  // Of the largest graph so far; 0 on the CPU.
  [[nodiscard]] std::size_t nodes() const;

 private:
  [[nodiscard]] int bucket_of(int rows) const;
  void queue(int bucket) const;

  Device device_;
  std::function<void(int)> step_;
  std::map<int, kernels::Graph> graphs_;
};

}  // namespace seamoon

#pragma once

#include <string>
#include <vector>

#include "bench/measure.h"
#include "engine/ops/conv1d.h"

namespace seamoon::bench {

using kernels::cuda::Pass;

struct Layer {
  int in, out, taps;
  // Of the layer before, and of this one.
  double dropout_before = 0, dropout = 0;
  bool is_first = false;  // its input is a table, and needs no gradient

  [[nodiscard]] std::vector<Pass> passes() const;
};

// As the paper trains them, with the heads folded into the last.
std::vector<Layer> paper_layers(double dropout);

// The settings on another stream of their GPU, which runs this pass with this tile or library.
Settings forcing(const Settings& settings, Pass pass, const kernels::ConvShape& shape,
                 std::string_view candidate);

// One pass of one layer over random proteins, with the right answer for a sample of its result.
class ConvProblem {
 public:
  ConvProblem(const Layer& layer, Pass pass, int rows, DType dtype);

  [[nodiscard]] const kernels::ConvShape& shape() const { return shape_; }
  // Checks the kernel, then times it. The weights are laid out beforehand.
  [[nodiscard]] Result measure(const Settings& settings) const;

 private:
  void work_out_answer();
  [[nodiscard]] Tensor sample_of(const Tensor& result) const;

  Layer layer_;
  Pass pass_;
  Batch batch_;
  kernels::ConvShape shape_{};
  Activation before_, after_;
  Filter filter_;
  Tensor x_, dy_, answer_;
};

}  // namespace seamoon::bench

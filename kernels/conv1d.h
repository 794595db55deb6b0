// The convolution kernels, which each back end implements in its own way:
//   y[r, o] = bias[o] + sum over t, i of weight[o, t, i] * x[r + t - left, i]
// with left = (taps - 1) / 2, and zeros before the first row and after the last.
#pragma once

#include <cstddef>

#include "kernels/math/activation.h"

namespace seamoon::kernels {

struct ConvShape {
  int rows;
  int in, out;  // the weights' sizes; tensors have padded() of these
  int taps;
  DType dtype;  // of x, y and their gradients: f32 or bf16
  // The expected share of values that dropout has left in x, and will leave in y.
  float input_density = 1, output_density = 1;
  bool data_gradient = false;  // ConvDataGradient will be run

  [[nodiscard]] SEAMOON_PORTABLE int left() const { return (taps - 1) / 2; }
};

// How a back end will run one shape. It is a fixed function of the device and the shape.
struct ConvPlan {
  // On one device, weights packed under equal layouts are the same bytes.
  int filter_layout = 0;
  std::size_t filter_bytes = 0;
  // Scratch memory for each kernel.
  std::size_t forward_bytes = 0, data_gradient_bytes = 0, weight_gradient_bytes = 0;
  // Whether x may be a table of another type than the shape's.
  bool converts_table = false;
};

// Row r is row r of `matrix` or, from a table, row tags[r].table_row of it (zeros in a gap).
struct ConvInput {
  Matrix matrix;
  bool is_table = false;
};

// Lays the weights out for ConvForward, and for ConvDataGradient if the shape asks for it.
struct PackFilter {
  ConvShape shape;
  const float* weight;  // [out, taps, in]
  std::byte* filter;
};

// y = activation(convolution + bias), and zero in the gaps.
struct ConvForward {
  ConvShape shape;
  RowsView rows;
  ConvInput x;
  const std::byte* filter;
  const float* bias;  // [out]
  Activation activation;
  Matrix y;
  std::byte* scratch;
};

// dx, zero in the gaps. If `x` is given, it came out of `activation`, and dx is the gradient of
// that activation's input.
struct ConvDataGradient {
  ConvShape shape;
  RowsView rows;
  Matrix dy;
  const std::byte* filter;
  Matrix x;
  Activation activation;
  Matrix dx;
  std::byte* scratch;
};

// Overwrites both gradients. dy must be zero in the gaps.
struct ConvWeightGradient {
  ConvShape shape;
  RowsView rows;
  ConvInput x;
  Matrix dy;
  float* weight_gradient;  // [out, taps, in]
  float* bias_gradient;    // [out]
  std::byte* scratch;
};

}  // namespace seamoon::kernels

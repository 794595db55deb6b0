// Two affine maps in a row as one: weight = outer * inner, bias = outer * inner bias + outer bias.
#pragma once

#include "kernels/math/portable.h"

namespace seamoon::kernels {

struct Affine {
  float* weight;  // [outputs, inputs]
  float* bias;    // [outputs]
};

struct ComposeSizes {
  int inputs, hidden, outputs;
};

struct Compose {
  static constexpr int kColumns = 256;

  ComposeSizes size;
  Affine inner, outer, result;

  struct Shared {};

  [[nodiscard]] SEAMOON_PORTABLE int teams() const {
    return size.outputs * ceil_div(size.inputs, kColumns);
  }

  template <class Team>
  SEAMOON_PORTABLE void operator()(Team& team, int index, Shared& /*shared*/) const {
    const int out = index % size.outputs, first = index / size.outputs * kColumns;
    const float* mix = outer.weight + out * size.hidden;
    const auto mixed = [&](const float* column, std::int64_t stride) {
      float sum = 0;
      for (int h = 0; h < size.hidden; ++h) sum += mix[h] * column[h * stride];
      return sum;
    };
    team.each(size.inputs - first < kColumns ? size.inputs - first : kColumns, [&](int i) {
      result.weight[out * size.inputs + first + i] = mixed(inner.weight + first + i, size.inputs);
    });
    if (first == 0)
      team.each(1, [&](int) { result.bias[out] = outer.bias[out] + mixed(inner.bias, 1); });
  }
};

// One team per hidden channel.
struct ComposeGradient {
  ComposeSizes size;
  Affine inner, outer;
  Affine d_result, d_inner, d_outer;

  struct Shared {};

  [[nodiscard]] SEAMOON_PORTABLE int teams() const { return size.hidden; }

  template <class Team>
  SEAMOON_PORTABLE void operator()(Team& team, int h, Shared& /*shared*/) const {
    const std::int64_t row = std::int64_t{h} * size.inputs;
    const auto mixed = [&](const float* column, std::int64_t stride) {
      float sum = 0;
      for (int out = 0; out < size.outputs; ++out) {
        sum += outer.weight[out * size.hidden + h] * column[out * stride];
      }
      return sum;
    };
    team.each(size.inputs,
              [&](int i) { d_inner.weight[row + i] = mixed(d_result.weight + i, size.inputs); });
    team.each(1, [&](int) { d_inner.bias[h] = mixed(d_result.bias, 1); });
    team.template sums<1, float>(
        size.outputs, size.inputs,
        [&](int out, int i, float (&sum)[1]) {
          sum[0] += d_result.weight[out * size.inputs + i] * inner.weight[row + i];
        },
        [&](int out, const float (&sum)[1]) {
          d_outer.weight[out * size.hidden + h] = sum[0] + d_result.bias[out] * inner.bias[h];
          if (h == 0) d_outer.bias[out] = d_result.bias[out];
        });
  }
};

}  // namespace seamoon::kernels

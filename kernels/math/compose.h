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

// A team has one entry of the outer weights, and a share of that hidden channel's inner weights.
struct ComposeGradient {
  ComposeSizes size;
  Affine inner, outer;
  Affine d_result, d_inner, d_outer;

  struct Shared {};

  [[nodiscard]] SEAMOON_PORTABLE int teams() const { return size.hidden * size.outputs; }

  template <class Team>
  SEAMOON_PORTABLE void operator()(Team& team, int index, Shared& /*shared*/) const {
    const int h = index / size.outputs, out = index % size.outputs;
    const std::int64_t row = std::int64_t{h} * size.inputs;
    const auto mixed = [&](const float* column, std::int64_t stride) {
      float sum = 0;
      for (int o = 0; o < size.outputs; ++o)
        sum += outer.weight[o * size.hidden + h] * column[o * stride];
      return sum;
    };
    const int first = size.inputs * out / size.outputs,
              end = size.inputs * (out + 1) / size.outputs;
    team.each(end - first, [&](int i) {
      d_inner.weight[row + first + i] = mixed(d_result.weight + first + i, size.inputs);
    });

    // Several sums side by side fill a CPU's vector, and keep a GPU's loads in flight.
    constexpr int kSums = 16;
    const float *a = d_result.weight + out * size.inputs, *b = inner.weight + row;
    team.template sums<kSums, float>(
        1, size.inputs / kSums,
        [&](int /*job*/, int group, float (&sums)[kSums]) {
          SEAMOON_UNROLL
          for (int i = 0; i < kSums; ++i) sums[i] += a[group * kSums + i] * b[group * kSums + i];
        },
        [&](int /*job*/, const float (&sums)[kSums]) {
          float total = d_result.bias[out] * inner.bias[h];
          SEAMOON_UNROLL
          for (const float sum : sums) total += sum;
          for (int i = size.inputs / kSums * kSums; i < size.inputs; ++i) total += a[i] * b[i];
          d_outer.weight[out * size.hidden + h] = total;
          if (h == 0) d_outer.bias[out] = d_result.bias[out];
          if (out == 0) d_inner.bias[h] = mixed(d_result.bias, 1);
        });
  }
};

}  // namespace seamoon::kernels

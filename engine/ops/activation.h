#pragma once

#include <cstdint>

#include "engine/rows.h"
#include "kernels/math/activation.h"

namespace seamoon {

// LeakyReLU, then dropout, then zeros in the gaps.
struct Activation {
  float slope = 1;
  double dropout = 0;     // rounded to a multiple of 2^-16
  std::uint64_t key = 0;  // with the step, sequence, position and channel, decides what is dropped

  [[nodiscard]] kernels::Activation for_kernels() const;
};

Tensor activate(const Tensor& x, const Rows& rows, const Activation& activation);

inline Tensor leaky_relu(const Tensor& x, const Rows& rows, float slope) {
  return activate(x, rows, {.slope = slope});
}
inline Tensor dropout(const Tensor& x, const Rows& rows, double probability, std::uint64_t key) {
  return activate(x, rows, {.dropout = probability, .key = key});
}
inline Tensor mask_gaps(const Tensor& x, const Rows& rows) { return activate(x, rows, {}); }

// For ops that end in an activation: records that y is `activation` of `input`, whose values are
// not needed.
void record_activation(Tensor& y, const Tensor& input, const kernels::Activation& activation);

}  // namespace seamoon

// One convolution and its gradients, against the reference.
#pragma once

#include <vector>

#include "engine/ops/conv1d.h"
#include "engine/random.h"

namespace seamoon::testing {

struct ConvCase {
  int in, out, taps;
  std::vector<int> lengths;
  Activation before{}, after{};
};

// Powers of two keep the activation's own gradient exact.
inline constexpr Activation kSparse{.slope = 0.125F, .dropout = 0.75, .key = 11};
inline constexpr Activation kDense{.slope = 0.125F, .dropout = 0.5, .key = 12};

Filter random_filter(const ConvCase& test, Random& random, DType dtype);
Filter trainable_on(const Device& device, const Filter& filter);

// Checks activation, convolution, activation, and all gradients. Each stage's reference starts from
// what the device gave the stage before, so that the tolerance is one rounding.
// `library_rounding` is for a library that rounds its sums before we get them.
void check_conv(const Device& device, const ConvCase& test, DType dtype,
                double library_rounding = 0);

}  // namespace seamoon::testing

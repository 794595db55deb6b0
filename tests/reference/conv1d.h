#pragma once

#include "engine/ops/conv1d.h"

namespace seamoon::reference {

// Each sequence is convolved alone. Tensors are packed, and results are fp64 on the host.
Tensor conv1d(const Tensor& x, const Batch& batch, const Filter& filter);

struct ConvGradients {
  Tensor x, weight, bias;
};

ConvGradients conv1d_gradients(const Tensor& x, const Batch& batch, const Filter& filter,
                               const Tensor& dy);

// x times the activation's derivative at `input`. With x = input, that is the activation itself.
Tensor through_activation(const Tensor& x, const Tensor& input, const Batch& batch,
                          const Activation& activation);

}  // namespace seamoon::reference

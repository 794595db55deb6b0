#pragma once

#include "engine/rows.h"
#include "seamoon/config.h"

namespace seamoon::reference {

// The published network, layer by layer and head by head, on one protein: fp64 [K, L, 3], centred
// and scaled. `weights` is a state dict.
Tensor predict(const ModelConfig& config, const TensorMap& weights, const Tensor& embedding);

}  // namespace seamoon::reference

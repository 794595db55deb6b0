// Every kernel. One that is neither an ItemKernel nor a TeamKernel needs a run() in each back end.
#pragma once

#include <variant>

#include "kernels/conv1d.h"
#include "kernels/math/activation.h"

namespace seamoon::kernels {

struct Kernel : std::variant<PackFilter, ConvForward, ConvDataGradient, ConvWeightGradient,
                             Activate, ActivateGradient> {
  using variant::variant;
};

}  // namespace seamoon::kernels

#pragma once

#include "kernels/cpu/vector/simd.h"

HWY_BEFORE_NAMESPACE();
namespace seamoon::kernels::cpu::SEAMOON_ISA {

std::size_t weight_gradient_bytes(const ConvShape& shape, const Context& context);
void run(const ConvWeightGradient& kernel, const Context& context);

}  // namespace seamoon::kernels::cpu::SEAMOON_ISA
HWY_AFTER_NAMESPACE();

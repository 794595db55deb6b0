// The activation alone, through the code that ends a convolution.
#pragma once

#include "kernels/cpu/vector/simd.h"

HWY_BEFORE_NAMESPACE();
namespace seamoon::kernels::cpu::SEAMOON_ISA {

void run(const Activate& kernel, const Context& context);
void run(const ActivateGradient& kernel, const Context& context);

}  // namespace seamoon::kernels::cpu::SEAMOON_ISA
HWY_AFTER_NAMESPACE();

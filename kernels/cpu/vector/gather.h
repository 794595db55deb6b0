#pragma once

#include "kernels/cpu/vector/simd.h"
#include "kernels/math/batches.h"

HWY_BEFORE_NAMESPACE();
namespace seamoon::kernels::cpu::SEAMOON_ISA {

// A row at a time, so that the noise is vectorised along it.
void run(const GatherRows& kernel, const Context& context);

}  // namespace seamoon::kernels::cpu::SEAMOON_ISA
HWY_AFTER_NAMESPACE();

#pragma once

#include "kernels/cpu/vector/weight_gradient.h"

HWY_BEFORE_NAMESPACE();
namespace seamoon::kernels::cpu::SEAMOON_ISA {

ConvPlan plan(const ConvShape& shape, const Context& context);
void run(const PackFilter& kernel, const Context& context);
void run(const ConvForward& kernel, const Context& context);
void run(const ConvDataGradient& kernel, const Context& context);

}  // namespace seamoon::kernels::cpu::SEAMOON_ISA
HWY_AFTER_NAMESPACE();

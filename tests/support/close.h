#pragma once

#include <gtest/gtest.h>

#include "engine/tensor.h"

namespace seamoon::testing {

// Whether every element of `got` is within `tolerance` * (|want| + the root mean square of `want`)
// of it. NaN never passes, and a failure names the worst element.
::testing::AssertionResult close(const Tensor& got, const Tensor& want, double tolerance);

::testing::AssertionResult same_bits(const Tensor& got, const Tensor& want);

// For a result summed in fp32 and then rounded to `dtype`, from operands that `dtype` holds
// exactly.
constexpr double rounding_tolerance(DType dtype) { return dtype == DType::bf16 ? 0x1p-8 : 1e-5; }

}  // namespace seamoon::testing

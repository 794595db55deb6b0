#pragma once

#include <gtest/gtest.h>

#include "tests/reference/values.h"

namespace seamoon::testing {

// Whether every element of `got` is within `tolerance` * (|want| + the root mean square of `want`)
// of it. NaN never passes, and a failure names the worst element.
::testing::AssertionResult close(const Tensor& got, const Tensor& want, double tolerance);

::testing::AssertionResult same_bits(const Tensor& got, const Tensor& want);

using reference::rounding_tolerance;

}  // namespace seamoon::testing

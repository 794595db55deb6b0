// Small made-up tensors and samples, and exact comparisons of them.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>

#include "seamoon/data/sample.h"

namespace seamoon::testing {

// fp64 values from N(0, 1).
Tensor normal_tensor(const Shape& shape, std::uint64_t seed);

// A sample with every field, and five true motions.
Sample made_up_sample(const std::string& name, int length, int width = 8, std::uint64_t seed = 1);

// The same types, shapes and bytes.
::testing::AssertionResult identical(const Tensor& got, const Tensor& want);
::testing::AssertionResult identical(const TensorFile& got, const TensorFile& want);
::testing::AssertionResult identical(const Sample& got, const Sample& want);

}  // namespace seamoon::testing

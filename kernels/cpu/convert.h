// Passes over host arrays of any element type.
#pragma once

#include <cstdint>

#include "kernels/dtype.h"

namespace seamoon::kernels::cpu {

// Converts any type to f32, bf16 or f64, rounding to nearest.
void convert(void* to, DType to_type, const void* from, DType from_type, std::int64_t count);

// Returns `count` if all values are finite.
std::int64_t find_non_finite(const void* data, DType type, std::int64_t count);

}  // namespace seamoon::kernels::cpu

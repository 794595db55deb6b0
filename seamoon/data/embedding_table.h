#pragma once

#include <algorithm>
#include <span>

#include "kernels/dtype.h"

namespace seamoon {

// The smallest type that keeps all that `precision` can use of embeddings stored as `types`.
inline DType embedding_table_type(std::span<const DType> types, DType precision) {
  if (precision == DType::bf16) return DType::bf16;
  const bool all_alike = std::ranges::adjacent_find(types, std::not_equal_to{}) == types.end();
  return !types.empty() && all_alike && size_of(types[0]) == 2 ? types[0] : DType::f32;
}

}  // namespace seamoon

#pragma once

#include "kernels/rows.h"

namespace seamoon::kernels {

// total += part, for the gradient of a tensor that is used twice. Both are viewed as one column.
struct Accumulate {
  std::int64_t count;
  Matrix total, part;

  [[nodiscard]] SEAMOON_PORTABLE std::int64_t items() const { return count; }
  SEAMOON_PORTABLE void operator()(std::int64_t i) const {
    total.store(i, 0, total.load(i, 0) + part.load(i, 0));
  }
};

}  // namespace seamoon::kernels

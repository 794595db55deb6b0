#pragma once

#include <memory>

#include "engine/ops/activation.h"
#include "engine/ops/gather.h"

namespace seamoon {

struct FilterCache;

struct Filter {
  Tensor weight;  // fp32 [out, taps, in]
  Tensor bias;    // fp32 [out]
  std::shared_ptr<FilterCache> cache{};

  // For weights that no longer change: they are laid out for the kernels once, not at each call.
  // Several threads may use the result, each on its own stream.
  [[nodiscard]] Filter frozen() const;
};

// Cross-correlation along each sequence, with zero padding that keeps its length (an even filter
// has the extra zero on the right), then the activation, all in one kernel.
// x is [rows, padded(in)]; the result is [rows, padded(out)], of the same type.
Tensor conv1d(const Tensor& x, const Rows& rows, const Filter& filter,
              const Activation& activation = {});
Tensor conv1d(const Table& x, const Rows& rows, const Filter& filter,
              const Activation& activation = {});

}  // namespace seamoon

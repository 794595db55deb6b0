#pragma once

#include "engine/ops/svd3.h"

namespace seamoon::reference {

// The worst of: u * diag(values) * v^T against the matrix and the values against Eigen's, both
// relative to the largest singular value, and the departure of u and v from orthogonality. Infinite
// for NaN, and for values out of order.
double svd3_error(const Tensor& matrices, const Svd3Result& result);

}  // namespace seamoon::reference

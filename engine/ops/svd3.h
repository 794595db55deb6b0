#pragma once

#include "engine/tensor.h"

namespace seamoon {

// matrices[n] = u[n] * diag(values[n]) * v[n]^T. The values descend, and u and v are orthogonal at
// any rank.
struct Svd3Result {
  Tensor u;       // [count, 3, 3]
  Tensor values;  // [count, 3]
  Tensor v;       // [count, 3, 3]
};

// Of fp32 [count, 3, 3]. Not differentiated.
Svd3Result svd3(const Tensor& matrices);

}  // namespace seamoon

// A transformer's layers, and the two encoders as their papers write them. Results are host
// doubles.
#pragma once

#include <functional>

#include "engine/ops/transformer.h"
#include "seamoon/language/architecture.h"

namespace seamoon::reference {

Tensor linear(const Tensor& x, const Dense& layer, Nonlinearity f = Nonlinearity::none);
Tensor sum(const Tensor& a, const Tensor& b);
Tensor normalise_rows(const Tensor& x, const RowNorm& norm);

// These take one sequence.
Tensor rotate_heads(const Tensor& x, const std::vector<double>& frequencies);
using Bias = std::function<double(int head, int key_minus_query)>;
Tensor attend(const Tensor& q, const Tensor& k, const Tensor& v, int heads, double scale,
              const Bias& bias);
// A T5 must have the usual 32 buckets up to a distance of 128.
Tensor encode(const language::Architecture& sizes, const TensorMap& weights,
              const std::vector<std::int32_t>& tokens);

}  // namespace seamoon::reference

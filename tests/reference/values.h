// Random inputs, and comparing results. The tests and the benchmark share this folder's plain
// double-precision references, which use none of the kernels' code.
#pragma once

#include <vector>

#include "engine/random.h"
#include "engine/rows.h"

namespace seamoon::reference {

// A host copy in double.
Tensor exact(const Tensor& tensor);
std::vector<double> values_of(const Tensor& tensor);

// Sequences of these lengths, which follow each other without gaps in their table.
Batch batch_of(const std::vector<int>& lengths, int gap);
// Each row's sequence in the batch, or -1 in a gap.
std::vector<int> sequence_of_rows(const Batch& batch);

// fp32 values of about `scale`, rounded so that `dtype` holds them exactly.
Tensor random_values(const Shape& shape, Random& random, DType dtype = DType::f32, float scale = 1);
// A packed tensor of `dtype`, with zeros in the gaps and the padding channels.
Tensor random_packed(const Batch& batch, int channels, Random& random, DType dtype);

struct Worst {
  double error = 0;  // relative to |want| + the root mean square of all of `want`; infinite for NaN
  std::int64_t index = 0;
  double got = 0, want = 0;
};

Worst worst_element(const Tensor& got, const Tensor& want);
// |got - want| / |want| over the whole tensor.
double relative_error(const Tensor& got, const Tensor& want);

// For a result summed in fp32 and then rounded to `dtype`, from operands that `dtype` holds
// exactly.
constexpr double rounding_tolerance(DType dtype) { return dtype == DType::bf16 ? 0x1p-8 : 1e-5; }

}  // namespace seamoon::reference

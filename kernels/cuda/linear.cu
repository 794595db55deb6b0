#include <cmath>

#include "kernels/cuda/launch.h"
#include "kernels/cuda/transformer.h"

namespace seamoon::kernels::cuda::SEAMOON_TARGET {
namespace {

// y = f(sums + bias); the two may be one matrix.
struct FinishLinear {
  Linear layer;
  Matrix sums;

  [[nodiscard]] SEAMOON_PORTABLE std::int64_t items() const {
    return OctetIndex::count(layer.rows, sums.width);
  }
  SEAMOON_PORTABLE void operator()(std::int64_t item) const {
    const auto [row, column] = OctetIndex::of(item, sums.width);
    Octet values = sums.load_octet(row, column);
    SEAMOON_UNROLL
    for (int i = 0; i < Octet::kSize; ++i) {
      float& value = values.at[i];
      if (layer.bias != nullptr) value += layer.bias[column + i];
      if (layer.nonlinearity == Nonlinearity::relu && value < 0) value = 0;
      if (layer.nonlinearity == Nonlinearity::gelu)
        value *= 0.5F + 0.5F * erff(0.70710678F * value);
    }
    layer.y.store_octet(row, column, values);
  }
};

}  // namespace

void LinearLayers::run(const Linear& kernel) {
  const RelaxedCapture relaxed;
  if (!multiply_) multiply_ = cublas_row_product(memory_, stream_);
  const Matrix sums = kernel.gpu_words() > 0 ? Matrix{reinterpret_cast<std::byte*>(kernel.scratch),
                                                      DType::f32, kernel.y.width}
                                             : kernel.y;
  multiply_(kernel.rows, kernel.x, kernel.weight, sums, kernel.accumulate);
  if (kernel.bias != nullptr || kernel.nonlinearity != Nonlinearity::none)
    launch(FinishLinear{kernel, sums}, stream_);
}

}  // namespace seamoon::kernels::cuda::SEAMOON_TARGET

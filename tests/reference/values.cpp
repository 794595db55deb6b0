#include "tests/reference/values.h"

#include <cmath>
#include <limits>
#include <numeric>

namespace seamoon::reference {
namespace {

double squared_norm(const std::vector<double>& values) {
  return std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
}

}  // namespace

Tensor exact(const Tensor& tensor) { return tensor.to_host().to(DType::f64).clone(); }

std::vector<double> values_of(const Tensor& tensor) {
  const Tensor copy = tensor.to_host().to(DType::f64);
  return {copy.data<double>(), copy.data<double>() + copy.size()};
}

Batch batch_of(const std::vector<int>& lengths, int gap) {
  Batch batch(gap);
  int table_row = 0;
  for (const int length : lengths) {
    batch.add(length, table_row, static_cast<int>(batch.sequences.size()));
    table_row += length;
  }
  return batch;
}

std::vector<int> sequence_of_rows(const Batch& batch) {
  std::vector<int> owners(batch.rows(), -1);
  for (int index = 0; const kernels::Sequence& sequence : batch.sequences) {
    std::fill_n(owners.begin() + sequence.first_row, sequence.length, index++);
  }
  return owners;
}

Tensor random_values(const Shape& shape, Random& random, DType dtype, float scale) {
  const Tensor values = Tensor::empty(shape, DType::f32);
  for (float& value : values.values<float>()) value = random.uniform(-scale, scale);
  return values.to(dtype).to(DType::f32);
}

Tensor random_packed(const Batch& batch, int channels, Random& random, DType dtype) {
  const int width = kernels::padded(channels);
  const Tensor values = Tensor::zeros({batch.rows(), width}, DType::f32);
  for (const kernels::Sequence& sequence : batch.sequences) {
    for (std::int64_t row = sequence.first_row; row < sequence.first_row + sequence.length; ++row) {
      std::generate_n(values.data<float>() + row * width, channels,
                      [&] { return random.uniform(-1, 1); });
    }
  }
  return values.to(dtype);
}

Worst worst_element(const Tensor& got, const Tensor& want) {
  const std::vector<double> a = values_of(got), b = values_of(want);
  require(a.size() == b.size(), "cannot compare {} values with {}", a.size(), b.size());
  const double typical = std::sqrt(squared_norm(b) / static_cast<double>(b.size()));
  Worst worst;
  for (std::int64_t i = 0; i < std::ssize(b); ++i) {
    double error = a[i] == b[i] ? 0 : std::abs(a[i] - b[i]) / (std::abs(b[i]) + typical);
    if (std::isnan(error)) error = std::numeric_limits<double>::infinity();
    if (error > worst.error) worst = {error, i, a[i], b[i]};
  }
  return worst;
}

double relative_error(const Tensor& got, const Tensor& want) {
  std::vector<double> difference = values_of(got);
  const std::vector<double> b = values_of(want);
  require(difference.size() == b.size(), "cannot compare {} values with {}", difference.size(),
          b.size());
  for (std::size_t i = 0; i < b.size(); ++i) difference[i] -= b[i];
  return std::sqrt(squared_norm(difference) / squared_norm(b));
}

}  // namespace seamoon::reference

#include "tests/support/samples.h"

#include <random>

#include "engine/io/stored.h"

namespace seamoon::testing {
namespace {

using ::testing::AssertionFailure;
using ::testing::AssertionResult;
using ::testing::AssertionSuccess;

TensorFile fields_of(const Sample& sample) {
  TensorFile file = sample.extras;
  file.metadata.insert({{".name", sample.name}, {".sequence", sample.sequence}});
  file.tensors.insert({{".embedding", sample.embedding},
                       {".coverage", sample.coverage},
                       {".eigenvalues", sample.eigenvalues},
                       {".eigenvectors", sample.eigenvectors},
                       {".reference", sample.reference}});
  return file;
}

}  // namespace

Tensor normal_tensor(const Shape& shape, std::uint64_t seed) {
  std::mt19937_64 engine(seed);
  std::normal_distribution<double> normal;
  Tensor tensor = Tensor::empty(shape, DType::f64);
  for (double& value : tensor.values<double>()) value = normal(engine);
  return tensor;
}

Sample made_up_sample(const std::string& name, int length, int width, std::uint64_t seed) {
  Sample sample{.name = name,
                .sequence = std::string(length, 'A'),
                .embedding = normal_tensor({length + 2, width}, 8 * seed).to(DType::f32),
                .coverage = normal_tensor({length}, 8 * seed + 1),
                .eigenvalues = Tensor::from<double>({0.8, 0.4, 0.3, 0.2, 0.1}, {5}),
                .eigenvectors = normal_tensor({3 * length, 5}, 8 * seed + 2),
                .reference = normal_tensor({3 * length}, 8 * seed + 3)};
  for (double& weight : sample.coverage.values<double>()) weight = 1 / (1 + weight * weight);
  return sample;
}

AssertionResult identical(const Tensor& got, const Tensor& want) {
  if (got.defined() != want.defined()) return AssertionFailure() << "only one is defined";
  if (got.dtype() != want.dtype() || got.shape() != want.shape()) {
    return AssertionFailure() << fmt::format("{} {} is not {} {}", name_of(got.dtype()),
                                             to_string(got.shape()), name_of(want.dtype()),
                                             to_string(want.shape()));
  }
  if (bytes_of(got) != bytes_of(want)) return AssertionFailure() << "the values differ";
  return AssertionSuccess();
}

AssertionResult identical(const TensorFile& got, const TensorFile& want) {
  if (got.metadata != want.metadata) {
    return AssertionFailure() << "the metadata are " << ::testing::PrintToString(got.metadata);
  }
  if (got.tensors.size() != want.tensors.size()) {
    return AssertionFailure() << got.tensors.size() << " tensors, not " << want.tensors.size();
  }
  for (const auto& [name, tensor] : want.tensors) {
    if (!got.tensors.contains(name)) return AssertionFailure() << name << " is missing";
    if (auto same = identical(got.tensors.at(name), tensor); !same) return same << " in " << name;
  }
  return AssertionSuccess();
}

AssertionResult identical(const Sample& got, const Sample& want) {
  return identical(fields_of(got), fields_of(want));
}

}  // namespace seamoon::testing

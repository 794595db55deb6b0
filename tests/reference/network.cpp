#include "tests/reference/network.h"

#include <cmath>

#include "tests/reference/conv1d.h"
#include "tests/reference/fields.h"
#include "tests/reference/values.h"

namespace seamoon::reference {
namespace {

Filter filter_of(const TensorMap& weights, const std::string& name) {
  const Tensor& stored = weights.at(name + ".weight");
  const int out = stored.extent(0), in = stored.extent(1), taps = stored.extent(2);
  const std::vector<double> values = values_of(stored);
  std::vector<double> turned(values.size());
  for (int n = 0; n < out * in * taps; ++n)
    turned[(n / (in * taps) * taps + n % taps) * in + n / taps % in] = values[n];
  return {Tensor::from(turned, {out, taps, in}), weights.at(name + ".bias")};
}

void normalise_channels(const Tensor& x, const TensorMap& weights, std::size_t layer) {
  const auto part = [&](const char* name) {
    return values_of(weights.at(fmt::format("bn_layers.{}.{}", layer, name)));
  };
  const auto weight = part("weight"), bias = part("bias"), mean = part("running_mean"),
             variance = part("running_var");
  for (int row = 0; row < x.extent(0); ++row) {
    auto* values = x.slice(row, 1).data<double>();
    for (std::size_t c = 0; c < weight.size(); ++c) {
      values[c] = (values[c] - mean[c]) / std::sqrt(variance[c] + 1e-5) * weight[c] + bias[c];
    }
  }
}

}  // namespace

Tensor predict(const ModelConfig& config, const TensorMap& weights, const Tensor& embedding) {
  const Batch batch = batch_of({embedding.extent(0)}, 0);
  Tensor x = embedding;
  for (std::size_t layer = 0; layer < config.widths.size(); ++layer) {
    x = reference::conv1d(x, batch, filter_of(weights, fmt::format("conv_layers.{}", layer)));
    if (layer + 1 == config.widths.size()) break;
    if (config.batch_norm) normalise_channels(x, weights, layer);
    x = through_activation(x, x, batch, {0.01F});
  }
  FieldSet motions;
  for (int k = 0; k < config.motions; ++k) {
    const Tensor head =
        reference::conv1d(x, batch, filter_of(weights, fmt::format("mode_output_layers.{}", k)));
    motions.push_back(fields_of(head, batch.sequences[0], 1, 1)[0]);
  }
  if (config.orthogonalise) motions = orthogonalised(motions);
  std::vector<double> values;
  for (Eigen::Matrix3Xd& motion : motions) {
    motion.colwise() -= motion.rowwise().mean().eval();
    motion *= std::sqrt(motion.cols()) / motion.norm();
    values.insert(values.end(), motion.data(), motion.data() + motion.size());
  }
  return Tensor::from(values, {config.motions, embedding.extent(0) - 2, 3});
}

}  // namespace seamoon::reference

#include "seamoon/model/network.h"

#include <algorithm>

#include "engine/ops/compose.h"
#include "seamoon/data/sample.h"

namespace seamoon {
namespace {

constexpr float kLeakySlope = 0.01F;

}  // namespace

Network::Network(const ModelConfig& config, const Device& device)
    : config_(config),
      heads_(config.widths.at(config.widths.size() - 1), 3 * config.motions, 1, device) {
  const std::size_t depth = config.widths.size();
  for (std::size_t n = 0; n < depth; ++n) {
    const int in = n == 0 ? config.embedding_width : config.widths[n - 1];
    add_module(fmt::format("conv_layers.{}", n),
               layers_.emplace_back(in, config.widths[n], config.filter_sizes.at(n), device));
  }
  add_parameters(heads_);
  for (int k = 0; k < config.motions; ++k) {
    add_state(fmt::format("mode_output_layers.{}.weight", k), heads_.filter.weight.slice(3 * k, 3));
    add_state(fmt::format("mode_output_layers.{}.bias", k), heads_.filter.bias.slice(3 * k, 3));
  }
  for (std::size_t n = 0; config.batch_norm && n <= depth; ++n) {
    const BatchNorm norm(n < depth ? config.widths[n] : 3, device);
    // The published network also stores a norm for the last layer and the heads, and uses neither.
    if (n + 1 < depth) add_parameters(norms_.emplace_back(norm));
    add_state(fmt::format("bn_layers.{}", n), norm);
  }
}

void Network::initialise(std::uint64_t key) const {
  Random random(key);
  for (const Conv1d& layer : layers_) layer.initialise(random);
  heads_.initialise(random);
}

void Network::load(TensorMap state_dict) const {
  // With a fixed momentum, PyTorch's count of batches has no effect.
  std::erase_if(state_dict,
                [](const auto& entry) { return entry.first.ends_with(".num_batches_tracked"); });
  about("the weights do not fit the configuration", [&] { load_state_dict(state_dict); });
}

void Network::freeze() {
  if (std::exchange(frozen_, true)) return;
  layers_.back().filter = compose(layers_.back().filter, heads_.filter);
  for (Conv1d& layer : layers_) layer.filter = layer.filter.frozen();
  heads_.filter.weight.device().synchronize();
}

Tensor Network::forward(const Table& embeddings, const Rows& rows, const Mode& mode) const {
  Tensor x;
  const auto convolve = [&](const Filter& filter, const Activation& activation) {
    return x.defined() ? conv1d(x, rows, filter, activation)
                       : conv1d(embeddings, rows, filter, activation);
  };
  for (std::uint32_t n = 0; n + 1 < layers_.size(); ++n) {
    const Activation activation{kLeakySlope, mode.dropout, derive_key(mode.key, n)};
    if (config_.batch_norm) {
      x = batch_norm(convolve(layers_[n].filter, {}), rows, norms_[n].weights, mode.training);
      x = activate(x, rows, activation);
    } else {
      x = convolve(layers_[n].filter, activation);
    }
  }
  // Nothing lies between the last layer and the heads, so they are one narrow convolution.
  x = convolve(frozen_ ? layers_.back().filter : compose(layers_.back().filter, heads_.filter), {});
  return config_.orthogonalise ? orthogonalise(x, rows, fields()) : x;
}

Fields Network::fields() const { return {config_.motions, kSpecialRows}; }

int Network::gap() const { return std::ranges::max(config_.filter_sizes) / 2; }

}  // namespace seamoon

#pragma once

#include <optional>

#include "engine/io/file.h"
#include "engine/io/tensor_file.h"
#include "seamoon/config.h"

namespace seamoon {

// The epoch of a training run that weights come from.
struct Origin {
  int epoch;
  double validation_loss;
};

// A trained network, with the published key names and PyTorch's layouts.
struct Weights {
  TensorMap state;
  std::optional<Config> config{};  // the published files have none
  Tensor special_rows{};           // fp32 [2, width]: see data/special_rows.h; likewise
  std::optional<Origin> origin{};  // likewise
};

// The model that `config_file` describes, or without one the weights' own. They must agree.
std::optional<ModelConfig> model_config(const Weights& weights, const Path& config_file);

// Moves the configuration, if there is one, out of a file's metadata.
std::optional<Config> take_config(Metadata& metadata);

// `.pt` or `.safetensors`. Reading refuses NaN and infinity.
Weights read_weights(const Path& path);
void write_weights(const Path& path, const Weights& weights);

}  // namespace seamoon

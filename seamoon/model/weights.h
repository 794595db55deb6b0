#pragma once

#include <optional>

#include "engine/io/file.h"
#include "engine/io/tensor_file.h"
#include "seamoon/config.h"

namespace seamoon {

// A trained network, with the published key names and PyTorch's layouts.
struct Weights {
  TensorMap state;
  std::optional<Config> config{};  // the published files have none
};

// The configuration in a file's metadata, if there is one.
std::optional<Config> stored_config(const TensorFile& file);

// `.pt` or `.safetensors`. Reading refuses NaN and infinity.
Weights read_weights(const Path& path);
void write_weights(const Path& path, const Weights& weights);

}  // namespace seamoon

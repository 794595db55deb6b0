#pragma once

#include <optional>

#include "engine/io/file.h"
#include "engine/tensor.h"
#include "seamoon/config.h"

namespace seamoon {

// A trained network, with the published key names and PyTorch's layouts.
struct Weights {
  TensorMap state;
  std::optional<Config> config{};  // the published files have none
};

// `.pt` or `.safetensors`.
Weights read_weights(const Path& path);
void write_weights(const Path& path, const Weights& weights);

}  // namespace seamoon

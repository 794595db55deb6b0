#pragma once

#include <map>
#include <string>

#include "engine/tensor.h"

namespace seamoon {

// Named host tensors with text notes: the content of a safetensors file or a state dict.
struct TensorFile {
  TensorMap tensors;
  std::map<std::string, std::string> metadata{};
};

}  // namespace seamoon

#pragma once

#include "engine/io/file.h"
#include "engine/tensor.h"

namespace seamoon::language {

// The tensors of a Hugging Face folder, as views of its mapped files: model.safetensors or
// pytorch_model.bin, whole or in shards. Shards that hold only a decoder need not be there.
TensorMap map_checkpoint(const Path& folder);

}  // namespace seamoon::language

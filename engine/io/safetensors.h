#pragma once

#include "engine/io/file.h"
#include "engine/io/tensor_file.h"

namespace seamoon {

// The tensors are views of the mapped file.
TensorFile read_safetensors(const Path& path);

void write_safetensors(const Path& path, const TensorFile& file, Durable durable = Durable::no);

}  // namespace seamoon

// PyTorch's `.pt` files: a zip archive of one pickle and the tensors' raw storages.
#pragma once

#include <string>
#include <vector>

#include "engine/io/tensor_file.h"

namespace seamoon {

// Tensors and NumPy arrays become tensors, and texts and numbers become metadata. What is nested
// gets a dotted name: {"a": [x, y]} has "a.0" and "a.1". Row-major tensors are views of the mapped
// file. Nothing in the file is executed.
TensorFile read_torch(const Path& path);

// The dict entry `key: [(texts..., array)]`, whose array is NumPy's.
struct TorchRecord {
  std::string key;
  std::vector<std::string> texts;
  Tensor array;
};

// Writes a state dict. The metadata go into its `_metadata` attribute, and so add no keys.
// Without records, PyTorch loads it with `weights_only=True`.
void write_torch(const Path& path, const TensorFile& file,
                 const std::vector<TorchRecord>& records = {}, Durable durable = Durable::no);

}  // namespace seamoon

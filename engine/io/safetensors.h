// The safetensors format: the header's size in 8 bytes, the header in JSON, then the values.
#pragma once

#include <span>
#include <string>

#include "engine/io/file.h"
#include "engine/io/tensor_file.h"

namespace seamoon {

// The tensors are views of the mapped file.
TensorFile read_safetensors(const Path& path);

void write_safetensors(const Path& path, const TensorFile& file, Durable durable = Durable::no);

// For writing a file too large to hold: the tensors' values follow the header in this order.
struct TensorEntry {
  std::string name;
  Shape shape;
  DType dtype = DType::f32;
};

std::string safetensors_header(std::span<const TensorEntry> entries, const Metadata& metadata = {});

// An Error unless a tensor in such a file can have this name.
void check_tensor_name(const std::string& name);

}  // namespace seamoon

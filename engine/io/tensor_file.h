#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "engine/io/file.h"
#include "engine/tensor.h"

namespace seamoon {

using Metadata = std::map<std::string, std::string>;

// Named host tensors with text notes: the content of a safetensors file or a state dict.
struct TensorFile {
  TensorMap tensors;
  Metadata metadata{};
};

enum class TensorFormat : std::uint8_t { safetensors, torch };

// By the extension: `.safetensors`, or `.pt`, `.pth` or `.model`.
std::optional<TensorFormat> find_tensor_format(const Path& path);
// The same, and an Error for any other extension.
TensorFormat tensor_format(const Path& path);

TensorFile read_tensor_file(const Path& path);
void write_tensor_file(const Path& path, const TensorFile& file, Durable durable = Durable::no);

}  // namespace seamoon

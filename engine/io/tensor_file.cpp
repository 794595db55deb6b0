#include "engine/io/tensor_file.h"

#include "engine/io/safetensors.h"
#include "engine/io/text.h"
#include "engine/io/torch.h"

namespace seamoon {

std::optional<TensorFormat> find_tensor_format(const Path& path) {
  const std::string extension = lower_case(path.extension().string());
  if (extension == ".safetensors") return TensorFormat::safetensors;
  if (extension == ".pt" || extension == ".pth" || extension == ".model") {
    return TensorFormat::torch;
  }
  return std::nullopt;
}

TensorFormat tensor_format(const Path& path) {
  const std::optional<TensorFormat> format = find_tensor_format(path);
  if (!format) fail("{}: expected a file whose name ends in .safetensors or .pt", path.string());
  return *format;
}

TensorFile read_tensor_file(const Path& path) {
  return tensor_format(path) == TensorFormat::torch ? read_torch(path) : read_safetensors(path);
}

void write_tensor_file(const Path& path, const TensorFile& file, Durable durable) {
  if (tensor_format(path) == TensorFormat::torch) {
    write_torch(path, file, {}, durable);
  } else {
    write_safetensors(path, file, durable);
  }
}

}  // namespace seamoon

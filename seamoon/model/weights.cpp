#include "seamoon/model/weights.h"

#include "engine/io/text.h"
#include "seamoon/data/sample.h"

namespace seamoon {
namespace {

constexpr const char* kConfigKey = "config";

}  // namespace

std::optional<Config> take_config(Metadata& metadata) {
  const auto json = metadata.extract(kConfigKey);
  if (json.empty()) return std::nullopt;
  return about("its configuration", [&] { return parse_config(json.mapped()); });
}

Weights read_weights(const Path& path) {
  TensorFile file = read_tensor_file(path);
  return about(path.string(), [&] {
    require(!is_sample(file), "this is a sample, not a network's weights");
    require(!file.tensors.empty(), "it holds no tensors");
    for (const auto& [name, tensor] : file.tensors) {
      if (const auto at = find_non_finite(tensor)) {
        fail("'{}' has NaN or infinity at element {}", excerpt(name), *at);
      }
    }
    return Weights{file.tensors, take_config(file.metadata)};
  });
}

void write_weights(const Path& path, const Weights& weights) {
  TensorFile file{weights.state};
  if (weights.config) file.metadata[kConfigKey] = to_json(*weights.config);
  write_tensor_file(path, file, Durable::yes);
}

}  // namespace seamoon

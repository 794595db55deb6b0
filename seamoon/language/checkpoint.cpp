#include "seamoon/language/checkpoint.h"

#include "engine/io/safetensors.h"
#include "engine/io/torch.h"
#include "seamoon/language/shards.h"

namespace seamoon::language {
namespace {

TensorMap map_files(const Path& folder) {
  for (const auto& [name, read] : {std::pair{"model.safetensors", &read_safetensors},
                                   std::pair{"pytorch_model.bin", &read_torch}}) {
    std::error_code unreadable;
    if (exists(folder / name, unreadable)) return read(folder / name).tensors;
    const Path index = folder / fmt::format("{}.index.json", name);
    if (!exists(index, unreadable)) continue;
    TensorMap tensors;
    for (const std::string& shard : encoder_shards(index))
      tensors.merge(read(folder / shard).tensors);
    return tensors;
  }
  fail("{}: there is no model.safetensors or pytorch_model.bin, whole or in shards",
       folder.string());
}

}  // namespace

TensorMap map_checkpoint(const Path& folder) {
  TensorMap tensors;
  for (const auto& [name, tensor] : map_files(folder)) {
    // Some versions of `transformers` save a layer norm's parameters under their old names.
    const std::string layer = name.substr(0, name.rfind('.'));
    const bool is_scale = name.ends_with(".gamma"), is_shift = name.ends_with(".beta");
    tensors[is_scale || is_shift ? layer + (is_scale ? ".weight" : ".bias") : name] = tensor;
  }
  return tensors;
}

}  // namespace seamoon::language

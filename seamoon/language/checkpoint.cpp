#include "seamoon/language/checkpoint.h"

#include <nlohmann/json.hpp>
#include <set>

#include "engine/io/safetensors.h"
#include "engine/io/text.h"
#include "engine/io/torch.h"

namespace seamoon::language {
namespace {

std::set<std::string> encoder_shards(const Path& index) {
  std::set<std::string> shards;
  try {
    const nlohmann::json places = nlohmann::json::parse(read_text(index)).at("weight_map");
    for (const auto& [key, shard] : places.get<std::map<std::string, std::string>>()) {
      require(Path(shard).filename() == shard, "{}: the shard '{}' is not in this folder",
              index.string(), excerpt(shard));
      if (!key.starts_with("decoder.") && !key.starts_with("lm_head.")) shards.insert(shard);
    }
  } catch (const nlohmann::json::exception& error) {
    fail("{}: not an index of shards: {}", index.string(), error.what());
  }
  return shards;
}

}  // namespace

TensorMap map_checkpoint(const Path& folder) {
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

}  // namespace seamoon::language

#include "seamoon/language/shards.h"

#include <map>
#include <nlohmann/json.hpp>

#include "engine/io/text.h"
#include "kernels/error.h"

namespace seamoon::language {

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

}  // namespace seamoon::language

#include "engine/tuning.h"

#include <nlohmann/json.hpp>

#include "engine/digest.h"
#include "kernels/error.h"

namespace seamoon {
namespace {

using Json = nlohmann::ordered_json;
using kernels::cuda::Tuning;

template <class Value, std::size_t kCount>
Value named(const Json& entry, const char* key, const std::array<Value, kCount>& values) {
  const std::string name = entry.at(key);
  for (const Value value : values) {
    if (name_of(value) == name) return value;
  }
  fail("there is no {} '{}'", key, name);
}

Tuning parse(const std::string& text) try {
  const Json table = Json::parse(text);
  Tuning tuning{.card = table.at("card")};
  require(!tuning.card.empty(), "the table names no card");
  for (const Json& entry : table.at("entries")) {
    tuning.entries.push_back({named(entry, "kernel", kernels::cuda::kPasses),
                              named(entry, "precision", std::array{DType::f32, DType::bf16}),
                              entry.at("in"), entry.at("out"), entry.at("taps"),
                              entry.at("min_rows"), entry.at("max_rows"), entry.at("candidate")});
  }
  return tuning;
} catch (const Json::exception& error) {
  fail("not a tuning table: {}", error.what());
}

}  // namespace

Tuning read_tuning(const Path& path) {
  const std::string text = read_text(path);
  Tuning tuning = about(path.string(), [&] { return parse(text); });
  tuning.name = fmt::format("{} [{:08x}]", path.filename().string(), digest(text));
  return tuning;
}

void write_tuning(const Path& path, const Tuning& tuning) {
  Json entries = Json::array();
  for (const Tuning::Entry& entry : tuning.entries) {
    entries.push_back({{"kernel", name_of(entry.pass)},
                       {"precision", name_of(entry.dtype)},
                       {"in", entry.in},
                       {"out", entry.out},
                       {"taps", entry.taps},
                       {"min_rows", entry.min_rows},
                       {"max_rows", entry.max_rows},
                       {"candidate", entry.candidate}});
  }
  write_file(path, Json{{"card", tuning.card}, {"entries", entries}}.dump(2) + "\n");
}

}  // namespace seamoon

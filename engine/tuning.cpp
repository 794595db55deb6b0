#include "engine/tuning.h"

#include "engine/digest.h"
#include "engine/io/json.h"
#include "kernels/error.h"

namespace seamoon {
namespace {

using Json = nlohmann::ordered_json;
using kernels::cuda::Tuning;

std::string text_in(const Json& parent, const char* key) {
  require(parent.contains(key) && parent[key].is_string(), "'{}' must be text in quotes", key);
  return parent[key];
}

int number_in(const Json& parent, const char* key) {
  require(parent.contains(key) && parent[key].is_number_integer(), "'{}' must be a whole number",
          key);
  return parent[key];
}

template <class Value, std::size_t kCount>
Value named(const Json& entry, const char* key, const std::array<Value, kCount>& values) {
  const std::string name = text_in(entry, key);
  for (const Value value : values) {
    if (name_of(value) == name) return value;
  }
  fail("there is no {} '{}'", key, name);
}

Tuning::Entry entry_of(const Json& entry) {
  return {named(entry, "kernel", kernels::cuda::kPasses),
          named(entry, "precision", std::array{DType::f32, DType::bf16}),
          number_in(entry, "in"),
          number_in(entry, "out"),
          number_in(entry, "taps"),
          number_in(entry, "min_rows"),
          number_in(entry, "max_rows"),
          text_in(entry, "candidate")};
}

Tuning parse(const std::string& text) {
  const Json table = parse_json(text);
  require(table.contains("entries") && table["entries"].is_array(),
          "not a tuning table: it has no list 'entries'");
  Tuning tuning{.card = text_in(table, "card")};
  require(!tuning.card.empty(), "the table names no card");
  for (const Json& entry : table["entries"]) {
    const std::string place = fmt::format("entry {}", tuning.entries.size() + 1);
    tuning.entries.push_back(about(place, [&] { return entry_of(entry); }));
  }
  return tuning;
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

#include "seamoon/train/sweep_file.h"

#include <cctype>
#include <map>
#include <set>

#include "engine/io/json.h"
#include "engine/io/text.h"
#include "kernels/error.h"

namespace seamoon {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t kMostRuns = 10000, kLongestName = 200;
constexpr const char* kSeedKey = "Misc.seed";

// Changes to a configuration, and what they add to its name.
struct Point {
  std::string name;
  std::vector<std::string> overrides;
};

// Fit for a folder's name, and for a shell.
std::string plain(std::string_view text) {
  std::string name;
  for (const unsigned char letter : text) {
    if (letter == '"' || letter == '[' || letter == ']') continue;
    const bool kept = std::isalnum(letter) != 0 || letter >= 0x80 || letter == '_' ||
                      (letter == '.' && !name.empty());
    name += kept ? static_cast<char>(letter) : name.empty() ? '_' : '-';
  }
  return name;
}

Json list_in(const Json& parent, const std::string& key) {
  const Json list = parent.value(key, Json::array());
  require(list.is_array() && !list.empty(), "'{}' must be a list in brackets, and not empty",
          excerpt(key));
  return list;
}

Json object_in(const Json& root, const char* key) {
  const Json object = root.value(key, Json::object());
  require(object.is_object(), "'{}' must hold entries \"Section.key\": ..., in braces", key);
  return object;
}

std::string without_section(const std::string& key) { return key.substr(key.find('.') + 1); }

// Each of the points with each of a key's values.
std::vector<Point> crossed(const std::vector<Point>& points, const std::string& key,
                           const Json& values) {
  require(points.size() * values.size() <= kMostRuns, "a sweep has at most {} runs", kMostRuns);
  std::vector<Point> all;
  for (const Point& point : points) {
    require(std::ranges::none_of(point.overrides,
                                 [&](std::string_view given) {
                                   return trimmed(given.substr(0, given.find('='))) == key;
                                 }),
            "{} is both set and swept", excerpt(key));
    for (const Json& value : values) {
      Point& next = all.emplace_back(point);
      const std::string text = value.dump();
      next.overrides.push_back(fmt::format("{}={}", key, text));
      if (key == kSeedKey) continue;
      next.name += fmt::format(",{}={}", plain(without_section(key)), plain("v" + text).substr(1));
    }
  }
  return all;
}

std::vector<Point> points_of(const Json& root, const std::vector<std::string>& overrides) {
  const Json fixed = object_in(root, "set"), grid = object_in(root, "grid");
  std::vector<Point> points(1);
  std::vector<std::string>& shared = points.front().overrides;
  for (const auto& [key, value] : fixed.items()) {
    shared.push_back(fmt::format("{}={}", key, value.dump()));
  }
  shared.insert(shared.end(), overrides.begin(), overrides.end());
  // In a fixed order, so that a file whose keys an editor has sorted still resumes its runs.
  std::multimap<std::string, std::string> axes;
  for (const auto& axis : grid.items()) axes.emplace(without_section(axis.key()), axis.key());
  for (const auto& [name, key] : axes) points = crossed(points, key, list_in(grid, key));
  return root.contains("seeds") ? crossed(points, kSeedKey, list_in(root, "seeds")) : points;
}

std::vector<SweepRun> runs_of(const Json& root, const Path& base,
                              const std::vector<std::string>& overrides) {
  require(root.is_object(), "expected a JSON object");
  for (const auto& entry : root.items()) {
    require(std::set<std::string>{"configurations", "set", "grid", "seeds"}.contains(entry.key()),
            "unknown key '{}'; a sweep has configurations, set, grid and seeds",
            excerpt(entry.key()));
  }
  const Json files = list_in(root, "configurations");
  const std::vector<Point> points = points_of(root, overrides);
  require(files.size() * points.size() <= kMostRuns, "a sweep has at most {} runs", kMostRuns);

  std::vector<SweepRun> runs;
  std::set<std::string> folders;  // in lower case, as some file systems compare them
  for (const Json& name : files) {
    require(name.is_string(), "'configurations' must hold the names of files, in quotes");
    const Path file = base / name.get<std::string>();
    const std::string text = read_text(file);
    for (const Point& point : points) {
      const SweepRun run{plain(file.stem().string()) + point.name,
                         about(file.string(), [&] { return parse_config(text, point.overrides); })};
      require(run.variant.size() <= kLongestName, "the name '{}' has over {} letters",
              excerpt(run.variant), kLongestName);
      require(folders.insert(lower_case(run.folder().string())).second, "two runs would both be {}",
              run.folder().string());
      runs.push_back(run);
    }
  }
  return runs;
}

}  // namespace

std::vector<SweepRun> read_sweep(const Path& path, const std::vector<std::string>& overrides) {
  const std::string text = read_text(path);
  return about(path.string(),
               [&] { return runs_of(parse_json(text), path.parent_path(), overrides); });
}

}  // namespace seamoon

#include "seamoon/report/sources.h"

#include <algorithm>
#include <set>

#include "kernels/error.h"
#include "seamoon/train/run_files.h"

namespace seamoon::report {
namespace {

constexpr const char* kPairs = "pairs.csv";

bool is_there(const std::string& path) {
  std::error_code too_long;
  return std::filesystem::exists(path, too_long);
}

// The last `depth` parts of the path, without a file name that says nothing.
std::string label_for(const Path& file, int depth) {
  Path rest = absolute(file).lexically_normal();
  const bool is_ours = rest.filename() == kPairs || rest.filename() == kHistoryFile;
  rest = is_ours ? rest.parent_path() : rest.replace_extension();
  const auto parts = std::distance(rest.begin(), rest.end());
  Path label;
  for (auto part = std::prev(rest.end(), std::min<std::ptrdiff_t>(depth, parts));
       part != rest.end(); ++part) {
    label /= *part;
  }
  return label;
}

// Those without a label get as much of their paths as tells them apart.
void complete_labels(std::vector<Source>& sources) {
  constexpr int kDeepest = 8;
  const auto are_distinct = [&](int depth) {
    std::set<std::string> labels;
    return std::ranges::all_of(sources, [&](const Source& source) {
      return !source.label.empty() || labels.insert(label_for(source.path, depth)).second;
    });
  };
  int depth = 1;
  while (depth < kDeepest && !are_distinct(depth)) ++depth;
  for (auto& [label, path] : sources) {
    if (label.empty()) label = label_for(path, depth);
  }
}

// Both a label and a path may hold '=', so the path is the longest ending that exists.
Source source_of(const std::string& argument) {
  std::size_t start = 0;
  while (!is_there(argument.substr(start)) && argument.find('=', start) != std::string::npos) {
    start = argument.find('=', start) + 1;
  }
  const std::string path = argument.substr(start);
  require(!path.empty(), "'{}' has no path", argument);
  return {start > 1 ? argument.substr(0, start - 1) : "", path};
}

void add_results(Request& request, const Source& source) {
  const auto& [label, path] = source;
  if (!is_directory(path)) {
    (path.filename() == kHistoryFile ? request.histories : request.pairs).push_back(source);
    return;
  }
  const bool is_run = exists(path / kHistoryFile);
  if (is_run) request.histories.push_back({label, path / kHistoryFile});
  if (!is_run || exists(path / kPairs)) request.pairs.push_back({label, path / kPairs});
}

}  // namespace

Request request_for(const std::vector<std::string>& results,
                    const std::vector<std::string>& histories) {
  Request request;
  for (const std::string& argument : results) add_results(request, source_of(argument));
  for (const std::string& argument : histories) {
    Source& source = request.histories.emplace_back(source_of(argument));
    if (is_directory(source.path)) source.path /= kHistoryFile;
  }
  complete_labels(request.pairs);
  complete_labels(request.histories);
  return request;
}

}  // namespace seamoon::report

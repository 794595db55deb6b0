#include "seamoon/train/training_data.h"

#include <fmt/ranges.h>

#include <set>

#include "seamoon/data/name_list.h"
#include "seamoon/data/special_rows.h"

namespace seamoon {
namespace {

void require_usable(const Dataset& training, const Dataset& validation) {
  std::vector<std::string> problems = training.problems();
  const std::set<std::string> told(problems.begin(), problems.end());
  for (const std::string& problem : validation.problems()) {
    if (!told.contains(problem)) problems.push_back(problem);
  }
  require(problems.empty(), "{} sample{} cannot be used:\n  {}", problems.size(),
          problems.size() == 1 ? "" : "s", fmt::join(problems, "\n  "));
}

// A configuration often comes from elsewhere, with paths that mean nothing here.
void require_present(const DataConfig& data) {
  std::string missing;
  for (const auto& [key, path] : {std::pair{"training_split_path", data.training_list},
                                  {"validation_split_path", data.validation_list},
                                  {"precomputed_path", data.samples}}) {
    std::error_code unreadable;
    if (!path.empty() && !std::filesystem::exists(path, unreadable) && !unreadable)
      missing += fmt::format("\n  Data.{}={}", key, path);
  }
  require(missing.empty(),
          "no such file or folder, from the working folder:{}\nGive your own paths with --set, or "
          "in the configuration. The manual's reproduce.md says where the paper's data are",
          missing);
}

// The first rank's reading of it, so that the ranks cannot disagree.
std::vector<std::string> read_list(const Path& path, const Ranks& ranks) {
  std::vector<std::string> names;
  ranks.on_first([&] { names = read_name_list(path); });
  return std::move(ranks.gather_lists(names).front());
}

}  // namespace

TrainingData::TrainingData(const Dataset::Options& options, const Device& device,
                           const Loading& loading)
    : folder_{options.config.data.samples, options.config.model.embedding_model} {
  loading.ranks.on_first([&] { require_present(options.config.data); });
  auto training_names = read_list(options.config.data.training_list, loading.ranks);
  auto validation_names = read_list(options.config.data.validation_list, loading.ranks);
  training_ = std::make_unique<Dataset>(std::move(training_names), options, device, loading);
  Dataset::Options rest = options;
  rest.most_bytes = std::max<std::size_t>(training_->room_left(), 1);
  validation_ = std::make_unique<Dataset>(std::move(validation_names), rest, device, loading);
  if (!interrupted()) require_usable(*training_, *validation_);
}

const Tensor& TrainingData::special_rows() {
  if (!special_rows_.defined()) special_rows_ = mean_special_rows(folder_, training_->names());
  return special_rows_;
}

}  // namespace seamoon

#include "seamoon/train/ranking.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <tuple>

#include "engine/io/table.h"
#include "seamoon/train/run_files.h"

namespace seamoon {
namespace {

using Indices = std::vector<std::size_t>;

Standing standing_of(const std::vector<SweepRun>& all, const Indices& runs,
                     const RunErrors& scores) {
  Standing standing{all[runs.front()].variant, static_cast<int>(runs.size())};
  std::vector<double> errors;
  for (const std::size_t run : runs) {
    const std::optional<double> error = scores[run];
    if (!error) continue;
    if (errors.empty() || *error < standing.least) {
      standing.least = *error;
      standing.best = all[run].folder() / kBestWeightsFile;
    }
    errors.push_back(*error);
  }
  standing.finished = static_cast<int>(errors.size());
  standing.mean =
      std::accumulate(errors.begin(), errors.end(), 0.0) / std::max(standing.finished, 1);
  double squares = 0;
  for (const double error : errors) squares += (error - standing.mean) * (error - standing.mean);
  if (standing.finished > 1) standing.deviation = std::sqrt(squares / (standing.finished - 1));
  return standing;
}

}  // namespace

std::vector<Standing> ranking_of(const std::vector<SweepRun>& runs, const RunErrors& errors) {
  std::map<std::string, Indices> variants;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    variants[runs[run].variant].push_back(run);
  }
  std::vector<Standing> ranking;
  ranking.reserve(variants.size());
  for (const auto& [name, seeds] : variants) ranking.push_back(standing_of(runs, seeds, errors));
  std::ranges::sort(ranking, {}, [](const Standing& standing) {
    return std::tuple(standing.finished == 0, standing.mean, std::string_view(standing.variant));
  });
  return ranking;
}

std::string to_csv(const std::vector<Standing>& ranking) {
  std::string text = "rank,variant,runs,finished,mean_error,deviation,least_error,best_weights\n";
  for (int place = 0; const Standing& row : ranking) {
    const auto cell = [&](auto value) { return row.finished > 0 ? fmt::format("{}", value) : ""; };
    text += fmt::format("{},{},{},{},{},{},{},{}\n", cell(++place), csv_text(row.variant), row.runs,
                        row.finished, cell(row.mean), row.deviation ? cell(*row.deviation) : "",
                        cell(row.least), cell(csv_text(row.best.string())));
  }
  return text;
}

}  // namespace seamoon

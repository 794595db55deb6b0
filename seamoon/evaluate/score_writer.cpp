#include <fmt/ranges.h>

#include "engine/io/table.h"
#include "seamoon/data/sharing.h"
#include "seamoon/evaluate/output.h"
#include "seamoon/evaluate/random_predictions.h"
#include "seamoon/evaluate/results.h"
#include "seamoon/evaluate/scores.h"

namespace seamoon {
namespace {

constexpr const char *kPairs = "pairs.csv", *kSummary = "summary.csv";

using Files = std::vector<Ledger::File>;

// What the tables of all proteins say about one.
struct Summary {
  int length = 0;
  std::vector<Match> matches;  // empty until the protein has come
  double rmsip = 0;
  std::vector<double> collectivities;
  std::vector<double> truth_columns;
};

// What `report` needs to know of the true motions: a column of each title for each motion.
constexpr const char* kTruthTitles[] = {"true_collectivity", "true_major_axis", "true_minor_axis"};

std::vector<double> truth_columns(const GroundTruth& truth) {
  const std::size_t motions = truth.motions.size();
  std::vector<double> columns(std::size(kTruthTitles) * motions);
  for (std::size_t l = 0; l < motions; ++l) {
    const Vector3 shares = axis_shares(truth.motions[l], truth.weights);
    columns[l] = collectivity(truth.motions[l]);
    columns[motions + l] = shares.front();
    columns[2 * motions + l] = shares.back();
  }
  return columns;
}

// ",{title}_0,{title}_1,..."
std::string numbered_columns(std::string_view title, std::size_t count) {
  std::string columns;
  for (std::size_t i = 0; i < count; ++i) columns += fmt::format(",{}_{}", title, i);
  return columns;
}

std::string summary_header(std::size_t motions) {
  std::string header = "name,length,best_nsse,rmsip" + numbered_columns("collectivity", motions);
  for (const char* title : kTruthTitles) header += numbered_columns(title, motions);
  return header;
}

NsseTable oriented_table(const std::vector<VectorField>& oriented, const GroundTruth& truth) {
  NsseTable table(oriented.size());
  for (std::size_t row = 0; row < oriented.size(); ++row) {
    for (const VectorField& motion : truth.motions) {
      table[row].push_back(oriented_nsse(oriented[row], motion, truth.weights));
    }
  }
  return table;
}

NsseTable best_of_orientations(const NsseTable& oriented) {
  NsseTable best;
  for (std::size_t row = 0; row < oriented.size(); ++row) {
    if (row % kOrientations == 0) best.push_back(oriented[row]);
    std::ranges::transform(best.back(), oriented[row], best.back().begin(), std::ranges::min);
  }
  return best;
}

// Each thread touches only its own protein's summary, so nothing is locked.
class CsvScoreWriter : public ScoreWriter {
 public:
  CsvScoreWriter(const ResultOptions& options, const std::string& command)
      : options_(options), files_(options, command), summaries_(options.names.size()) {
    for (const char* table : {kPairs, kSummary}) ledger().reserve_table(options.folder / table);
  }

  void add(std::size_t index, const Sample& sample, const Tensor& motions) override {
    check_prediction(sample, motions);
    const std::vector<VectorField> predictions = to_fields(motions);
    const GroundTruth truth = ground_truth(sample, motions.extent(0));

    Files files;
    const NsseTable table = options_.oriented ? oriented_table(predictions, truth)
                                              : score_aligned(index, predictions, truth, files);
    Summary summary{sample.length(), greedy_matches(table), 0, {}, truth_columns(truth)};
    summary.rmsip = options_.oriented ? oriented_rmsip(predictions, truth)
                                      : rmsip(predictions, truth, summary.matches);
    for (const VectorField& motion : predictions)
      summary.collectivities.push_back(collectivity(motion));
    if (options_.torque) {
      const NsseTable oriented =
          score_oriented(index, oriented_motions(sample, predictions), truth, files);
      summary.matches = greedy_matches(best_of_orientations(oriented));
      files.push_back(losses_file(index, oriented));
    } else {
      files.push_back(losses_file(index, table));
    }
    ledger().write(files);
    summaries_.at(index) = std::move(summary);
  }

  void finish() override {
    std::vector<std::string> pairs(summaries_.size()), rows(summaries_.size()), header(1);
    std::size_t motions = 0;
    for (std::size_t i = 0; i < summaries_.size(); ++i) {
      const Summary& summary = summaries_[i];
      if (summary.matches.empty()) continue;
      const std::string name = csv_text(options_.names[i]);
      for (const auto& [prediction, truth, nsse] : summary.matches) {
        pairs[i] += fmt::format("{},{},{},{:.8f}\n", name, prediction + 1, truth + 1, nsse);
      }
      rows[i] = fmt::format("{},{},{:.8f},{:.8f},{:.8f},{:.6f}\n", name, summary.length,
                            summary.matches[0].nsse, summary.rmsip,
                            fmt::join(summary.collectivities, ","),
                            fmt::join(summary.truth_columns, ","));
      motions = summary.collectivities.size();
    }
    if (motions > 0) header[0] = summary_header(motions);
    for (auto* texts : {&pairs, &rows, &header}) pool(*texts, options_.ranks);
    total_elsewhere_ = summed(total(), options_.ranks) - total();
    successes_elsewhere_ = summed(successes(), options_.ranks) - successes();
    if (!options_.ranks.is_first()) return;
    ledger().write(
        Files{{options_.folder / kPairs, fmt::format("prot,pred,gt,err\n{}", fmt::join(pairs, ""))},
              {options_.folder / kSummary,
               fmt::format("{}\n{}", header[0].empty() ? summary_header(0) : header[0],
                           fmt::join(rows, ""))}});
    files_.finish();
  }

  [[nodiscard]] const Ledger& ledger() const final { return files_.ledger(); }

  [[nodiscard]] int total() const override {
    return total_elsewhere_ +
           count([](const Summary& summary) { return !summary.matches.empty(); });
  }

  [[nodiscard]] int successes() const override {
    return successes_elsewhere_ + count([](const Summary& summary) {
             return !summary.matches.empty() && summary.matches[0].nsse < kSuccessNsse;
           });
  }

 private:
  [[nodiscard]] int count(bool (*counts)(const Summary&)) const {
    return static_cast<int>(std::ranges::count_if(summaries_, counts));
  }

  // Also adds the aligned motions to `files`, except in torque mode.
  [[nodiscard]] NsseTable score_aligned(std::size_t index,
                                        const std::vector<VectorField>& predictions,
                                        const GroundTruth& truth, Files& files) const {
    NsseTable table(predictions.size());
    for (std::size_t k = 0; k < predictions.size(); ++k) {
      for (std::size_t l = 0; l < truth.motions.size(); ++l) {
        const Fit fit = aligned_fit(predictions[k], truth.motions[l], truth.weights);
        table[k].push_back(fit.nsse);
        if (options_.torque) continue;
        files.push_back(files_.file_of(index, fmt::format("pred_{}_aligned_on_gt_{}.txt", k, l),
                                       transformed(fit.transform, predictions[k])));
      }
    }
    return table;
  }

  // Also adds the oriented motions to `files`.
  [[nodiscard]] NsseTable score_oriented(std::size_t index,
                                         const std::vector<VectorField>& oriented,
                                         const GroundTruth& truth, Files& files) const {
    for (std::size_t row = 0; row < oriented.size(); ++row) {
      files.push_back(
          files_.file_of(index, fmt::format("pred_{}.txt", oriented_label(row)), oriented[row]));
    }
    return oriented_table(oriented, truth);
  }

  [[nodiscard]] Ledger::File losses_file(std::size_t index, const NsseTable& table) const {
    std::string csv = "mode_name" + numbered_columns("gt", table[0].size()) + '\n';
    for (std::size_t row = 0; row < table.size(); ++row) {
      const std::string label = options_.torque ? oriented_label(row) : std::to_string(row);
      csv += fmt::format("pred_{},{:.8f}\n", label, fmt::join(table[row], ","));
    }
    return {files_.path_of(index, "losses.csv"), csv};
  }

  ResultOptions options_;
  ProteinFiles files_;
  std::vector<Summary> summaries_;
  int total_elsewhere_ = 0, successes_elsewhere_ = 0;  // on other ranks
};

}  // namespace

std::unique_ptr<ScoreWriter> score_writer(const ResultOptions& options,
                                          const std::string& command) {
  return std::make_unique<CsvScoreWriter>(options, command);
}

}  // namespace seamoon

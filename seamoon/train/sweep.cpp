#include "seamoon/train/sweep.h"

#include "engine/digest.h"
#include "engine/io/safetensors.h"
#include "seamoon/model/weights.h"
#include "seamoon/train/folder_lock.h"
#include "seamoon/train/room.h"
#include "seamoon/train/run_files.h"
#include "seamoon/train/train.h"

namespace seamoon {
namespace {

using Indices = std::vector<std::size_t>;

constexpr const char* kRankingFile = "ranking.csv";
// The last file of a finished run: its error, and a digest of the configuration.
constexpr const char* kScoreFile = "score.safetensors";

// The errors of the runs that have finished. Each is known to one rank until they are pooled.
class Scores {
 public:
  explicit Scores(std::size_t runs) : errors_(runs), finished_(runs) {}

  void set(std::size_t run, double error) {
    errors_[run] = error;
    finished_[run] = 1;
  }
  [[nodiscard]] RunErrors pooled(const Ranks& ranks) const {
    Scores all = *this;
    ranks.sum(std::span(all.errors_));
    ranks.sum(std::span(all.finished_));
    RunErrors errors(errors_.size());
    for (std::size_t run = 0; run < errors.size(); ++run) {
      if (all.finished_[run] > 0) errors[run] = all.errors_[run];
    }
    return errors;
  }

 private:
  std::vector<double> errors_, finished_;
};

std::string digest_of(const Config& config) { return std::to_string(digest(to_json(config))); }

// A score that is missing, damaged or for other settings is made again.
std::optional<double> stored_score(const Path& folder, const Config& config) {
  try {
    TensorFile file = read_safetensors(folder / kScoreFile);
    const Tensor error = file.tensors["error"];
    if (file.metadata["configuration"] != digest_of(config) || error.shape() != Shape{1} ||
        !exists(folder / kBestWeightsFile)) {
      return std::nullopt;
    }
    return *error.data<double>();
  } catch (const Error&) {
    return std::nullopt;
  }
}

double score(const TrainingJob& job, const Device& device) {
  Config config = job.options.config;
  config.loss = {};
  const Weights best = read_weights(job.folder / kBestWeightsFile);
  const Network network = starting_network(config, device, &best.state);
  Dataset& data = job.data->validation();
  const auto batches = batches_by_length(data.lengths(), config.training.batch_size);
  Stepper stepper(network, nullptr, data, config, job.options.precision,
                  static_cast<int>(batches.size()));
  const double error = stepper.run(batches, 0).modes / config.model.motions;
  write_safetensors(job.folder / kScoreFile, {{{"error", Tensor::from(std::vector{error}, {1})}},
                                              {{"configuration", digest_of(job.options.config)}}});
  return error;
}

// A step does about the same work for each parameter.
std::int64_t cost_of(const Config& config) {
  const Network network(config.model, Device::host());
  std::int64_t values = 0;
  for (const Tensor& parameter : network.parameters()) values += parameter.size();
  return values * config.training.epochs;
}

// Without all that has no bearing on what the tables hold.
Config data_settings_of(const Config& config) {
  const ModelConfig usual;
  Config settings{{config.data.samples, config.data.training_list, config.data.validation_list},
                  config.model};
  settings.model.widths = usual.widths;
  settings.model.filter_sizes = usual.filter_sizes;
  settings.model.motions = usual.motions;
  settings.model.body = usual.body;
  settings.model.transformer = usual.transformer;
  settings.model.batch_norm = settings.model.orthogonalise = false;
  return settings;
}

// Runs that one loading of the samples serves.
struct Group {
  Config settings;
  Indices runs;
};

std::vector<Group> groups_of(const SweepJob& job, const Indices& runs) {
  std::vector<Group> groups;
  for (const std::size_t run : runs) {
    const Config settings = data_settings_of(job.runs[run].config);
    const auto found = std::ranges::find(groups, settings, &Group::settings);
    (found != groups.end() ? *found : groups.emplace_back(Group{settings, {}})).runs.push_back(run);
  }
  return groups;
}

// One rank's work.
class Worker {
 public:
  Worker(const SweepJob& job, const Device& device, Scores& scores)
      : job_(job), device_(device), scores_(scores), spare_bytes_(spare_bytes(device, job.ranks)) {}

  void run(const Group& group) {
    if (stopping()) return;
    // A stream of its own gives the steps' memory back before the next group's samples come.
    const Device stream = device_.new_stream(device_.info().threads);
    std::shared_ptr<TrainingData> data;
    attempt(job_.runs[group.runs.front()].variant, [&] { data = load(group, stream); });
    if (!data || data->interrupted()) return;
    for (const std::size_t index : group.runs) {
      if (stopping()) return;
      attempt(job_.runs[index].folder().string(), [&] { train_and_score(index, data, stream); });
    }
  }

  [[nodiscard]] const std::vector<std::string>& failures() const { return failures_; }

 private:
  [[nodiscard]] bool stopping() const { return job_.should_stop && job_.should_stop(); }

  void attempt(const std::string& subject, const std::function<void()>& work) {
    try {
      work();
    } catch (const std::exception& error) {
      failures_.push_back(fmt::format("{}: {}", subject, error.what()));
    }
  }

  [[nodiscard]] std::shared_ptr<TrainingData> load(const Group& group, const Device& stream) const {
    if (job_.loading) job_.loading(job_.runs[group.runs.front()]);
    Config most = job_.runs[group.runs.front()].config;
    std::vector<Config> runs;
    for (const std::size_t index : group.runs) {
      const Config& config = runs.emplace_back(job_.runs[index].config);
      most.model.motions = std::max(most.model.motions, config.model.motions);
      most.training.batch_size = std::max(most.training.batch_size, config.training.batch_size);
    }
    return std::make_shared<TrainingData>(Dataset::Options{most, job_.precision, job_.most_bytes},
                                          stream,
                                          Loading{{}, job_.should_stop, spare_bytes_, runs});
  }

  void train_and_score(std::size_t index, const std::shared_ptr<TrainingData>& data,
                       const Device& stream) {
    const SweepRun& run = job_.runs[index];
    const TrainingJob training{.options = {run.config, job_.precision},
                               .folder = job_.folder / run.folder(),
                               .checkpoint_seconds = job_.checkpoint_seconds,
                               .resume = job_.resume,
                               .data = data,
                               .should_stop = job_.should_stop};
    if (train(training, stream).count() < run.config.training.epochs) return;
    const double error = score(training, stream);
    scores_.set(index, error);
    if (job_.run_done) job_.run_done(run, error);
  }

  const SweepJob& job_;
  const Device& device_;
  Scores& scores_;
  std::size_t spare_bytes_;
  std::vector<std::string> failures_;
};

// This rank's part of the runs that have no score.
Indices own_runs(const SweepJob& job, const RunErrors& errors) {
  Indices left, own;
  std::vector<std::int64_t> costs;
  for (std::size_t run = 0; run < job.runs.size(); ++run) {
    if (errors[run]) continue;
    left.push_back(run);
    costs.push_back(cost_of(job.runs[run].config));
  }
  const auto shares = share_out(costs, job.ranks.count());
  for (const std::size_t item : shares[job.ranks.rank()]) own.push_back(left[item]);
  if (job.started) job.started(left.size(), own.size());
  return own;
}

// 0 if there are none. The run itself reports weights that cannot be read.
int epoch_of_weights(const Path& folder) {
  try {
    const std::optional<Origin> origin = read_weights(folder / kBestWeightsFile).origin;
    return origin ? origin->epoch : 0;
  } catch (const Error&) {
    return 0;
  }
}

// A run keeps only its best weights, so it cannot go back to the best of its first epochs.
void require_no_later_weights(const SweepJob& job) {
  for (const SweepRun& run : job.runs) {
    const Path folder = job.folder / run.folder();
    const int kept = epoch_of_weights(folder), epochs = run.config.training.epochs;
    require(kept <= epochs,
            "{} has the weights of epoch {}, which cannot be ranked as a run of {}; raise "
            "nb_epochs, or choose another folder",
            folder.string(), kept, epochs);
  }
}

void find_finished_runs(const SweepJob& job, Scores& scores) {
  bool has_earlier = exists(job.folder / kRankingFile);
  for (std::size_t run = 0; run < job.runs.size(); ++run) {
    const Path folder = job.folder / job.runs[run].folder();
    if (!exists(folder)) continue;
    has_earlier = true;
    if (const auto error = stored_score(folder, job.runs[run].config)) scores.set(run, *error);
  }
  require(job.resume || !has_earlier,
          "{} holds an earlier sweep: continue it with --resume, or choose another folder",
          job.folder.string());
}

}  // namespace

SweepResult sweep(const SweepJob& job, const Device& device) {
  const Ranks& ranks = job.ranks;
  std::optional<FolderLock> lock;
  Scores scores(job.runs.size());
  ranks.on_first([&] {
    lock.emplace(job.folder);
    find_finished_runs(job, scores);
    require_no_later_weights(job);
    remove_unfinished_files(job.folder);
  });
  const RunErrors before = scores.pooled(ranks);
  Indices own;
  ranks.together([&] { own = own_runs(job, before); });
  Worker worker(job, device, scores);
  ranks.together([&] {
    for (const Group& group : groups_of(job, own)) worker.run(group);
  });

  SweepResult result{ranking_of(job.runs, scores.pooled(ranks)), {}};
  for (const Standing& row : result.ranking) result.unfinished += row.runs - row.finished;
  for (const auto& failures : ranks.gather_lists(worker.failures())) {
    result.failures.insert(result.failures.end(), failures.begin(), failures.end());
  }
  ranks.on_first([&] { write_file(job.folder / kRankingFile, to_csv(result.ranking)); });
  return result;
}

}  // namespace seamoon

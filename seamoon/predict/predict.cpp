#include "seamoon/predict/predict.h"

#include <optional>

#include "engine/io/stored.h"
#include "engine/io/text.h"
#include "kernels/cpu/parallel.h"
#include "seamoon/data/fingerprint.h"
#include "seamoon/data/sharing.h"
#include "seamoon/language/embedding_file.h"
#include "seamoon/language/encoder.h"
#include "seamoon/model/check_encoder.h"
#include "seamoon/model/network_stamp.h"
#include "seamoon/model/predictor.h"
#include "seamoon/predict/result_folder.h"
#include "seamoon/proteins/names.h"

namespace seamoon {
namespace {

using language::Encoder;

constexpr const char* kCommand = "predict";

// A text that differs whenever the network or the encoder does.
std::string origin_of(const PredictJob& job) {
  return network_stamp(job.model.path, job.model.config, job.precision) +
         (job.encoder.empty() ? "" : encoder_stamp(job.encoder));
}

class Run {
 public:
  Run(const PredictJob& job, const std::vector<Protein>& proteins, const ResultFolder& folder,
      std::string origin)
      : job_(job),
        proteins_(proteins),
        folder_(folder),
        predictor_(about(job.model.path.string(),
                         [&] {
                           return Predictor(job.model.config, job.model.state, job.device,
                                            job.precision);
                         })),
        origin_(std::move(origin)),
        outcomes_(proteins.size()) {
    const ModelConfig& model = job.model.config;
    if (runs_encoder()) {
      check_encoder(job.encoder, model);
    } else if (model.reads_embeddings()) {
      stored_.emplace(
          job.embeddings, proteins,
          EmbeddingNeeds{model.embedding_model, model.embedding_width, job.model.special_rows});
    }
  }

  struct Outcome {
    bool reused = false, substituted = false;
    std::string failure;
  };

  // For each protein. Those of other ranks are left as they start.
  std::vector<Outcome> run() {
    for (const auto& [first, end] : own_share()) {
      std::vector<Task> batch;
      for (std::size_t index = first; index < end; ++index) {
        if (std::optional<Task> task = task_for(index)) {
          batch.push_back(std::move(*task));
        } else {
          report(proteins_[index].sequence.size(), 0);
        }
      }
      compute(batch);
    }
    return std::move(outcomes_);
  }

 private:
  struct Task {
    std::size_t index;
    std::string origin;
    Tensor embedding{};  // undefined unless it is stored
  };

  [[nodiscard]] bool runs_encoder() const {
    return job_.model.config.reads_embeddings() && !job_.encoder.empty();
  }

  [[nodiscard]] std::vector<Stretch> own_share() const {
    const auto lengths = agreed_lengths(
        names_of(proteins_),
        [&](std::size_t index) { return std::ssize(proteins_[index].sequence); }, job_.ranks);
    const int most_rows =
        runs_encoder() ? Encoder::token_budget(job_.device) : Predictor::most_rows(job_.device);
    std::vector<Stretch> batches =
        own_batches(batches_of(lengths, most_rows, job_.ranks), lengths, job_.ranks);
    if (job_.started) job_.started(residues_in(batches, lengths));
    return batches;
  }

  // Nothing if the protein is done already, or has failed.
  std::optional<Task> task_for(std::size_t index) {
    Task task{index, origin_};
    try {
      if (stored_) {
        const StoredEmbedding embedding = stored_->of(proteins_[index]);
        outcomes_[index].substituted = embedding.substituted;
        task.embedding = embedding.rows;
        task.origin += fingerprint(bytes_of(embedding.rows));
      }
      outcomes_[index].reused = folder_.holds(index, task.origin);
      if (!outcomes_[index].reused) return task;
    } catch (const Error& error) {
      outcomes_[index].failure = error.what();
    }
    return std::nullopt;
  }

  void compute(const std::vector<Task>& batch) {
    if (batch.empty()) return;
    // Loaded only now, so that a run with nothing left to do ends at once.
    if (runs_encoder() && !encoder_) encoder_.emplace(job_.encoder, job_.device, job_.precision);
    std::vector<std::string> sequences;
    std::vector<Tensor> embeddings, motions;
    std::size_t residues = 0;
    for (const Task& task : batch) {
      residues += sequences.emplace_back(proteins_[task.index].sequence).size();
      embeddings.push_back(task.embedding);
    }
    try {
      motions = predictor_.predict(encoder_ ? encoder_->embed(sequences) : embeddings, job_.device,
                                   sequences);
    } catch (const Error& error) {  // a protein too long for the device's memory is a batch alone
      for (const Task& task : batch) record_failure(task, error);
    }
    const auto write = [&](std::int64_t i, int /*thread*/) {
      try {
        require(!find_non_finite(motions[i]), "the prediction overflowed");
        folder_.write(batch[i].index, batch[i].origin, to_fields(motions[i]));
      } catch (const Error& error) {
        record_failure(batch[i], error);
      }
    };
    kernels::cpu::parallel_for(job_.device.info().threads, std::ssize(motions), write);
    report(residues, residues);
  }

  void record_failure(const Task& task, const Error& error) {
    outcomes_[task.index].failure = subject_of(proteins_[task.index]) + ": " + error.what();
  }

  void report(std::size_t residues, std::size_t computed) const {
    if (job_.progress) job_.progress(residues, computed);
  }

  const PredictJob& job_;
  const std::vector<Protein>& proteins_;
  const ResultFolder& folder_;
  Predictor predictor_;
  std::optional<EmbeddingFile> stored_;
  std::optional<Encoder> encoder_;
  std::string origin_;
  std::vector<Outcome> outcomes_;
};

}  // namespace

ProteinRecords read_movable_proteins(const std::vector<Path>& inputs) {
  constexpr std::size_t kShortest = 3;
  ProteinRecords records = read_proteins(inputs);
  std::erase_if(records.proteins, [&](const Protein& protein) {
    if (protein.sequence.size() >= kShortest) return false;
    records.failures.push_back(fmt::format("{}: a motion needs {} residues, and it has {}",
                                           subject_of(protein), kShortest,
                                           protein.sequence.size()));
    return true;
  });
  return records;
}

void require_usable_for_predict(const Path& folder) {
  ResultFolder::require_usable(folder, kCommand);
}

PredictSummary predict(const PredictJob& job, const ProteinRecords& records) {
  const std::string origin = origin_of(job);
  const ResultFolder folder(job.folder, records.proteins, kCommand, origin, job.torque);
  PredictSummary summary{.failures = records.failures};
  std::vector<std::string> failures;
  for (const Run::Outcome& outcome : Run(job, records.proteins, folder, origin).run()) {
    if (!failures.emplace_back(outcome.failure).empty()) continue;
    summary.reused += outcome.reused ? 1 : 0;
    summary.substituted += outcome.substituted ? 1 : 0;
  }
  pool(failures, job.ranks);
  summary.reused = summed(summary.reused, job.ranks);
  summary.substituted = summed(summary.substituted, job.ranks);

  std::vector<std::size_t> done;
  for (std::size_t index = 0; index < failures.size(); ++index) {
    failures[index].empty() ? done.push_back(index) : summary.failures.push_back(failures[index]);
  }
  summary.done = static_cast<int>(done.size());
  if (done.empty()) return summary;  // any earlier run's page stays, as its files do
  job.ranks.on_first([&] {
    folder.finish(done, job.model.config.motions, job.model.path.filename().string() + job.note,
                  summary.failures);
  });
  summary.remark = folder.ledger().close(job.ranks);
  return summary;
}

}  // namespace seamoon

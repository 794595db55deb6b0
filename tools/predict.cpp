#include <memory>

#include "seamoon/predict/backbones.h"
#include "seamoon/predict/models.h"
#include "tools/command.h"
#include "tools/download_progress.h"
#include "tools/failures.h"
#include "tools/folding.h"
#include "tools/progress.h"

namespace seamoon::tools {
namespace {

struct Flags : ModelChoice {
  std::vector<std::string> inputs;
  std::string output;
  bool torque = false, fold = false;
  std::string fold_model, fold_encoder;
};

// All that can fail cheaply does so before anything is downloaded.
PredictJob prepare(const Flags& flags, const Common& common) {
  check_choice(flags);
  if (!flags.fold_encoder.empty()) family_of_encoder(flags.fold_encoder);
  PredictJob job{.folder = flags.output,
                 .torque = flags.torque,
                 .model = {},
                 .device = common.open_device(),
                 .precision = common.precision.value_or(DType::f32),
                 .ranks = common.ranks};
  find_models(flags, download_progress(common.quiet), job);
  return job;
}

// Returns the failures. EMBER3D's encoder is gone from memory before the motions' is loaded.
std::vector<std::string> fold(std::vector<Protein>& proteins, const Flags& flags,
                              PredictJob& motions, const Common& common) {
  const std::vector<Protein> sequences = without_structure(proteins);
  if (sequences.empty()) return {};
  const ember3d::Source source = open_source({.weights = flags.fold_model,
                                              .encoder = flags.fold_encoder,
                                              .encoder_at_hand = motions.encoder},
                                             motions.device, common);
  ember3d::Job job{.folder = flags.output, .ranks = common.ranks};
  FoldProgress progress(job, sequences, ember3d::cost_of, common);
  job.started = [](std::size_t) {};
  progress.say(fmt::format("folding {} of the records", sequences.size()));
  motions.note = " · sequences' backbones predicted by EMBER3D";
  return add_backbones(proteins, job, source);
}

ExitStatus run(const Flags& flags, const Common& common) {
  ProteinRecords records = read_movable_proteins({flags.inputs.begin(), flags.inputs.end()});
  report_failures(records.failures, common.ranks);  // now, since the run may take hours
  require(!records.proteins.empty(), "the inputs hold no protein to predict");
  require_usable_for_predict(flags.output);
  const std::size_t all_records = records.proteins.size() + records.failures.size();
  PredictJob job = prepare(flags, common);
  if (flags.fold) {
    const std::vector<std::string> failures = fold(records.proteins, flags, job, common);
    report_failures(failures, common.ranks);
    records.failures.insert(records.failures.end(), failures.begin(), failures.end());
  }

  PredictSummary summary;
  {
    std::optional<Progress> progress;
    job.started = [&](std::int64_t residues) {
      progress.emplace(common.quiet, static_cast<double>(residues));
    };
    job.progress = [&](std::int64_t passed, std::int64_t computed) {
      if (progress) computed > 0 ? progress->advance(passed, computed) : progress->skip(passed);
    };
    summary = predict(job, records);
  }
  if (summary.substituted > 0) {
    common.say(fmt::format(
        "{} of the embeddings lacked a start or an end row: {}. The motions differ a little from "
        "those that whole embeddings give",
        summary.substituted,
        job.model.special_rows.defined()
            ? "the model's mean rows were substituted"
            : "zeros were substituted, as the model has no mean rows"));
  }
  if (summary.reused > 0) common.say(fmt::format("{} kept from an earlier run", summary.reused));
  if (summary.done > 0) {
    common.say(fmt::format("motions for {} of {} records: open {}", summary.done, all_records,
                           (Path(flags.output) / "index.html").string()));
  }
  if (!summary.remark.empty()) common.say(summary.remark);
  report_failures({summary.failures.begin() + std::ssize(records.failures), summary.failures.end()},
                  common.ranks);
  return summary.failures.empty() ? kSuccess : kFailure;
}

Action predict_command(CLI::App& command) {
  const auto flags = std::make_shared<Flags>();
  command.add_option("inputs", flags->inputs, "FASTA, CSV, PDB or mmCIF files, folders or lists")
      ->required();
  command.add_option("-o,--output-path", flags->output, "A run that was stopped here continues")
      ->required();
  command.add_option("-m,--model,--model-path", flags->model,
                     "A weights file, or ProstT5_5ref, ProstT5, ESM_5ref or ESM");
  command.add_option("-c,--config-file", flags->config,
                     "For weights that are not published and carry no configuration");
  CLI::Option* embeddings = command.add_option(
      "--embeddings", flags->embeddings, "HDF5, .npy, .pt or .safetensors, or a folder of them");
  command
      .add_option("--encoder", flags->encoder,
                  "A language model's folder or name; else the model's own")
      ->excludes(embeddings);
  command.add_flag("-t,--torque-mode", flags->torque,
                   "For structures, also writes each motion's four torque-free orientations");
  CLI::Option* folds =
      command.add_flag("--fold", flags->fold,
                       "Give each sequence a backbone by EMBER3D, and orient its motions on it");
  command.add_option("--fold-model", flags->fold_model, "As `fold -m`")->needs(folds);
  command.add_option("--fold-encoder", flags->fold_encoder, "As `fold --encoder`")->needs(folds);
  return [flags](const Common& common) { return run(*flags, common); };
}

const Offer kOffer{{Topic::predicting, "predict", "Predict motions from sequences or structures",
                    "proteins.fasta -o out", predict_command, true}};

}  // namespace
}  // namespace seamoon::tools

// `infer` and `evaluate`, which differ only in what they write.

#include <cstdio>
#include <memory>

#include "seamoon/model/inference.h"
#include "tools/command.h"
#include "tools/failures.h"
#include "tools/progress.h"

namespace seamoon::tools {
namespace {

struct Flags : InferenceJob {
  std::string format = "text";
};

std::shared_ptr<Flags> add_flags(CLI::App& command) {
  auto flags = std::make_shared<Flags>();
  command.add_option("-m,--model-path", flags->weights, "The weights, .pt or .safetensors");
  command.add_option("-c,--config-file", flags->config,
                     fmt::format("By default the weights' own, or else {}", kDefaultConfigFile));
  command.add_option("-l,--list-path", flags->list, "The proteins' names");
  command.add_option("-p,--precomputed-path", flags->samples, "The folder of samples");
  command.add_option("-o,--output-path", flags->output, "Results go to a folder in this one");
  command.add_option("-b,--batch-size", flags->work.batch_size, "Proteins at a time")
      ->check(CLI::Range(1, 1 << 20));
  command.add_flag("-t,--torque-mode", flags->torque,
                   "Orients the motions on the reference structure");
  return flags;
}

using Work = std::function<InferenceSummary(const InferenceJob&, const Device&)>;

InferenceSummary run(InferenceJob job, const Common& common, const Work& work) {
  job.precision = common.precision.value_or(DType::f32);
  job.work.ranks = common.ranks;
  std::optional<Progress> progress;
  job.work.started = [&](std::size_t proteins) {
    progress.emplace(common.quiet, static_cast<double>(proteins));
  };
  job.work.progress = [&](int proteins, std::int64_t residues) {
    if (progress) progress->advance(proteins, residues);
  };
  InferenceSummary summary = work(job, common.open_device());
  progress.reset();
  common.say(fmt::format("the results for {} of {} proteins are in {}",
                         summary.listed - summary.failures.size(), summary.listed,
                         summary.folder.string()));
  if (!summary.remark.empty()) common.say(summary.remark);
  return summary;
}

Action infer_command(CLI::App& command) {
  const auto flags = add_flags(command);
  command.add_option("--format", flags->format, "A text file for each motion, or one file for all")
      ->check(CLI::IsMember({"text", "safetensors"}));
  return [flags](const Common& common) {
    const auto format = flags->format == "text" ? MotionFormat::text : MotionFormat::safetensors;
    const auto work = [&](const InferenceJob& job, const Device& device) {
      return infer(job, device, format);
    };
    return report_failures(run(*flags, common, work).failures, common.ranks);
  };
}

Action evaluate_command(CLI::App& command) {
  return [flags = add_flags(command)](const Common& common) {
    const InferenceSummary summary = run(*flags, common, evaluate);
    const ExitStatus status = report_failures(summary.failures, common.ranks);
    if (common.ranks.is_first()) {
      fmt::print("total samples: {}, success: {}\n", summary.scored, summary.successes);
    }
    return status;
  };
}

const Offer kOffer{
    {Topic::training, "infer", "Predict motions from samples",
     "-m run/best.safetensors -l test.txt -p samples -o prediction", infer_command, true},
    {Topic::training, "evaluate", "Predict motions, and score them against the true ones",
     "-m run/best.safetensors -l test.txt -p samples -o scores", evaluate_command, true}};

}  // namespace
}  // namespace seamoon::tools

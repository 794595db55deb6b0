#include "seamoon/train/train.h"

#include <fmt/chrono.h>

#include <ctime>
#include <memory>

#include "seamoon/model/weights.h"
#include "seamoon/train/run_files.h"
#include "tools/progress.h"
#include "tools/stop_signals.h"
#include "tools/training_flags.h"

namespace seamoon::tools {
namespace {

struct Flags : TrainingFlags {
  std::string config = "weights/config_ProstT5.json";
  std::string output, initial_weights;
};

std::string describe(const Dataset& data) {
  return fmt::format("{} proteins, {} residues{}", data.names().size(), data.residues(),
                     data.streams() ? ", streamed from the files" : "");
}

std::string place_in(const History& history) {
  const double batches = history.next.training.batches;
  if (batches > 0) return fmt::format("after batch {} of epoch {}", batches, history.count() + 1);
  return history.count() > 0 ? fmt::format("after epoch {}", history.count()) : "before any step";
}

ExitStatus run(const Flags& flags, const Common& common) {
  const Config config = read_config(flags.config, flags.overrides);
  const Device device = common.open_device();
  const DType precision = common.precision.value_or(default_training_precision(device));
  TrainingJob job{.options = {config, precision, flags.data_megabytes << 20U},
                  .folder = flags.output,
                  .initial_weights = flags.initial_weights,
                  .checkpoint_seconds = flags.checkpoint_seconds,
                  .resume = flags.resume,
                  .ranks = common.ranks,
                  .should_stop = catch_stop_signals()};
  if (job.folder.empty()) {
    const std::time_t now = std::time(nullptr);
    job.folder = fmt::format("weights/{}_{:%Y-%m-%d_%H-%M-%S}", Path(flags.config).stem().string(),
                             *std::localtime(&now));
  }

  std::unique_ptr<Progress> progress;
  job.started = [&](const Trainer& trainer) {
    const History& history = trainer.history();
    const double done =
        history.count() + history.next.training.proteins /
                              static_cast<double>(trainer.training_data().names().size());
    common.say(fmt::format("training in {} on {}; validating on {}", name_of(precision),
                           describe(trainer.training_data()), describe(trainer.validation_data())));
    if (done > 0) common.say("resuming " + place_in(history));
    const auto residues = static_cast<double>(trainer.training_data().residues());
    progress = std::make_unique<Progress>(common.quiet, residues * config.training.epochs,
                                          residues * done);
  };
  job.remark = [&](const std::string& remark) { common.say(remark); };
  job.batch_done = [&](std::int64_t residues) {
    progress->advance(static_cast<double>(residues), residues);
  };
  job.epoch_done = [&](const Trainer& trainer) {
    const History& history = trainer.history();
    const EpochRecord& record = history.epochs.back();
    progress->print(fmt::format("epoch {}/{}  train {:.4f}  validation {:.4f}  {:.0f} residues/s{}",
                                history.count(), config.training.epochs, record.training_loss,
                                record.validation_loss, record.residues_per_second,
                                history.best_epoch() == history.count() ? "  best" : ""));
  };
  const History history = train(job, device);
  progress.reset();
  const int stopped = stopped_status(common.ranks);
  if (!common.ranks.is_first()) return kSuccess;
  if (history.count() < config.training.epochs) {
    common.say(fmt::format("stopped {}: continue with -o {} --resume", place_in(history),
                           job.folder.string()));
    return static_cast<ExitStatus>(stopped);
  }
  const Path best = job.folder / kBestWeightsFile;
  if (const auto origin = read_weights(best).origin) {
    common.say(fmt::format("the weights of epoch {} are in {}", origin->epoch, best.string()));
  }
  return kSuccess;
}

Action train_command(CLI::App& command) {
  const auto flags = std::make_shared<Flags>();
  command.add_option("-c,--config-path", flags->config, "The configuration");
  auto* output = command.add_option("-o,--output-path", flags->output,
                                    "The run's folder; by default weights/{configuration}_{time}");
  command.add_option("--init", flags->initial_weights, "Weights to fine-tune");
  flags->add_to(command, output);
  return [flags](const Common& common) { return run(*flags, common); };
}

const Offer kOffer{{Topic::training, "train", "Train a network",
                    "-c configs/ProstT5_5ref.json -o run --set Training_Configuration.nb_epochs=50",
                    train_command, /*spreads=*/true}};

}  // namespace
}  // namespace seamoon::tools

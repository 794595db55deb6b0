#include "seamoon/train/train.h"

#include <cmath>

#include "engine/phase.h"
#include "seamoon/api/internal.h"

namespace seamoon::api {
namespace {

// Tells the caller's callback how far the run is, until it cancels or throws.
class Watcher {
 public:
  explicit Watcher(const Training& training) : callback_(training.progress) {}

  void watch(TrainingJob& job) {
    now_.epochs = job.options.config.training.epochs;
    job.started = job.epoch_done = [this](const Trainer& trainer) {
      const History& history = trainer.history();
      now_.loading = false;
      now_.epoch = history.count();
      if (now_.epoch > 0) {
        now_.training_loss = history.epochs.back().training_loss;
        now_.validation_loss = history.epochs.back().validation_loss;
      }
      report();
    };
    job.batch_done = [this](std::int64_t residues) {
      now_.residues += residues;
      report();
    };
    job.should_stop = [this] {
      if (now_.loading) report();
      return stopped_;
    };
  }

  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  // An exception waits until all ranks have stopped and the checkpoint is written.
  void report() noexcept {
    if (stopped_ || !callback_) return;
    try {
      stopped_ = !callback_(now_);
    } catch (...) {
      failure_ = std::current_exception();
      stopped_ = true;
    }
  }

  const std::function<bool(const Progress&)>& callback_;
  Progress now_{true, 0, 0, 0, NAN, NAN};
  bool stopped_ = false;
  std::exception_ptr failure_;
};

}  // namespace

Trained train(const Training& training, const Resources& resources, const Ranks& ranks,
              const Device& opened) {
  const Phase phase("train");
  Watcher watcher(training);
  Trained trained{};
  ranks.together([&] {
    require(!training.folder.empty(), "training needs a folder");
    require(training.checkpoint_seconds >= 0, "checkpoints cannot be {} seconds apart",
            training.checkpoint_seconds);
    const Config config = training.config.empty() ? parse_config("{}", training.settings)
                                                  : read_config(training.config, training.settings);
    const Device device = as_guest(opened, resources);
    TrainingJob job{
        .options = {config, type_of(resources.precision, default_training_precision(device))},
        .folder = training.folder,
        .initial_weights = training.initial_weights,
        .checkpoint_seconds = training.checkpoint_seconds,
        .resume = training.resume,
        .ranks = ranks};
    watcher.watch(job);
    const History history = seamoon::train(job, device);
    const int best = history.best_epoch();
    trained = {history.count() < config.training.epochs, history.count(), best,
               best > 0 ? history.epochs[best - 1].validation_loss : NAN};
  });
  watcher.rethrow();
  return trained;
}

Trained train(std::optional<int> communicator,
              const std::function<std::pair<Training, Resources>()>& arguments) {
  const Ranks ranks = communicator ? mpi_ranks(*communicator) : Ranks();
  std::pair<Training, Resources> given;
  Device opened = Device::host();
  ranks.together([&] {
    given = arguments();
    opened = open(given.second, ranks.local_rank());
  });
  return train(given.first, given.second, ranks, opened);
}

Trained train(const Training& training, const Resources& resources) {
  return train(training.communicator, [&] { return std::pair(training, resources); });
}

}  // namespace seamoon::api

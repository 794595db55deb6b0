#include "seamoon/train/train.h"

#include <chrono>
#include <optional>

#include "seamoon/model/weights.h"
#include "seamoon/train/run_folder.h"

namespace seamoon {

namespace {

// If the epoch fails, the best weights before it are saved. Those in use are spoilt, so there is no
// checkpoint.
void run_epoch(Trainer& trainer, const TrainingJob& job, RunFolder& folder) {
  try {
    trainer.run_epoch(job.batch_done);
  } catch (const Error& error) {
    about(error.what(), [&] {
      folder.save(trainer, false);
      folder.wait();
    });
    if (folder.kept_epoch() == 0) throw;
    fail("{}; the weights of epoch {} are in {}", error.what(), folder.kept_epoch(),
         folder.best_path().string());
  }
}

}  // namespace

DType default_training_precision(const Device& device) {
  return device.info().fast_bf16 ? DType::bf16 : DType::f32;
}

History train(const TrainingJob& job, const Device& device) {
  using Clock = std::chrono::steady_clock;
  const Config& config = job.options.config;
  std::optional<Weights> initial;
  if (!job.initial_weights.empty()) {
    initial = read_weights(job.initial_weights);
    about(job.initial_weights.string(),
          [&] { Network(config.model, Device::host()).load(initial->state); });
  }
  RunFolder folder(job.folder, config, job.resume);
  Trainer trainer(job.options, device, initial ? &initial->state : nullptr);
  folder.start(trainer);
  if (job.started) job.started(trainer);

  auto last_checkpoint = Clock::now();
  while (trainer.history().count() < config.training.epochs) {
    run_epoch(trainer, job, folder);
    if (job.epoch_done) job.epoch_done(trainer);
    // Epochs can be quicker than the disk. What is skipped now is in the next save.
    if (job.checkpoint_seconds > 0 && folder.is_writing()) continue;
    const bool due = std::chrono::duration<double>(Clock::now() - last_checkpoint).count() >=
                     job.checkpoint_seconds;
    if (due) last_checkpoint = Clock::now();
    folder.save(trainer, due);
  }
  folder.save(trainer, true);
  folder.wait();
  return trainer.history();
}

}  // namespace seamoon

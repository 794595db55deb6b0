#include "seamoon/train/train.h"

#include <chrono>

#include "seamoon/model/weights.h"
#include "seamoon/train/run_folder.h"

namespace seamoon {
namespace {

void require_one_job(const TrainingJob& job) {
  const auto is_everywhere = [&](std::string_view text) {
    return std::ranges::count(job.ranks.gather(text), text) == job.ranks.count();
  };
  require(is_everywhere(to_json(job.options.config)), "the ranks have different configurations");
  require(is_everywhere(name_of(job.options.precision)),
          "the ranks' hardware prefers different precisions: choose one for all");
}

Network network_for(const TrainingJob& job, const Device& device) {
  if (job.initial_weights.empty()) return starting_network(job.options.config, device, nullptr);
  const Weights initial = read_weights(job.initial_weights);
  return about(job.initial_weights.string(),
               [&] { return starting_network(job.options.config, device, &initial.state); });
}

// If the epoch fails, the best weights before it are saved. Those in use are spoilt, so there is no
// checkpoint.
bool advance(Trainer& trainer, const Stepper::Hooks& hooks, RunFolder* folder) {
  try {
    bool at_end = false;
    trainer.training_data().ranks().together([&] { at_end = trainer.advance(hooks); });
    return at_end;
  } catch (const Error& error) {
    if (folder == nullptr) throw;
    about(error.what(), [&] {
      folder->save(trainer, false);
      folder->wait();
    });
    if (folder->kept_epoch() == 0) throw;
    fail("{}; the weights of epoch {} are in {}", error.what(), folder->kept_epoch(),
         folder->best_path().string());
  }
}

// Only the first rank has a folder.
void run_epochs(const TrainingJob& job, Trainer& trainer, RunFolder* folder,
                const std::function<bool()>& stopping) {
  using Clock = std::chrono::steady_clock;
  auto last_checkpoint = Clock::now();
  const auto is_due = [&] {
    return std::chrono::duration<double>(Clock::now() - last_checkpoint).count() >=
           job.checkpoint_seconds;
  };
  const bool timed = job.checkpoint_seconds > 0;
  // Epochs can be quicker than the disk. What is skipped now is in the next save.
  const auto can_save = [&] { return folder != nullptr && !(timed && folder->is_writing()); };
  const Stepper::Hooks hooks{job.batch_done,
                             [&] { return stopping() || (timed && is_due() && can_save()); }};

  while (trainer.history().count() < job.options.config.training.epochs &&
         !job.ranks.any(stopping())) {
    const bool at_end = advance(trainer, hooks, folder);
    job.ranks.together([&] {
      if (at_end && job.epoch_done) job.epoch_done(trainer);
      if (!can_save() || stopping()) return;
      const bool due = is_due();
      if (due) last_checkpoint = Clock::now();
      folder->save(trainer, due);
    });
  }
  job.ranks.on_first([&] {
    folder->save(trainer, true);
    folder->wait();
  });
}

History load_and_train(const TrainingJob& job, const Device& device, Network network,
                       RunFolder* folder, const Collective* collective) {
  const Ranks& ranks = job.ranks;
  const std::function<bool()> stopping = [&job, asked = false]() mutable {
    return asked = asked || (job.should_stop && job.should_stop());
  };
  std::shared_ptr<TrainingData> data = job.data;
  if (!data) {
    data = std::make_shared<TrainingData>(job.options, device, Loading{ranks, std::cref(stopping)});
  }
  if (data->interrupted()) return {};

  std::unique_ptr<Trainer> trainer;
  ranks.together([&] {
    const int batch_size = job.options.config.training.batch_size;
    trainer = about(fmt::format("preparing steps of {} proteins", batch_size), [&] {
      return std::make_unique<Trainer>(job.options, std::move(network), data, collective);
    });
  });
  ranks.on_first([&] {
    for (const std::string& remark : folder->start(*trainer, data->special_rows())) {
      if (job.remark) job.remark(remark);
    }
  });
  trainer->follow_first_rank();
  ranks.together([&] {
    if (job.started) job.started(*trainer);
  });
  run_epochs(job, *trainer, folder, stopping);
  return trainer->history();
}

}  // namespace

DType default_training_precision(const Device& device) {
  return device.info().fast_bf16 ? DType::bf16 : DType::f32;
}

History train(const TrainingJob& job, const Device& device) {
  const Ranks& ranks = job.ranks;
  History history;
  ranks.together([&] {
    // What can fail at once does so before the samples are read.
    require_one_job(job);
    Network network = network_for(job, device);
    std::unique_ptr<RunFolder> folder;
    ranks.barrier();
    if (ranks.is_first()) folder = std::make_unique<RunFolder>(job.folder, job.options, job.resume);
    const auto collective =
        ranks.count() > 1 ? std::make_unique<Collective>(ranks, device) : nullptr;
    // All ranks must hear of a failure before any leaves NCCL's group, which waits for the others.
    ranks.together([&] {
      history = load_and_train(job, device, std::move(network), folder.get(), collective.get());
    });
  });
  return history;
}

}  // namespace seamoon

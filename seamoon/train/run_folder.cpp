#include "seamoon/train/run_folder.h"

#include <chrono>
#include <cmath>
#include <sstream>
#include <utility>

namespace seamoon {
namespace {

constexpr const char* kConfigKey = "run_config";  // among a checkpoint's notes, but not the oldest

// Queues a copy into host memory, which is allocated only the first time.
void take_snapshot(TensorMap& snapshot, const TensorMap& tensors) {
  for (const auto& [name, tensor] : tensors) {
    Tensor& copy = snapshot[name];
    if (!copy.defined()) {
      copy = Tensor(tensor.shape(), tensor.dtype(),
                    tensor.device().backend().allocate_staging(tensor.bytes()));
    }
    copy.copy_from(tensor);
  }
}

// Without what a run may change when it resumes.
std::string settings_of(Config config) {
  config.data = {.noise = config.data.noise};
  config.training.epochs = 1;
  return to_json(config);
}

std::optional<Config> config_in(const Metadata& notes) {
  return notes.contains(kConfigKey) ? std::optional(parse_config(notes.at(kConfigKey)))
                                    : std::nullopt;
}

void require_same_settings(const Config& earlier, const Config& config) {
  std::istringstream before(settings_of(earlier)), now(settings_of(config));
  for (std::string was, is; std::getline(before, was) && std::getline(now, is);) {
    const auto bare = [](const std::string& line) {
      const std::size_t first = line.find_first_not_of(' ');
      return line.substr(first, line.find_last_not_of(',') + 1 - first);
    };
    require(was == is, "this run cannot resume with {}, because it began with {}", bare(is),
            bare(was));
  }
}

void require_replaceable(const Path& config_file) {
  try {
    read_config(config_file);
  } catch (const Error& error) {
    fail("{}. It would be overwritten: move it, or choose another folder", error.what());
  }
}

// Changes if a list gains, loses or reorders a sample.
std::string fingerprint_of(const Trainer& trainer) {
  std::uint64_t hash = 0;
  for (const Dataset* data : {&trainer.training_data(), &trainer.validation_data()}) {
    for (std::size_t i = 0; i < data->names().size(); ++i) {
      for (const unsigned char letter : data->names()[i]) hash = derive_key(hash, letter);
      hash = derive_key(hash, data->lengths()[i]);
    }
    hash = derive_key(hash, 0);
  }
  return fmt::format("{:016x}", hash);
}

Checkpoint checkpoint_in(const Path& path) {
  try {
    return read_checkpoint(path);
  } catch (const Error& error) {
    fail(
        "{}. Nothing was changed. Without this file --resume starts again, and keeps the best "
        "weights until it has better ones",
        error.what());
  }
}

// What the steps' rounding depends on. A note that `notes` lacks is taken from `otherwise`.
std::string hardware_in(Metadata notes, Metadata otherwise) {
  notes.merge(otherwise);
  return fmt::format("{} x {} in {}", notes["ranks"], notes["device"], notes["precision"]);
}

}  // namespace

RunFolder::RunFolder(Path folder, const Dataset::Options& options, bool resume)
    : folder_(std::move(folder)),
      config_(options.config),
      precision_(options.precision),
      lock_(folder_) {
  const bool has_best = exists(best_path()), has_checkpoint = exists(checkpoint_path());
  require(resume || !(has_best || exists(folder_ / kHistoryFile)),
          "{} holds an earlier run: continue it with --resume, or choose another folder",
          folder_.string());
  if (has_checkpoint) {
    checkpoint_ = checkpoint_in(checkpoint_path());
    earlier_config_ =
        about(checkpoint_path().string(), [&] { return config_in(checkpoint_->notes); });
  }
  if (has_best) {
    const Weights best = read_weights(best_path());
    kept_ = best.origin.value_or(kept_);
    if (!earlier_config_) earlier_config_ = best.config;
  }
  if (!resume && checkpoint_) {
    require(!checkpoint_->history.has_begun(),
            "{} holds a checkpoint: continue it with --resume, or choose another folder",
            folder_.string());
    checkpoint_.reset();
  }
  if (checkpoint_ || has_best) {
    about(folder_.string(), [&] {
      require_same_settings(earlier_config_ ? *earlier_config_ : read_config(config_path()),
                            config_);
    });
  }
  if (exists(config_path())) require_replaceable(config_path());
  remove_unfinished_files(folder_);
}

std::optional<Path> RunFolder::write_config() const {
  std::optional<Path> kept;
  if (exists(config_path())) {
    if (read_config(config_path()) == config_) return kept;  // with any comments that it has
    const MappedFile there = map_file(config_path());
    if (!earlier_config_ || there.bytes() != to_json(*earlier_config_)) {
      for (int copy = 1; !kept || exists(*kept); ++copy) {
        kept = folder_ / fmt::format("config.{}.json", copy);
      }
      write_file(*kept, there.bytes(), Durable::yes);
    }
  }
  write_file(config_path(), to_json(config_), Durable::yes);
  return kept;
}

std::vector<std::string> RunFolder::start(Trainer& trainer, const Tensor& special_rows) {
  notes_ = {{kConfigKey, to_json(config_)},
            {"samples", fingerprint_of(trainer)},
            {"device", trainer.device().info().name},
            {"precision", std::string(name_of(precision_))},
            {"ranks", std::to_string(trainer.training_data().ranks().count())}};
  special_rows_ = special_rows;
  std::optional<Checkpoint> saved = std::exchange(checkpoint_, std::nullopt);
  std::vector<std::string> remarks;
  if (saved) {
    about(checkpoint_path().string(), [&] {
      require(saved->notes["samples"] == notes_["samples"],
              "the run began with other lists of samples");
      trainer.restore(saved->state, saved->history);
    });
    const std::string was = hardware_in(saved->notes, notes_), is = hardware_in(notes_, {});
    if (was != is) {
      remarks.push_back(fmt::format(
          "the checkpoint is from {}; on {}, steps agree with those to rounding, not bit for bit",
          was, is));
    }
  }
  // One from a run that took no step must never be found beside this run's configuration.
  if (!saved) std::filesystem::remove(checkpoint_path());
  if (const auto kept = write_config()) {
    remarks.push_back(fmt::format("{} now has this run's settings; what it had is in {}",
                                  config_path().string(), kept->string()));
  }
  // With a checkpoint from the start, a resumed run has its initial weights whatever its flags.
  save(trainer, !saved);
  return remarks;
}

bool RunFolder::is_writing() const {
  return writing_.valid() &&
         writing_.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
}

void RunFolder::wait() {
  if (writing_.valid()) writing_.get();
}

void RunFolder::save(const Trainer& trainer, bool with_checkpoint) {
  wait();
  const int best_epoch = trainer.history().best_epoch();
  const Origin best{
      best_epoch, best_epoch > 0 ? trainer.history().epochs[best_epoch - 1].validation_loss : NAN};
  const bool with_best = best.validation_loss < kept_.validation_loss ||
                         (best.validation_loss == kept_.validation_loss && !kept_is_ours_);
  if (with_best) take_snapshot(best_snapshot_, trainer.best_weights());
  if (with_checkpoint) take_snapshot(state_snapshot_, trainer.state());
  const auto copied = trainer.device().backend().mark();

  writing_ = std::async(std::launch::async, [=, this, history = trainer.history()] {
    copied();
    if (with_best) {
      write_weights(best_path(),
                    {Module::state_dict_of(best_snapshot_), config_, special_rows_, best});
      kept_ = best;
      kept_is_ours_ = true;
    }
    if (history.count() > 0) write_file(folder_ / kHistoryFile, history.to_csv());
    if (with_checkpoint) write_checkpoint(checkpoint_path(), {state_snapshot_, history, notes_});
  });
}

}  // namespace seamoon

#include "seamoon/train/run_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cmath>
#include <sstream>

#include "engine/io/safetensors.h"
#include "seamoon/data/special_rows.h"

namespace seamoon {
namespace {

// The lock goes with the process, however that ends. Some cluster file systems have no locks, and
// then runs are on their own.
std::shared_ptr<void> lock_folder(const Path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_CLOEXEC);
  require(descriptor >= 0 && access(folder.c_str(), W_OK) == 0, "{}: cannot write to this folder",
          folder.string());
  std::shared_ptr<void> lock(nullptr, [descriptor](void*) { close(descriptor); });
  require(flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK,
          "{}: another run is using this folder", folder.string());
  return lock;
}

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

}  // namespace

RunFolder::RunFolder(Path folder, const Config& config, bool resume)
    : folder_(std::move(folder)), is_new_(!exists(folder_)), config_(config) {
  make_directories(folder_);
  lock_ = lock_folder(folder_);
  const bool has_best = exists(best_path());
  require(resume || !(has_best || exists(folder_ / "history.csv")),
          "{} holds an earlier run: continue it with --resume, or choose another folder",
          folder_.string());
  if (resume && exists(checkpoint_path())) checkpoint_ = read_safetensors(checkpoint_path());
  if (checkpoint_ || has_best) about(folder_.string(), [&] { check_resumable(); });
  if (has_best) kept_ = read_weights(best_path()).origin.value_or(kept_);
  remove_unfinished_files(folder_);
}

RunFolder::~RunFolder() {
  std::error_code not_empty;
  if (is_new_ && !writing_.valid()) std::filesystem::remove(folder_, not_empty);
}

void RunFolder::check_resumable() const {
  std::istringstream before(settings_of(read_config(folder_ / "config.json"))),
      now(settings_of(config_));
  for (std::string was, is; std::getline(before, was) && std::getline(now, is);) {
    const auto bare = [](const std::string& line) {
      const std::size_t first = line.find_first_not_of(' ');
      return line.substr(first, line.find_last_not_of(',') + 1 - first);
    };
    require(was == is, "this run cannot resume with {}, because it began with {}", bare(is),
            bare(was));
  }
}

void RunFolder::start(Trainer& trainer) {
  notes_ = {{"samples", fingerprint_of(trainer)},
            {"device", trainer.network().parameters().front().device().info().name}};
  special_rows_ = mean_special_rows({config_.data.samples, config_.model.embedding_model},
                                    trainer.training_data().names());
  if (checkpoint_) {
    about(checkpoint_path().string(), [&, &saved = *checkpoint_] {
      require(saved.tensors.contains("history"), "this is not a checkpoint");
      require(saved.metadata["samples"] == notes_["samples"],
              "the run began with other lists of samples");
      trainer.restore(saved.tensors, History::from_tensor(saved.tensors.at("history")));
    });
    checkpoint_.reset();
  }
  write_file(folder_ / "config.json", to_json(config_), Durable::yes);
  // With a checkpoint from the start, a resumed run has its initial weights whatever its flags.
  save(trainer, trainer.history().count() == 0);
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
  const auto copied = trainer.network().parameters().front().device().backend().mark();

  writing_ = std::async(std::launch::async, [=, this, history = trainer.history()] {
    copied();
    if (with_best) {
      write_weights(best_path(),
                    {Module::state_dict_of(best_snapshot_), config_, special_rows_, best});
      kept_ = best;
      kept_is_ours_ = true;
    }
    if (with_checkpoint) {
      TensorFile file{state_snapshot_, notes_};
      file.tensors["history"] = history.to_tensor();
      write_safetensors(checkpoint_path(), file, Durable::yes);
    }
    if (history.count() > 0) write_file(folder_ / "history.csv", history.to_csv());
  });
}

}  // namespace seamoon

#pragma once

#include <future>
#include <limits>
#include <map>
#include <optional>
#include <string>

#include "engine/io/file.h"
#include "engine/io/tensor_file.h"
#include "seamoon/model/weights.h"
#include "seamoon/train/trainer.h"

namespace seamoon {

// The files of one training run. They are written by another thread from a snapshot, so the steps
// never wait for the disk.
class RunFolder {
 public:
  // Claims the folder. Unless `resume`, it must not hold an earlier run; with it, that run must
  // have had the same configuration.
  RunFolder(Path folder, const Config& config, bool resume);
  RunFolder(const RunFolder&) = delete;
  RunFolder& operator=(const RunFolder&) = delete;
  ~RunFolder();

  // Takes the trainer to the checkpoint, or writes the first one.
  void start(Trainer& trainer);

  [[nodiscard]] bool is_writing() const;
  // Starts writing the history, the best weights if they beat those there, and a checkpoint if
  // asked.
  void save(const Trainer& trainer, bool with_checkpoint);
  // Waits for that, and throws if it failed.
  void wait();

  [[nodiscard]] Path best_path() const { return folder_ / "best.safetensors"; }

  // The epoch of the weights there; 0 if there are none. Only after wait().
  [[nodiscard]] int kept_epoch() const { return kept_.epoch; }

 private:
  [[nodiscard]] Path checkpoint_path() const { return folder_ / "checkpoint.safetensors"; }
  void check_resumable() const;

  Path folder_;
  bool is_new_;
  Config config_;
  std::shared_ptr<void> lock_;
  std::optional<TensorFile> checkpoint_;
  std::map<std::string, std::string> notes_;
  Tensor special_rows_;
  TensorMap best_snapshot_, state_snapshot_;
  // Of the weights on the disk, which after a crash may be newer than the checkpoint. The writer
  // sets both.
  Origin kept_{0, std::numeric_limits<double>::infinity()};
  bool kept_is_ours_ = false;
  std::future<void> writing_;  // last, so that it is waited for before the rest goes
};

}  // namespace seamoon

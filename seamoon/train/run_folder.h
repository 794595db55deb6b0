#pragma once

#include <future>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "seamoon/model/weights.h"
#include "seamoon/train/checkpoint.h"
#include "seamoon/train/folder_lock.h"
#include "seamoon/train/run_files.h"
#include "seamoon/train/trainer.h"

namespace seamoon {

// The files of one training run. They are written by another thread from a snapshot, so the steps
// never wait for the disk.
class RunFolder {
 public:
  // Claims the folder. Unless `resume`, it must not hold an earlier run; with it, that run must
  // have had the same configuration.
  RunFolder(Path folder, const Dataset::Options& options, bool resume);

  // Takes the trainer to the checkpoint, or writes the first one. Returns what the user should
  // know.
  std::vector<std::string> start(Trainer& trainer, const Tensor& special_rows);

  [[nodiscard]] bool is_writing() const;
  // Starts writing the history, the best weights if they beat those there, and a checkpoint if
  // asked.
  void save(const Trainer& trainer, bool with_checkpoint);
  // Waits for that, and throws if it failed.
  void wait();

  [[nodiscard]] Path best_path() const { return folder_ / kBestWeightsFile; }

  // The epoch of the weights there; 0 if there are none. Only after wait().
  [[nodiscard]] int kept_epoch() const { return kept_.epoch; }

 private:
  [[nodiscard]] Path checkpoint_path() const { return folder_ / "checkpoint.safetensors"; }
  [[nodiscard]] Path config_path() const { return folder_ / "config.json"; }
  // Returns where it kept a file that this run did not write, if it had to replace one.
  [[nodiscard]] std::optional<Path> write_config() const;

  Path folder_;
  Config config_;
  DType precision_;
  FolderLock lock_;
  std::optional<Checkpoint> checkpoint_;
  // As the checkpoint or the best weights have it. Users edit config.json, and pass it back.
  std::optional<Config> earlier_config_;
  Metadata notes_;
  Tensor special_rows_;
  TensorMap best_snapshot_, state_snapshot_;
  // Of the weights on the disk, which after a crash may be newer than the checkpoint. The writer
  // sets both.
  Origin kept_{0, std::numeric_limits<double>::infinity()};
  bool kept_is_ours_ = false;
  std::future<void> writing_;  // last, so that it is waited for before the rest goes
};

}  // namespace seamoon

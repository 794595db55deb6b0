#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "engine/io/file.h"
#include "seamoon/train/trainer.h"

namespace seamoon {

struct TrainingJob {
  Dataset::Options options;
  Path folder;
  Path initial_weights{};  // optional
  double checkpoint_seconds = 30;
  bool resume = false;
  // They share each batch, and all are given the same job. The first writes the files.
  Ranks ranks{};
  std::shared_ptr<TrainingData> data{};  // optional: loaded before, on this device and these ranks

  // Optional, and called on the caller's thread on each rank that has them. `started` comes once
  // the data are loaded and any checkpoint is restored.
  std::function<void(const Trainer&)> started{}, epoch_done{};
  std::function<void(std::int64_t residues)> batch_done{};
  std::function<void(const std::string&)> remark{};  // on the first rank only
  // Asked between batches, and while the samples load. It must not throw. Once it says so on any
  // rank, train() writes a checkpoint and returns on all.
  std::function<bool()> should_stop{};
};

// bf16 where the hardware multiplies it.
DType default_training_precision(const Device& device);

// Trains to the last epoch, and leaves best.safetensors, checkpoint.safetensors, config.json and
// history.csv in the folder. If an epoch fails, the best weights before it are still written.
// A run that was stopped returns fewer epochs than it was asked for; none, if it was still loading.
// It throws on all ranks or none, unless a GPU, NCCL or MPI fails: then the caller ends the job.
History train(const TrainingJob& job, const Device& device);

}  // namespace seamoon

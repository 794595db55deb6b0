#pragma once

#include <cstdint>
#include <functional>

#include "engine/io/file.h"
#include "seamoon/train/trainer.h"

namespace seamoon {

struct TrainingJob {
  Dataset::Options options;
  Path folder;
  Path initial_weights{};  // optional
  double checkpoint_seconds = 30;
  bool resume = false;

  // Optional. `started` comes once the data are loaded and any checkpoint is restored.
  std::function<void(const Trainer&)> started{}, epoch_done{};
  std::function<void(std::int64_t residues)> batch_done{};
};

// bf16 where the hardware multiplies it.
DType default_training_precision(const Device& device);

// Trains to the last epoch, and leaves best.safetensors, checkpoint.safetensors, config.json and
// history.csv in the folder. If an epoch fails, the best weights before it are still written.
History train(const TrainingJob& job, const Device& device);

}  // namespace seamoon

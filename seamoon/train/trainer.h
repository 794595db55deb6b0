#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "seamoon/train/history.h"
#include "seamoon/train/stepper.h"

namespace seamoon {

// A training run in memory: the data, the network, its best weights so far, and the history.
class Trainer {
 public:
  // Reads the configuration's lists and all their samples. One Error lists all that is wrong with
  // them. `initial` weights, if given, take the place of random ones.
  Trainer(const Dataset::Options& options, const Device& device,
          const TensorMap* initial = nullptr);

  // Trains for one epoch and validates. `progress` is told of the residues of each batch.
  const EpochRecord& run_epoch(const std::function<void(std::int64_t)>& progress = {});

  [[nodiscard]] const Config& config() const { return config_; }
  [[nodiscard]] const Network& network() const { return network_; }
  [[nodiscard]] const Dataset& training_data() const { return *training_data_; }
  [[nodiscard]] const Dataset& validation_data() const { return *validation_data_; }
  [[nodiscard]] const History& history() const { return history_; }

  // As they lie on the device: the weights of the best epoch, and all that the run depends on.
  [[nodiscard]] const TensorMap& best_weights() const { return best_; }
  [[nodiscard]] TensorMap state() const;
  // Continues from a copy of state() and the history that went with it.
  void restore(const TensorMap& saved, History history);

 private:
  Config config_;
  Network network_;
  Optimiser optimiser_;
  TensorMap best_;
  History history_;
  std::unique_ptr<Dataset> training_data_, validation_data_;
  std::unique_ptr<Stepper> training_, validation_;
};

}  // namespace seamoon

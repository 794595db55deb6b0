#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "engine/optimiser.h"
#include "engine/step_graphs.h"
#include "seamoon/model/network.h"
#include "seamoon/train/dataset.h"

namespace seamoon {

// Takes a network through batches of one data set: training it if there is an optimiser, and only
// scoring it otherwise. It refers to its arguments, which must outlive it.
class Stepper {
 public:
  // Means over the proteins.
  struct Losses {
    double total, modes;
  };

  Stepper(const Network& network, const Optimiser* optimiser, Dataset& data, const Config& config,
          DType precision, int most_batches);
  Stepper(const Stepper&) = delete;
  Stepper& operator=(const Stepper&) = delete;
  ~Stepper() = default;

  // The host waits for the device only before the first batch and after the last. Throws, with the
  // protein's name, if a loss is not finite. `progress` is told of the residues of each batch.
  Losses run(const std::vector<Proteins>& batches, int first_step,
             const std::function<void(std::int64_t)>& progress = {});

  [[nodiscard]] std::size_t graph_nodes() const { return graphs_.nodes(); }

 private:
  void step(int row_count) const;
  [[nodiscard]] Losses read_losses(const std::vector<Proteins>& batches) const;

  const Network& network_;
  const Optimiser* optimiser_;
  Dataset& data_;
  LossSettings settings_;
  Network::Mode mode_;
  Table embeddings_;
  FieldTargets targets_;
  BatchQueue queue_;
  StepGraphs graphs_;
};

}  // namespace seamoon

#pragma once

#include "engine/collective.h"
#include "engine/optimiser.h"
#include "engine/step_graphs.h"
#include "seamoon/model/network.h"
#include "seamoon/train/tables.h"

namespace seamoon {

// One batch, from the tables to the loss and, if there is an optimiser, to the new weights. It
// refers to its arguments, which must outlive it.
class Step {
 public:
  static constexpr int kLossTerms = 3;  // of each protein in the queue's log: total, modes, torque

  // What it takes its memory for at once. Rows are those of the largest batch, without gaps.
  struct Most {
    int batches, proteins, rows;
  };

  Step(const Network& network, const Optimiser* optimiser, const Tables& tables,
       const Config& config, DType precision, Most most, const Collective* collective = nullptr);
  Step(const Step&) = delete;
  Step& operator=(const Step&) = delete;
  ~Step() = default;

  [[nodiscard]] const Device& device() const { return embeddings_.values.device(); }
  [[nodiscard]] int gap() const { return network_.gap(); }
  [[nodiscard]] std::size_t graph_nodes() const { return graphs_.nodes(); }

  void load(std::span<const Batch> batches) { queue_.load(batches); }
  // Queues the next of those batches, padded to `rows`. It is collective.
  void run(int rows);
  // Waits for the device. [batches, proteins, kLossTerms], on the host.
  [[nodiscard]] Tensor losses() const { return queue_.log(); }

 private:
  void queue(int rows);
  void queue_kernels(int row_count) const;

  const Network& network_;
  const Optimiser* optimiser_;
  const Collective* collective_;
  bool is_yet_to_sum_;
  LossSettings settings_;
  Network::Mode mode_;
  Table embeddings_;
  FieldTargets targets_;
  BatchQueue queue_;
  StepGraphs graphs_;
};

}  // namespace seamoon

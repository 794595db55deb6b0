#pragma once

#include <string>
#include <vector>

#include "engine/tensor.h"

namespace seamoon {

struct EpochRecord {
  double training_loss, validation_loss, learning_rate;
  double seconds;  // of the whole epoch, with its validation
  double residues_per_second;
};

// The epochs so far; the first is epoch 1.
struct History {
  std::vector<EpochRecord> epochs;

  [[nodiscard]] int count() const { return static_cast<int>(epochs.size()); }
  // The first epoch with the lowest validation loss; 0 if there is none.
  [[nodiscard]] int best_epoch() const;

  [[nodiscard]] std::string to_csv() const;
  [[nodiscard]] Tensor to_tensor() const;
  static History from_tensor(const Tensor& table);
};

}  // namespace seamoon

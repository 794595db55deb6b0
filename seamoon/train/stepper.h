#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "seamoon/train/dataset.h"
#include "seamoon/train/history.h"
#include "seamoon/train/step.h"

namespace seamoon {

// Takes a network through batches of one data set: training it if there is an optimiser, and only
// scoring it otherwise. It refers to its arguments, which must outlive it.
class Stepper {
 public:
  // Means over the proteins.
  struct Losses {
    double total, modes;
  };

  // Both are optional. On a GPU they are called as batches are queued, ahead of the device.
  struct Hooks {
    std::function<void(std::int64_t residues)> batch_done{};  // residues of all ranks together
    std::function<bool()> should_pause{};  // asked between batches; one rank's wish holds for all
  };

  // Ranks that share the data need a collective.
  Stepper(const Network& network, const Optimiser* optimiser, Dataset& data, const Config& config,
          DType precision, int most_batches, const Collective* collective = nullptr);
  Stepper(const Stepper&) = delete;
  Stepper& operator=(const Stepper&) = delete;
  ~Stepper() = default;

  // Goes on from the batches that `tally` has counted, to a pause or the end, and returns whether
  // it is the end. Pauses change no result. It is collective, and throws on all ranks unless a
  // device fails: if a loss is not finite, with the protein's name.
  bool advance(std::span<const Proteins> batches, int first_step, Tally& tally, const Hooks& hooks);
  // A whole pass.
  Losses run(const std::vector<Proteins>& batches, int first_step);

  [[nodiscard]] std::size_t graph_nodes() const { return step_.graph_nodes(); }

 private:
  // Returns how many it queued.
  std::size_t queue_steps(std::span<const Proteins> batches, const Hooks& hooks);
  // Waits for the device. Each protein's total and modes term; zeros for other ranks' proteins.
  [[nodiscard]] std::vector<double> read_losses(std::span<const Proteins> batches,
                                                std::span<const Batch> placed) const;

  const Collective* collective_;
  Dataset& data_;
  Step step_;
};

}  // namespace seamoon

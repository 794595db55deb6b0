#include "seamoon/train/stepper.h"

#include <cmath>
#include <utility>

namespace seamoon {
namespace {

// On several GPUs the host stays within twice this many steps of its device. A device that fails is
// then noticed by its own rank, before the others' queues fill up and leave that rank waiting.
constexpr std::size_t kStepsAhead = 16;

int slots_for(const Dataset& data, const Config& config) {
  return std::min(config.training.batch_size, static_cast<int>(data.names().size()));
}

}  // namespace

Stepper::Stepper(const Network& network, const Optimiser* optimiser, Dataset& data,
                 const Config& config, DType precision, int most_batches,
                 const Collective* collective)
    : collective_(collective),
      data_(data),
      step_(network, optimiser, data.tables(), config, precision,
            {most_batches, slots_for(data, config), data.most_rows()}, collective) {
  require(collective != nullptr || data.ranks().count() == 1, "ranks need a collective to step");
}

std::size_t Stepper::queue_steps(std::span<const Proteins> batches, const Hooks& hooks) {
  const Device& device = step_.device();
  std::function<void()> earlier_steps = [] {};
  for (std::size_t index = 0; index < batches.size(); ++index) {
    if (collective_ != nullptr && index % kStepsAhead == 0) {
      std::exchange(earlier_steps, device.backend().mark())();
    }
    const bool pause = index > 0 && hooks.should_pause && hooks.should_pause();
    if (!pause) data_.await(index);
    // All ranks take as many rows, so that they capture and replay the same graphs.
    const int rows = data_.largest_share(batches[index], step_.gap());
    // Nothing may throw from here to the step, whose sums other ranks' GPUs would wait for.
    if (data_.ranks().any(pause)) return index;
    step_.run(rows);
    if (!hooks.batch_done) continue;
    std::int64_t residues = 0;
    for (const int protein : batches[index]) residues += data_.lengths()[protein];
    hooks.batch_done(residues);
  }
  return batches.size();
}

std::vector<double> Stepper::read_losses(std::span<const Proteins> batches,
                                         std::span<const Batch> placed) const {
  const Tensor log = step_.losses();
  std::vector<double> losses;
  for (std::int64_t index = 0; index < std::ssize(batches); ++index) {
    const float* terms = log.slice(index, 1).data<float>();
    std::span<const kernels::Sequence> left = placed[index].sequences;
    for (const int protein : batches[index]) {
      const bool here = !left.empty() && left.front().id == protein;
      losses.insert(losses.end(), {here ? terms[0] : 0, here ? terms[1] : 0});
      if (!here) continue;
      terms += Step::kLossTerms;
      left = left.subspan(1);
    }
  }
  return losses;
}

bool Stepper::advance(std::span<const Proteins> batches, int first_step, Tally& tally,
                      const Hooks& hooks) {
  const auto done = static_cast<int>(tally.batches);
  std::span<const Proteins> taken = batches.subspan(done);
  if (taken.empty()) return true;
  std::vector<double> losses;
  data_.ranks().together([&] {
    try {
      std::vector<Batch> placed = data_.begin({taken.begin(), taken.end()}, step_.gap());
      for (int step = first_step + done; Batch& batch : placed) batch.step = step++;
      step_.load(placed);
      taken = taken.first(queue_steps(taken, hooks));
      losses = read_losses(taken, placed);
    } catch (...) {
      // This tells whether the device itself has failed.
      if (collective_ != nullptr) collective_->or_abandon([&] { step_.device().synchronize(); });
      throw;
    }
  });
  data_.ranks().sum(std::span(losses));

  // In the order of the batches, so that neither pauses nor ranks change the sums' rounding.
  auto terms = losses.begin();
  for (const Proteins& batch : taken) {
    for (const int protein : batch) {
      require(std::isfinite(terms[0]), "the loss of {} is not finite", data_.names()[protein]);
      tally.total += *terms++;
      tally.modes += *terms++;
      ++tally.proteins;
    }
    ++tally.batches;
  }
  return done + taken.size() == batches.size();
}

Stepper::Losses Stepper::run(const std::vector<Proteins>& batches, int first_step) {
  Tally tally;
  advance(batches, first_step, tally, {});
  return {tally.total / tally.proteins, tally.modes / tally.proteins};
}

}  // namespace seamoon

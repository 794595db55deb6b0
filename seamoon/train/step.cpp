#include "seamoon/train/step.h"

#include <optional>

#include "engine/autograd.h"
#include "seamoon/train/seeds.h"

namespace seamoon {

Step::Step(const Network& network, const Optimiser* optimiser, const Tables& tables,
           const Config& config, DType precision, Most most, const Collective* collective)
    : network_(network),
      optimiser_(optimiser),
      collective_(collective),
      is_yet_to_sum_(collective != nullptr && optimiser != nullptr),
      settings_(config.loss),
      embeddings_{tables.embeddings, precision},
      targets_{{tables.motions}, tables.sites},
      queue_(most.batches, most.proteins, kLossTerms, device()),
      graphs_(device(), [this](int rows) { queue(rows); }) {
  if (optimiser != nullptr) {
    const std::uint64_t seed = config.training.seed;
    mode_ = {true, config.training.dropout, key_for(seed, SeedUse::dropout)};
    embeddings_.noise = targets_.truth.noise = static_cast<float>(config.data.noise);
    embeddings_.noise_key = key_for(seed, SeedUse::embedding_noise);
    targets_.truth.noise_key = key_for(seed, SeedUse::motion_noise);
  } else {
    settings_.reweight_centrality = false;
  }
  queue_.load({});
  graphs_.reserve(most.rows + (most.proteins - 1) * gap());
}

void Step::run(int rows) {
  if (collective_ == nullptr) return graphs_.run(rows);
  // No rank may replay a graph that another has failed to make.
  if (graphs_.prepare(rows)) collective_->ranks().barrier();
  collective_->or_abandon([&] { graphs_.run(rows); });
}

// NCCL may connect for a new size of sum even in a capture, and then waits for the other ranks.
void Step::queue(int rows) {
  if (!is_yet_to_sum_ || device().is_rehearsing()) return queue_kernels(rows);
  collective_->or_abandon([&] { queue_kernels(rows); });
  is_yet_to_sum_ = false;
}

void Step::queue_kernels(int row_count) const {
  std::optional<Tape> tape;
  if (optimiser_ != nullptr) tape.emplace();
  const Rows rows = queue_.next(row_count, collective_);
  const Tensor motions = network_.forward(embeddings_, rows, mode_);
  const Loss loss = field_loss(motions, rows, network_.fields(), targets_, settings_);
  queue_.finish(loss.terms);
  if (!tape) return;
  tape->backward(motions, loss.gradient);
  optimiser_->step(collective_);
}

}  // namespace seamoon

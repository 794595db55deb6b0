#include "seamoon/train/stepper.h"

#include <cmath>
#include <optional>

#include "engine/autograd.h"
#include "seamoon/train/seeds.h"

namespace seamoon {
namespace {

constexpr int kLossTerms = 3;  // total, modes, torque

int slots_for(const Dataset& data, const Config& config) {
  return std::min(config.training.batch_size, static_cast<int>(data.names().size()));
}

}  // namespace

Stepper::Stepper(const Network& network, const Optimiser* optimiser, Dataset& data,
                 const Config& config, DType precision, int most_batches)
    : network_(network),
      optimiser_(optimiser),
      data_(data),
      settings_(config.loss),
      embeddings_{data.tables().embeddings, precision},
      targets_{{data.tables().motions}, data.tables().sites},
      queue_(most_batches, slots_for(data, config), kLossTerms, embeddings_.values.device()),
      graphs_(embeddings_.values.device(), [this](int rows) { step(rows); }) {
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
  graphs_.reserve(data.most_rows() + (slots_for(data, config) - 1) * network.gap());
}

void Stepper::step(int row_count) const {
  std::optional<Tape> tape;
  if (optimiser_ != nullptr) tape.emplace();
  const Rows rows = queue_.next(row_count);
  const Tensor motions = network_.forward(embeddings_, rows, mode_);
  const Loss loss = field_loss(motions, rows, network_.fields(), targets_, settings_);
  queue_.finish(loss.terms);
  if (!tape) return;
  tape->backward(motions, loss.gradient);
  optimiser_->step();
}

Stepper::Losses Stepper::run(const std::vector<Proteins>& batches, int first_step,
                             const std::function<void(std::int64_t)>& progress) {
  std::vector<Batch> placed = data_.begin(batches, network_.gap());
  for (Batch& batch : placed) batch.step = first_step++;
  queue_.load(placed);
  for (std::size_t index = 0; index < batches.size(); ++index) {
    data_.await(index);
    graphs_.run(placed[index].rows());
    if (!progress) continue;
    std::int64_t residues = 0;
    for (const int protein : batches[index]) residues += data_.lengths()[protein];
    progress(residues);
  }
  return read_losses(batches);
}

Stepper::Losses Stepper::read_losses(const std::vector<Proteins>& batches) const {
  const Tensor log = queue_.log();
  Losses sums{};
  double count = 0;
  for (std::int64_t index = 0; index < std::ssize(batches); ++index) {
    const float* terms = log.slice(index, 1).data<float>();
    for (const int protein : batches[index]) {
      require(std::isfinite(terms[0]), "the loss of {} is not finite", data_.names()[protein]);
      sums = {sums.total + terms[0], sums.modes + terms[1]};
      terms += kLossTerms;
      ++count;
    }
  }
  return {sums.total / count, sums.modes / count};
}

}  // namespace seamoon

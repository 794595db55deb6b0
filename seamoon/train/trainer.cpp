#include "seamoon/train/trainer.h"

#include <fmt/format.h>

#include <chrono>
#include <cmath>

#include "seamoon/data/name_list.h"
#include "seamoon/train/seeds.h"

namespace seamoon {
namespace {

int batches_in(const Dataset& data, const Config& config) {
  return static_cast<int>(ceil_div(data.names().size(), config.training.batch_size));
}

void require_usable(const Dataset& training, const Dataset& validation) {
  std::vector<std::string> problems = training.problems();
  for (const std::string& problem : validation.problems()) {
    if (std::ranges::count(training.problems(), problem) == 0) problems.push_back(problem);
  }
  require(problems.empty(), "{} sample{} cannot be used:\n  {}", problems.size(),
          problems.size() == 1 ? "" : "s", fmt::join(problems, "\n  "));
}

}  // namespace

Trainer::Trainer(const Dataset::Options& options, const Device& device, const TensorMap* initial)
    : config_(options.config),
      network_(config_.model, device),
      optimiser_(config_.training.optimiser, network_.parameters(), 0) {
  if (initial != nullptr) {
    network_.load(*initial);
  } else {
    network_.initialise(key_for(config_.training.seed, SeedUse::weights));
  }
  for (const auto& [name, tensor] : network_.state()) best_[name] = tensor.clone();

  auto training_names = read_name_list(config_.data.training_list);
  auto validation_names = read_name_list(config_.data.validation_list);
  training_data_ = std::make_unique<Dataset>(std::move(training_names), options, device);
  Dataset::Options rest = options;
  if (rest.most_bytes > 0)
    rest.most_bytes -= std::min(training_data_->bytes(), rest.most_bytes - 1);
  validation_data_ = std::make_unique<Dataset>(std::move(validation_names), rest, device);
  require_usable(*training_data_, *validation_data_);

  training_ = std::make_unique<Stepper>(network_, &optimiser_, *training_data_, config_,
                                        options.precision, batches_in(*training_data_, config_));
  validation_ =
      std::make_unique<Stepper>(network_, nullptr, *validation_data_, config_, options.precision,
                                batches_in(*validation_data_, config_));
}

const EpochRecord& Trainer::run_epoch(const std::function<void(std::int64_t)>& progress) {
  const auto start = std::chrono::steady_clock::now();
  const TrainingConfig& settings = config_.training;
  const int done = history_.count(), decays = done / settings.decay_every;
  EpochRecord record{};
  record.learning_rate = settings.learning_rate * std::pow(settings.decay, decays);
  optimiser_.set_learning_rate(static_cast<float>(record.learning_rate));

  about(fmt::format("epoch {}", done + 1), [&] {
    const auto batches =
        batches_by_length(training_data_->lengths(), settings.batch_size,
                          derive_key(key_for(settings.seed, SeedUse::batches), done));
    record.training_loss =
        training_->run(batches, done * static_cast<int>(batches.size()), progress).total;
    record.validation_loss =
        validation_->run(batches_by_length(validation_data_->lengths(), settings.batch_size), 0)
            .modes;
  });

  record.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  record.residues_per_second = static_cast<double>(training_data_->residues()) / record.seconds;
  history_.epochs.push_back(record);
  if (history_.best_epoch() == history_.count()) {
    for (const auto& [name, tensor] : network_.state()) best_.at(name).copy_from(tensor);
  }
  return history_.epochs.back();
}

TensorMap Trainer::state() const {
  TensorMap all;
  for (const auto& [name, tensor] : network_.state()) all["network." + name] = tensor;
  for (const auto& [name, tensor] : best_) all["best." + name] = tensor;
  for (const auto& [name, tensor] : optimiser_.state()) all["optimiser." + name] = tensor;
  return all;
}

void Trainer::restore(const TensorMap& saved, History history) {
  const TensorMap own = state();
  for (const auto& [name, tensor] : own) {
    const auto found = saved.find(name);
    require(found != saved.end() && found->second.shape() == tensor.shape() &&
                found->second.dtype() == tensor.dtype(),
            "{} is missing, or of another shape or type", name);
    require(!find_non_finite(found->second), "{} holds NaN or infinity", name);
  }
  for (const auto& [name, tensor] : own) tensor.copy_from(saved.at(name));
  own.begin()->second.device().synchronize();
  history_ = std::move(history);
}

}  // namespace seamoon

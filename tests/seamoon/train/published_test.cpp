// Training against what PyTorch gives on real proteins.

#include "engine/autograd.h"
#include "engine/io/safetensors.h"
#include "seamoon/evaluate/scores.h"
#include "seamoon/model/predictor.h"
#include "seamoon/train/trainer.h"
#include "tests/reference/values.h"
#include "tests/support/close.h"
#include "tests/support/devices.h"
#include "tests/support/files.h"
#include "tests/support/training.h"

namespace seamoon::testing {
namespace {

TensorMap with_prefix(const TensorMap& tensors, const std::string& prefix) {
  TensorMap found;
  for (const auto& [name, tensor] : tensors) {
    if (name.starts_with(prefix)) found[name.substr(prefix.size())] = tensor;
  }
  return found;
}

TensorMap reference_tensors(std::string_view name) {
  return read_safetensors(shared_path(fmt::format("reference/{}.safetensors", name))).tensors;
}

// [K, L, 3] as packed fields, with the special rows.
Tensor as_rows(const Tensor& motions) {
  const int length = motions.extent(1);
  Tensor rows = Tensor::zeros({length + 2, 16}, DType::f32);
  for (int n = 0; n < motions.size(); ++n) {
    rows.data<float>()[(1 + n / 3 % length) * 16 + n / (3 * length) * 3 + n % 3] =
        motions.data<float>()[n];
  }
  return rows;
}

TEST_P(EveryBackend, LossAndGradientMatchTheReferenceForEverySwitch) {
  NEEDS_SHARED_DATA();
  const TensorMap want = reference_tensors("loss");
  const std::map<std::string, LossSettings> cases{
      {"default", {}},
      {"centrality", {.reweight_centrality = true}},
      {"no_permutations", {.allow_permutations = false}},
      {"no_reflections", {.allow_reflections = false}},
      {"no_sign_flip", {.allow_sign_flip = false}},
      {"torque_0.1", {.torque_weight = 0.1F}}};
  ASSERT_EQ(with_prefix(want, "prediction/").size(), 4);
  for (const auto& [name, prediction] : with_prefix(want, "prediction/")) {
    const Sample sample = published_samples().load(name, {1024, 3});
    const Tables tables = Tables::empty(sample.length() + 2, {}, DType::f32, Device::host());
    tables.fill(sample, 3);
    const Rows rows(reference::batch_of({sample.length() + 2}, 0), device());
    for (const auto& [label, settings] : cases) {
      SCOPED_TRACE(fmt::format("{} on {}", label, name));
      const Tape tape;
      const Loss loss =
          field_loss(trainable(as_rows(prediction).to(device())), rows, {3, 1},
                     {{tables.motions.to(device())}, tables.sites.to(device())}, settings);
      EXPECT_TRUE(
          close(loss.terms.reshape({3}), want.at(fmt::format("{}/loss/{}", label, name)), 1e-5));
      EXPECT_TRUE(
          close(loss.gradient, as_rows(want.at(fmt::format("{}/gradient/{}", label, name))), 1e-4));
    }
  }
}

// The four reference proteins, with their first 64 channels, as one batch.
Config narrow_training_set(const Path& folder) {
  Config config;
  config.data = {folder, folder / "list.txt", folder / "list.txt"};
  config.model = {.embedding_width = 64, .widths = {32, 16, 16}};
  config.training.dropout = 0;
  std::string list;
  for (const auto& [name, unused] : with_prefix(reference_tensors("loss"), "prediction/")) {
    Sample sample = published_samples().load(name, {});
    const Tensor narrow = Tensor::empty({sample.length() + 2, 64}, sample.embedding.dtype());
    for (int row = 0; row < narrow.extent(0); ++row) {
      narrow.slice(row, 1).copy_from(sample.embedding.slice(row, 1).reshape({1024}).slice(0, 64));
    }
    sample.embedding = narrow;
    write_sample(SampleFolder{folder, "ProstT5"}.path_of(name), sample);
    list += name + "\n";
  }
  write_file(folder / "list.txt", list);
  return config;
}

TEST_P(EveryBackend, FiveStepsOfEachOptimiserMatchPyTorch) {
  NEEDS_SHARED_DATA();
  const Scratch folder;
  Config config = narrow_training_set(folder.path());
  const TensorMap want = reference_tensors("training"), initial = with_prefix(want, "initial/");
  for (std::size_t index = 0; index < kOptimiserNames.size(); ++index) {
    const TensorMap run = with_prefix(want, fmt::format("{}/", kOptimiserNames[index]));
    config.training.optimiser = static_cast<OptimiserKind>(index);
    config.training.learning_rate = run.at("learning_rate").data<double>()[0];
    Trainer trainer({config}, device(), &initial);
    for (const double loss : run.at("losses").values<double>()) {
      EXPECT_NEAR(trainer.run_epoch().training_loss, loss, 1e-4) << kOptimiserNames[index];
    }
  }
}

TEST_P(EveryBackend, FirstGradientMatchesPyTorch) {
  NEEDS_SHARED_DATA();
  const Scratch folder;
  Config config = narrow_training_set(folder.path());
  // One step of SGD at this rate leaves minus the gradient, scaled far above the weights' rounding.
  constexpr float kRate = 1024;
  config.training = {.optimiser = OptimiserKind::sgd, .dropout = 0, .learning_rate = kRate};
  const TensorMap want = reference_tensors("training"), initial = with_prefix(want, "initial/");
  Trainer trainer({config}, device(), &initial);
  trainer.run_epoch();
  for (const auto& [name, after] : trainer.network().state_dict()) {
    for (std::int64_t i = 0; i < after.size(); ++i) {
      after.data<float>()[i] = (initial.at(name).data<float>()[i] - after.data<float>()[i]) / kRate;
    }
    if ((name.starts_with("mode_output_layers") && name.ends_with("bias")) ||
        name == "conv_layers.2.bias") {
      // Centring removes these, so their gradient is zero.
      for (const float value : after.values<float>()) EXPECT_NEAR(value, 0, 1e-5) << name;
    } else {
      EXPECT_TRUE(close(after, want.at("gradient/" + name), 1e-4)) << name;
    }
  }
}

TEST_P(EveryBackend, ThePapersNetworkFitsTheSevenSamples) {
  NEEDS_SHARED_DATA();
  const Config config = published_training_set();
  const DType precision = device().info().fast_bf16 ? DType::bf16 : DType::f32;
  Trainer trainer({config, precision}, device());
  if (is_emulated()) {
    // Too slow for 150 epochs, so its first steps must be the CPU's.
    Trainer on_cpu({config, precision}, Device::cpu());
    for (int epoch = 0; epoch < 3; ++epoch) {
      EXPECT_NEAR(trainer.run_epoch().training_loss, on_cpu.run_epoch().training_loss, 0.02);
    }
    return;
  }
  for (int epoch = 0; epoch < 150; ++epoch) trainer.run_epoch();
  const Predictor predictor(config.model, Module::state_dict_of(trainer.best_weights()), device());
  double mean = 0;
  for (const std::string& name : published_names()) {
    const Sample sample = published_samples().load(name, {1024, 3});
    mean += best_nsse(predictor.predict({{sample.embedding}})[0], sample) / 7;
  }
  RecordProperty("mean_best_nsse", fmt::format("{:.3f}", mean));
  EXPECT_LT(mean, 0.15);
}

}  // namespace
}  // namespace seamoon::testing

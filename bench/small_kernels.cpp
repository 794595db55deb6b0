// The kernels that are not convolutions.

#include <cmath>

#include "bench/cases.h"
#include "bench/workload.h"
#include "engine/autograd.h"
#include "engine/ops/fields.h"
#include "engine/optimiser.h"
#include "seamoon/data/synthetic.h"
#include "seamoon/train/tables.h"
#include "tests/reference/conv1d.h"
#include "tests/reference/fields.h"
#include "tests/reference/svd3.h"
#include "tests/reference/values.h"

namespace seamoon::bench {
namespace {

Result svd(const Settings& settings, int count) {
  Random random(1);
  const Tensor matrices = reference::random_values({count, 3, 3}, random).to(settings.device);
  Result result{.name = fmt::format("3x3 SVD, {} matrices", count),
                .time = {},
                .bytes = count * 30.0 * sizeof(float)};
  const Svd3Result parts = svd3(matrices);
  require_right(result.name, reference::svd3_error(matrices, parts), 3e-6);
  result.time = time_kernels(settings, [&] { svd3(matrices); });

  kernels::cuda::Gpu* gpu = gpu_of(settings.device);
  if (gpu == nullptr || !settings.libraries) return result;
  const auto libraries = gpu->libraries();
  if (std::ranges::none_of(libraries,
                           [](auto& one) { return one.found && one.name == "cusolver"; }))
    return result;
  // cuSOLVER overwrites its input, which is restored outside the timed part.
  const Tensor input = empty_like(matrices);
  const auto call = gpu->cusolver_svd({count, input.data<float>(), parts.u.data<float>(),
                                       parts.values.data<float>(), parts.v.data<float>()});
  result.library = call.name;
  result.library_seconds = repeat(settings.seconds, [&] {
                             input.copy_from(matrices);
                             return gpu->time(call.run);
                           }).seconds;
  return result;
}

Result activation(const Settings& settings, const Batch& batch) {
  Random random(1);
  const Activation rule{0.01F, 0.8, 1};
  const Rows rows(batch, settings.device);
  const Tensor x =
      reference::random_packed(batch, 256, random, settings.precision).to(settings.device);
  const std::string name = fmt::format("LeakyReLU, dropout and mask alone, {} x 256", batch.rows());
  const Tensor want = reference::through_activation(x, x, batch, rule);
  require_right(name, reference::worst_element(activate(x, rows, rule), want).error,
                reference::rounding_tolerance(settings.precision));
  return {.name = name,
          .time = time_kernels(settings, [&] { activate(x, rows, rule); }),
          .bytes = 2.0 * static_cast<double>(x.bytes())};
}

Result loss(const Settings& settings, const Batch& batch) {
  const Device& device = settings.device;
  const Tables tables =
      Tables::empty(batch.rows(), {.embedding_width = 1}, DType::f32, Device::host());
  std::vector<Sample> samples;
  for (const kernels::Sequence& sequence : batch.sequences) {
    samples.push_back(synthetic_sample(sequence.length - 2, 1, sequence.id));
    tables.slice(sequence.table_row, sequence.length).fill(samples.back(), 3);
  }
  Random random(1);
  const Tensor x =
      trainable(reference::random_packed(batch, 9, random, settings.precision).to(device));
  const Rows rows(batch, device);
  const FieldTargets targets{{tables.motions.to(device)}, tables.sites.to(device)};
  const Tape tape;
  const auto run = [&] { return field_loss(x, rows, {3, 1}, targets, {}); };

  const std::string name = fmt::format("loss and gradient, {} proteins", batch.sequences.size());
  const double want =
      reference::field_loss(reference::fields_of(x, batch.sequences[0], 3, 1), samples[0], {})
          .total;
  require_right(name, std::abs(reference::values_of(run().terms)[0] / want - 1), 1e-5);
  return {
      .name = name,
      .time = time_kernels(settings, run),
      .bytes = static_cast<double>(2 * x.bytes() + tables.motions.bytes() + tables.sites.bytes())};
}

Result adam(const Settings& settings) {
  constexpr int kCount = 1008649;
  Random random(1);
  const Tensor weights = trainable(Tensor::zeros({kCount}, DType::f32, settings.device));
  const Optimiser optimiser(OptimiserKind::adam, {weights}, 0.01F);
  const Tensor gradient = reference::random_values({kCount}, random);
  Tape().backward(weights, gradient.to(settings.device));
  const auto step = [&] {
    weights.gradient_slot->written = true;  // the same gradient again
    optimiser.step();
  };
  step();
  const Tensor want = gradient.clone();
  for (float& g : want.values<float>()) g = -0.01F * g / (std::abs(g) + 1e-8F);
  require_right("Adam", reference::worst_element(weights, want).error, 1e-5);
  return {.name = "Adam, 1008649 weights",
          .time = time_kernels(settings, step),
          .bytes = 7.0 * kCount * sizeof(float)};
}

}  // namespace

void small_kernels_case(const Settings& settings) {
  for (const int count : {64 * 24, 100000}) settings.report(svd(settings, count));
  const Batch batch = reference::batch_of(typical_batches(settings.scale)[2], 15);
  settings.report(activation(settings, batch));
  settings.report(loss(settings, batch));
  settings.report(adam(settings));
}

}  // namespace seamoon::bench

#include "engine/ops/batch_norm.h"

#include <cmath>

#include "engine/autograd.h"
#include "tests/reference/values.h"
#include "tests/support/close.h"
#include "tests/support/devices.h"

namespace seamoon::testing {
namespace {

using reference::values_of;

void check_batch_norm(const Device& device, DType dtype, bool training) {
  SCOPED_TRACE(fmt::format("{}, training {}", name_of(dtype), training));
  constexpr int kChannels = 19, kWidth = 32, kRealRows = 257;
  Random random(1);
  const Batch batch = reference::batch_of({127, 1, 129}, 2);
  const Tensor x = trainable(reference::random_packed(batch, kChannels, random, dtype).to(device));
  const Tensor dy = reference::random_packed(batch, kChannels, random, dtype).to(device);
  const auto per_channel = [&] { return reference::random_values({kChannels}, random).to(device); };
  const BatchNormState state{trainable(per_channel()), trainable(per_channel()), per_channel(),
                             Tensor::from(std::vector(kChannels, 0.5F), {kChannels}).to(device)};
  auto means = values_of(state.running_mean), variances = values_of(state.running_variance);
  Tape tape;
  const Tensor y = batch_norm(x, Rows(batch, device), state, training);
  tape.backward(y, dy);

  const auto xs = values_of(x), dys = values_of(dy), weight = values_of(state.weight),
             bias = values_of(state.bias);
  const std::vector<int> owners = reference::sequence_of_rows(batch);
  std::vector<double> want(xs.size()), dx(xs.size()), dw(kChannels), db(kChannels);
  for (int c = 0; c < kChannels; ++c) {
    const auto each = [&](const auto& visit) {
      for (int row = 0; row < batch.rows(); ++row) {
        if (owners[row] >= 0) visit(row * kWidth + c);
      }
    };
    double mean = training ? 0 : means[c], variance = training ? 0 : variances[c];
    if (training) {
      each([&](int at) { mean += xs[at] / kRealRows; });
      each([&](int at) { variance += std::pow(xs[at] - mean, 2) / kRealRows; });
      means[c] = 0.9 * means[c] + 0.1 * mean;
      variances[c] = 0.9 * variances[c] + 0.1 * variance * kRealRows / (kRealRows - 1);
    }
    const double deviation = std::sqrt(variance + 1e-5);
    const auto normal = [&](int at) { return (xs[at] - mean) / deviation; };
    each([&](int at) {
      want[at] = weight[c] * normal(at) + bias[c];
      dw[c] += dys[at] * normal(at);
      db[c] += dys[at];
    });
    each([&](int at) {
      dx[at] = weight[c] / deviation *
               (dys[at] - (training ? (db[c] + normal(at) * dw[c]) / kRealRows : 0));
    });
  }
  EXPECT_TRUE(close(y, Tensor::from(want, x.shape()), rounding_tolerance(dtype)));
  EXPECT_TRUE(close(gradient_of(x), Tensor::from(dx, x.shape()), rounding_tolerance(dtype)));
  EXPECT_TRUE(close(gradient_of(state.weight), Tensor::from(dw, {kChannels}), 1e-5));
  EXPECT_TRUE(close(gradient_of(state.bias), Tensor::from(db, {kChannels}), 1e-5));
  EXPECT_TRUE(close(state.running_mean, Tensor::from(means, {kChannels}), 1e-5));
  EXPECT_TRUE(close(state.running_variance, Tensor::from(variances, {kChannels}), 1e-5));
}

TEST_P(EveryBackend, BatchNormCountsOnlyTheRealRows) {
  for (const DType dtype : {DType::f32, DType::bf16}) {
    for (const bool training : {true, false}) check_batch_norm(device(), dtype, training);
  }
}

}  // namespace
}  // namespace seamoon::testing

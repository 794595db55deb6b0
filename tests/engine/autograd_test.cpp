#include "engine/autograd.h"

#include <gmock/gmock.h>

#include "tests/reference/conv1d.h"
#include "tests/reference/values.h"
#include "tests/support/close.h"
#include "tests/support/devices.h"
#include "tests/support/files.h"

namespace seamoon::testing {
namespace {

Tensor sum_of(const Tensor& a, const Tensor& b) {
  std::vector<double> values = reference::values_of(a);
  std::ranges::transform(values, reference::values_of(b), values.begin(), std::plus{});
  return Tensor::from(values, a.shape());
}

TEST_P(EveryBackend, WeightsUsedTwiceGetBothGradients) {
  Random random(1);
  const Batch batch = reference::batch_of({20, 9}, 1);
  const Rows rows(batch, device());
  const Filter filter{trainable(reference::random_values({5, 3, 5}, random).to(device())),
                      trainable(reference::random_values({5}, random).to(device()))};
  const Tensor x = reference::random_packed(batch, 5, random, DType::f32);
  const Tensor dy = reference::random_packed(batch, 5, random, DType::f32);
  const Activation leaky{0.1F};
  Tape tape;
  const Tensor unused = conv1d(x.to(device()), rows, filter);
  tape.backward(conv1d(conv1d(x.to(device()), rows, filter, leaky), rows, filter), dy.to(device()));

  const Tensor sums = reference::conv1d(x, batch, filter);
  const auto second = reference::conv1d_gradients(
      reference::through_activation(sums, sums, batch, leaky), batch, filter, dy);
  const auto first = reference::conv1d_gradients(
      x, batch, filter, reference::through_activation(second.x, sums, batch, leaky));
  EXPECT_TRUE(close(gradient_of(filter.weight), sum_of(first.weight, second.weight), 1e-5));
  EXPECT_TRUE(close(gradient_of(filter.bias), sum_of(first.bias, second.bias), 1e-5));
}

TEST(Autograd, RecordsNothingWithoutATape) {
  const Rows rows(reference::batch_of({4}, 0), Device::host());
  const Tensor x = trainable(Tensor::zeros({4, 16}, DType::f32));
  const Tensor y = mask_gaps(x, rows);
  EXPECT_THAT(error_of([&] { Tape().backward(y, y); }), ::testing::HasSubstr("nothing trainable"));
  EXPECT_THAT(error_of([&] { gradient_of(x); }), ::testing::HasSubstr("no gradient"));
}

}  // namespace
}  // namespace seamoon::testing

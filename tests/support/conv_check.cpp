#include "tests/support/conv_check.h"

#include "engine/autograd.h"
#include "tests/reference/conv1d.h"
#include "tests/reference/values.h"
#include "tests/support/close.h"

namespace seamoon::testing {

Filter random_filter(const ConvCase& test, Random& random, DType dtype) {
  return {reference::random_values({test.out, test.taps, test.in}, random, dtype),
          reference::random_values({test.out}, random)};
}

Filter trainable_on(const Device& device, const Filter& filter) {
  return {trainable(filter.weight.to(device)), trainable(filter.bias.to(device))};
}

void check_conv(const Device& device, const ConvCase& test, DType dtype, double library_rounding) {
  SCOPED_TRACE(fmt::format("{} -> {}, {} taps, {}, {} sequences from {} rows", test.in, test.out,
                           test.taps, name_of(dtype), test.lengths.size(), test.lengths[0]));
  Random random(test.in + test.taps);
  Batch batch = reference::batch_of(test.lengths, test.taps / 2);
  batch.step = 5;
  const Rows rows(batch, device);
  const Filter filter = trainable_on(device, random_filter(test, random, dtype));
  const Tensor source =
      trainable(reference::random_packed(batch, test.in, random, dtype).to(device));
  const Tensor dy = reference::random_packed(batch, test.out, random, dtype).to(device);

  Tape tape;
  const Tensor x = test.before.slope == 1 ? source : activate(source, rows, test.before);
  const Tensor y = conv1d(x, rows, filter, test.after);
  tape.backward(y, dy);

  const double tolerance = rounding_tolerance(dtype) + library_rounding;
  const double weight_tolerance = rounding_tolerance(DType::f32) + library_rounding;
  const Tensor sums = reference::conv1d(x, batch, filter);
  EXPECT_TRUE(close(y, reference::through_activation(sums, sums, batch, test.after), tolerance));
  const Tensor d_sums = reference::through_activation(dy, y, batch, test.after).to(dtype);
  const auto want = reference::conv1d_gradients(x, batch, filter, d_sums);
  EXPECT_TRUE(close(gradient_of(filter.weight), want.weight, weight_tolerance));
  EXPECT_TRUE(close(gradient_of(filter.bias), want.bias, rounding_tolerance(DType::f32)));
  EXPECT_TRUE(close(gradient_of(source),
                    reference::through_activation(want.x, source, batch, test.before), tolerance));
}

}  // namespace seamoon::testing

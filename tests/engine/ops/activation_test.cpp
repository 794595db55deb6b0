#include "engine/ops/activation.h"

#include <algorithm>

#include "engine/autograd.h"
#include "tests/reference/conv1d.h"
#include "tests/reference/values.h"
#include "tests/support/close.h"
#include "tests/support/devices.h"

namespace seamoon::testing {
namespace {

// The known answers published with Random123.
TEST(Philox, GivesTheKnownAnswers) {
  const auto words = [](std::uint64_t key, kernels::RandomBits counter) {
    return bits_as<std::array<std::uint32_t, 4>>(kernels::philox(key, counter));
  };
  using Words = std::array<std::uint32_t, 4>;
  EXPECT_EQ(words(0, {}), (Words{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  EXPECT_EQ(words(0x299f31d0a4093822, {{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}}),
            (Words{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}));
}

TEST_P(EveryBackend, ActivationsAndTheirGradientsMatchThePlainLoop) {
  const Batch batch = reference::batch_of({1, 130, 31}, 3);
  const Rows rows(batch, device());
  for (const DType dtype : {DType::f32, DType::bf16}) {
    Random random(1);
    // The gaps hold values too, and some inputs are exactly zero.
    const Tensor values = reference::random_values({batch.rows(), 48}, random);
    std::fill_n(values.data<float>(), 20, 0.0F);
    const Tensor dy = reference::random_values(values.shape(), random).to(dtype);
    const auto check = [&](const Activation& rule, const auto& op) {
      const Tensor x = trainable(values.to(dtype).to(device()));
      Tape tape;
      const Tensor y = op(x);
      tape.backward(y, dy.to(device()));
      EXPECT_TRUE(
          close(y, reference::through_activation(x, x, batch, rule), rounding_tolerance(dtype)));
      EXPECT_TRUE(close(gradient_of(x), reference::through_activation(dy, x, batch, rule),
                        rounding_tolerance(dtype)));
    };
    check({}, [&](const Tensor& x) { return mask_gaps(x, rows); });
    check({0.01F}, [&](const Tensor& x) { return leaky_relu(x, rows, 0.01F); });
    check({1, 0.8, 7}, [&](const Tensor& x) { return dropout(x, rows, 0.8, 7); });
    check({0.01F, 0.3, 7}, [&](const Tensor& x) { return activate(x, rows, {0.01F, 0.3, 7}); });
  }
}

TEST_P(EveryBackend, DropoutKeepsItsShareAndFollowsASequenceIntoAnyBatch) {
  const auto mask = [&](int rows_before, int id, int step) {
    Batch batch(1);
    batch.step = step;
    batch.add(rows_before, 0, 99);
    batch.add(200, 0, id);
    const Tensor ones = Tensor::from(std::vector(batch.rows() * 256UL, 1.0F), {batch.rows(), 256});
    return dropout(ones.to(device()), Rows(batch, device()), 0.8, 5)
        .slice(rows_before + 1, 200)
        .to_host();
  };
  const Tensor first = mask(3, 7, 0);
  EXPECT_NEAR(static_cast<double>(std::ranges::count(first.values<float>(), 0.0F)) / 51200, 0.8,
              0.006);
  EXPECT_NEAR(std::ranges::max(first.values<float>()), 5, 1e-4);
  EXPECT_TRUE(same_bits(mask(40, 7, 0), first));
  EXPECT_FALSE(same_bits(mask(3, 8, 0), first));
  EXPECT_FALSE(same_bits(mask(3, 7, 1), first));
}

}  // namespace
}  // namespace seamoon::testing

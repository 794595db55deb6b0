#include "engine/ops/gather.h"

#include <cmath>

#include "tests/reference/values.h"
#include "tests/support/close.h"
#include "tests/support/devices.h"

namespace seamoon::testing {
namespace {

TEST_P(EveryBackend, GatherWidensEveryFiniteHalfAndZeroesTheGaps) {
  std::vector<f16> halves;
  std::vector<double> want;
  for (unsigned bits = 0; bits < 0x7C00; ++bits) {
    const int exponent = static_cast<int>(bits >> 10U), fraction = static_cast<int>(bits & 1023U);
    halves.push_back({static_cast<std::uint16_t>(bits | (bits % 3 == 0 ? 0x8000U : 0U))});
    want.push_back((bits % 3 == 0 ? -1 : 1) * (exponent == 0
                                                   ? std::ldexp(fraction, -24)
                                                   : std::ldexp(1024 + fraction, exponent - 25)));
  }
  const Tensor table = Tensor::from(halves, {992, 32}), exact = Tensor::from(want, {992, 32});
  EXPECT_TRUE(close(table.to(DType::f32), exact, 0));

  Batch batch(2);
  batch.add(900, 92, 0);
  batch.add(92, 0, 1);
  const Tensor y = gather({table.to(device())}, Rows(batch, device()));
  EXPECT_TRUE(close(y.slice(0, 900), exact.slice(92, 900), 0));
  EXPECT_TRUE(close(y.slice(900, 2), Tensor::zeros({2, 32}, DType::f32), 0));
  EXPECT_TRUE(close(y.slice(902, 92), exact.slice(0, 92), 0));
}

TEST(Noise, SeriesMatchTheLibrary) {
  Random random(1);
  for (int trial = 0; trial < 100000; ++trial) {
    const double x = kernels::uniform(random.bits() >> (trial % 32)),
                 angle = random.uniform(-1.5708F, 1.5708F);
    ASSERT_NEAR(kernels::logarithm(static_cast<float>(x)) / std::log(x), 1, 4e-7) << x;
    ASSERT_NEAR(kernels::sine(static_cast<float>(angle)), std::sin(angle), 3e-7) << angle;
  }
}

TEST_P(EveryBackend, GatherMultipliesByNormalNoise) {
  const Batch batch = reference::batch_of({500}, 0);
  const Tensor twos = Tensor::from(std::vector(500UL * 64, 2.0F), {500, 64});
  const Tensor y = gather({twos.to(device()), DType::f32, 0.25F, 3}, Rows(batch, device()));
  double mean = 0, square = 0, fourth = 0, with_neighbour = 0, last = 0;
  for (const double value : reference::values_of(y)) {
    const double normal = (value / 2 - 1) / 0.25;
    mean += normal / 32000;
    square += normal * normal / 32000;
    fourth += std::pow(normal, 4) / 32000;
    with_neighbour += normal * std::exchange(last, normal) / 32000;
  }
  // Each bound is four standard errors.
  EXPECT_NEAR(mean, 0, 0.023);
  EXPECT_NEAR(square, 1, 0.032);
  EXPECT_NEAR(fourth, 3, 0.22);
  EXPECT_NEAR(with_neighbour, 0, 0.023);
  EXPECT_TRUE(close(y, gather({twos, DType::f32, 0.25F, 3}, Rows(batch, Device::host())), 1e-5));
}

TEST_P(EveryBackend, FillTableConvertsAndPads) {
  const Tensor table = Tensor::empty({2, 16}, DType::bf16, device());
  fill_table(table, Tensor::from(std::vector{1.0, 2.0, 3.0, 4.0}, {2, 2}));
  std::vector<double> want(32);
  want[0] = 1, want[1] = 2, want[16] = 3, want[17] = 4;
  EXPECT_EQ(reference::values_of(table), want);
}

}  // namespace
}  // namespace seamoon::testing

#include "engine/tensor.h"

#include <gmock/gmock.h>

#include <cmath>
#include <limits>

#include "tests/reference/values.h"
#include "tests/support/close.h"
#include "tests/support/devices.h"
#include "tests/support/files.h"

namespace seamoon::testing {
namespace {

using ::testing::HasSubstr;

TEST(Tensor, RoundsToBf16ToNearestEvenInVectorsAndInTails) {
  const std::vector<std::pair<float, double>> cases{{1 + 0x1p-8F, 1},
                                                    {1 + 0x3p-8F, 1 + 0x1p-6},
                                                    {1 + 0x1.01p-8F, 1 + 0x1p-7},
                                                    {-3.4e38F, -INFINITY}};
  for (const auto& [value, rounded] : cases) {
    EXPECT_EQ(reference::values_of(Tensor::from(std::vector(19, value), {19}).to(DType::bf16)),
              std::vector(19, rounded));
  }
  const Tensor nans = Tensor::from(std::vector(19, bits_as<float>(0x7FFFFFFFU)), {19});
  EXPECT_THAT(reference::values_of(nans.to(DType::bf16)), ::testing::Each(::testing::IsNan()));
}

TEST(Tensor, FindsTheFirstValueThatIsNotFinite) {
  for (const DType dtype : {DType::f32, DType::bf16, DType::f64}) {
    for (const int at : {0, 31, 32, 99}) {
      std::vector values(100, 3e38F);
      EXPECT_EQ(find_non_finite(Tensor::from(values, {100}).to(dtype)), std::nullopt);
      values[at] = at % 2 == 0 ? NAN : -INFINITY;
      EXPECT_EQ(find_non_finite(Tensor::from(values, {100}).to(dtype)), at);
    }
  }
}

TEST(Tensor, RefusesViewsThatDoNotFit) {
  const Tensor x = Tensor::zeros({4, 3}, DType::f32);
  EXPECT_THAT(error_of([&] { std::ignore = x.slice(2, 3); }),
              HasSubstr("3 rows from row 2 of [4, 3]"));
  EXPECT_THAT(error_of([&] { std::ignore = x.reshape({5}); }),
              HasSubstr("cannot view [4, 3] as [5]"));
  EXPECT_THAT(error_of([&] { std::ignore = x.data<double>(); }),
              HasSubstr("fp32 was used as fp64"));
}

TEST_P(EveryBackend, ArenaNeverOverlapsLiveTensorsAndStopsAllocating) {
  const auto step = [&] {
    Random random(1);
    std::vector<Tensor> live(20);
    for (int turn = 0; turn < 300; ++turn) {
      const Tensor made = Tensor::empty({1 + random.below(1 << 20)}, DType::u8, device());
      for (const Tensor& other : live) {
        ASSERT_TRUE(other.raw() + other.bytes() <= made.raw() ||
                    made.raw() + made.bytes() <= other.raw());
      }
      live[random.below(20)] = made;
    }
  };
  device().with_arena(step);
  const std::int64_t allocations = device().allocations();
  EXPECT_LE(allocations, 6);  // of 4 MB, for 10 MB that are live at a time out of 150
  device().with_arena(step);
  EXPECT_EQ(device().allocations(), allocations);
}

TEST(Arena, ReportsATensorThatOutlivesItsStep) {
  const Device device = Device::cpu(1);
  Tensor kept;
  EXPECT_THAT(
      error_of([&] { device.with_arena([&] { kept = Tensor::empty({1}, DType::f32, device); }); }),
      HasSubstr("outlived"));
}

TEST(Comparison, FailsOnNanAndOnOneWrongElement) {
  const Tensor want = Tensor::from(std::vector(1000, 1.0F), {1000}), got = want.clone();
  EXPECT_TRUE(close(got, want, 0));
  got.data<float>()[7] = 1.001F;
  EXPECT_THAT(close(got, want, 1e-4).message(), HasSubstr("element 7"));
  got.data<float>()[7] = NAN;
  EXPECT_FALSE(close(got, want, 1e9));
}

}  // namespace
}  // namespace seamoon::testing

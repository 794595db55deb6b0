// The benchmark's own logic, on shapes too small for the times to mean anything.

#include "bench/cases.h"

#include <gmock/gmock.h>

#include <numeric>

#include "bench/workload.h"
#include "tests/support/devices.h"
#include "tests/support/files.h"
#include "tests/support/tables.h"

namespace seamoon::testing {
namespace {

const std::vector<bench::Layer> kLayers{{32, 24, 1, 0, 0.8, true}, {24, 9, 4, 0.8, 0}};

TEST_P(EveryBackend, BenchChecksAndReportsEachPass) {
  std::vector<bench::Result> results;
  bench::measure_layers({.device = device(),
                         .seconds = 0,
                         .rows = {90},
                         .report = [&](const bench::Result& result) { results.push_back(result); }},
                        kLayers);
  ASSERT_EQ(results.size(), 5);
  EXPECT_EQ(results[3].name, "data gradient 24>9 x4, 90 rows, dropout");
  EXPECT_EQ(results[3].flops, 2 * 90 * 24 * 9 * 4);
  if (is_emulated()) {
    EXPECT_THAT(results[3].library, ::testing::StartsWith("cu"));
  }
}

TEST_P(EveryGpu, TuningCoversEveryNumberOfRows) {
  const kernels::cuda::Tuning table = bench::tune({.device = device(),
                                                   .precision = DType::bf16,
                                                   .seconds = 0,
                                                   .rows = {80, 40},
                                                   .report = [](const bench::Result&) {}},
                                                  {kLayers[1]});
  EXPECT_EQ(table.card, gpu().card().name);
  for (const int rows : {1, 60, 61, 1000000}) {
    for (const bench::Pass pass : kernels::cuda::kPasses) {
      const kernels::ConvShape shape{rows, 24, 9, 4, DType::bf16};
      EXPECT_THAT(gpu().candidates(pass, shape),
                  ::testing::Contains(table.find(pass, shape).value_or("")));
    }
  }
}

TEST(Bench, RefusesToTimeAWrongResult) {
  EXPECT_EQ(error_of([] { bench::require_right("it", 1e-5, 1e-4); }), "");
  EXPECT_THAT(error_of([] { bench::require_right("it", 2e-4, 1e-4); }),
              ::testing::HasSubstr("it is wrong"));
  EXPECT_NE(error_of([] { bench::require_right("it", NAN, 1e-4); }), "");
}

TEST(Bench, ReportsTheMedianWithoutTheWarmUp) {
  std::vector<double> times{2, 100, 1, 1000};
  const bench::Timing timing = bench::repeat(0, [&] {
    const double time = times.back();
    times.pop_back();
    return time;
  });
  EXPECT_EQ(timing.seconds, 2);
}

TEST(Bench, LengthsFollowThePublishedDistribution) {
  NEEDS_SHARED_DATA();
  std::vector<double> real;
  for (const Record& record :
       read_records(shared_path("published/utils/splits/stats_weighted.csv"))) {
    real.push_back(record.number("ref_len"));
  }
  std::vector<int> ours = bench::typical_lengths(static_cast<int>(real.size()));
  std::ranges::sort(real);
  std::ranges::sort(ours);
  for (std::size_t i = real.size() / 25; i < real.size(); i += real.size() / 25 + 1)
    EXPECT_NEAR(ours[i] / real[i], 1, 0.04) << i;
}

}  // namespace
}  // namespace seamoon::testing

#include <gmock/gmock.h>

#include "engine/open_device.h"
#include "tests/support/program.h"

namespace seamoon::testing {
namespace {

using ::testing::HasSubstr;

TEST(Doctor, DescribesTheMachine) {
  const Outcome outcome = run_seamoon({"doctor"});
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("processor: " + Device::cpu().info().name));
  EXPECT_THAT(outcome.out, HasSubstr(open_device({}).is_gpu() ? "checks passed" : "GPU: no"));
}

TEST(Doctor, FailsIfTheGpuAskedForIsNotThere) {
  const Outcome outcome = run_seamoon({"doctor", "-d", "cuda:999"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("cuda:999: "));
}

}  // namespace
}  // namespace seamoon::testing

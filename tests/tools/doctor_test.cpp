#include <gmock/gmock.h>

#include "engine/open_device.h"
#include "tests/support/environment.h"
#include "tests/support/program.h"

namespace seamoon::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

TEST(Doctor, DescribesTheMachine) {
  const Outcome outcome = run_seamoon({"doctor"});
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("processor: " + Device::cpu().info().name));
  EXPECT_THAT(outcome.out, HasSubstr(open_device({}).is_gpu() ? "checks passed" : "GPU: no"));
}

TEST(Doctor, NamesWhatIsMissingWithoutFailing) {
  EXPECT_THAT(run_seamoon({"doctor", "-d", "cpu"}).out,
              AllOf(HasSubstr("PNG files: libpng"), HasSubstr("alignments: mafft\n")));
  Environment environment;
  environment.set("PATH", "/nowhere");
  const Outcome outcome = run_seamoon({"doctor", "-d", "cpu"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, HasSubstr("alignments: not available (optional): the program mafft"));
}

TEST(Doctor, FailsIfTheGpuAskedForIsNotThere) {
  const Outcome outcome = run_seamoon({"doctor", "-d", "cuda:999"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("cuda:999: "));
}

}  // namespace
}  // namespace seamoon::testing

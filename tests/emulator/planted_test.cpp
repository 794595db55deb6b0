#include "tests/emulator/planted.h"

#include <gmock/gmock.h>

#include "tests/emulator/emulator.h"
#include "tests/reference/conv1d.h"
#include "tests/reference/values.h"
#include "tests/support/close.h"
#include "tests/support/conv_check.h"
#include "tests/support/files.h"
#include "tests/support/intercepted.h"

namespace seamoon::testing {
namespace {

namespace cuda = kernels::cuda;
using ::testing::HasSubstr;

// What gives the bug away; empty if nothing does.
std::string symptom_of(const std::string& bug) {
  const cuda::emulator::Configured configured({.count_bank_conflicts = true});
  const Device device(std::make_unique<Intercepted>(
      cuda::emulated::open({}), [&](kernels::Backend& backend, const kernels::Kernel& kernel) {
        const auto* forward = std::get_if<kernels::ConvForward>(&kernel);
        if (!forward) return backend.run(kernel);
        backend.synchronize();
        cuda::emulator::planted_kernels().at(bug)(*forward,
                                                  dynamic_cast<cuda::Gpu&>(backend).card());
      }));
  Random random(1);
  const Batch batch = reference::batch_of({100}, 2);
  const Filter filter = random_filter({192, 64, 5, {}}, random, DType::bf16);
  const Tensor x = reference::random_packed(batch, 192, random, DType::bf16);
  Tensor y;
  std::string fault = error_of(
      [&] { y = conv1d(x.to(device), Rows(batch, device), trainable_on(device, filter)); });
  if (!fault.empty()) return fault;
  if (!close(y, reference::conv1d(x, batch, filter), rounding_tolerance(DType::bf16)))
    return "wrong values";
  return cuda::emulator::counts().bank_conflicts > 0 ? "bank conflicts" : "";
}

TEST(PlantedBugs, TheKernelWithoutOneShowsNoSymptom) { EXPECT_EQ(symptom_of("none"), ""); }

TEST(PlantedBugs, EachIsCaught) {
  EXPECT_EQ(symptom_of("no_stage_barrier"), "wrong values");
  EXPECT_EQ(symptom_of("no_epilogue_barrier"), "wrong values");
  EXPECT_EQ(symptom_of("short_wait"), "wrong values");
  EXPECT_EQ(symptom_of("short_halo"), "wrong values");
  EXPECT_EQ(symptom_of("no_swizzle"), "bank conflicts");
  EXPECT_THAT(symptom_of("no_bounds_check"), HasSubstr("copied from outside any allocation"));
}

}  // namespace
}  // namespace seamoon::testing

#include "engine/self_check.h"

#include <gmock/gmock.h>

#include <set>

#include "tests/support/devices.h"
#include "tests/support/files.h"
#include "tests/support/intercepted.h"

namespace seamoon::testing {
namespace {

using kernels::Backend;
using kernels::Kernel;
using ::testing::HasSubstr;

Device intercepted(const Intercepted::Run& run) {
  return Device(std::make_unique<Intercepted>(Device::cpu(1).backend().new_stream(1), run));
}

Device with_wrong_slope() {
  return intercepted([](Backend& backend, Kernel kernel) {
    if (auto* gradient = std::get_if<kernels::ConvDataGradient>(&kernel)) {
      gradient->activation.slope *= 1.01F;
    }
    backend.run(kernel);
  });
}

TEST_P(EveryBackend, PassesTheSelfCheck) {
  const auto checks = self_check(device());
  EXPECT_GE(checks.size(), device().is_gpu() ? 40 : 12);
  for (const KernelCheck& check : checks)
    EXPECT_TRUE(check.passed()) << check.name << ": " << check.error;
}

TEST(SelfCheck, RunsEveryKernel) {
  std::set<std::size_t> seen;
  self_check(intercepted([&](Backend& backend, const Kernel& kernel) {
    seen.insert(kernel.index());
    backend.run(kernel);
  }));
  for (std::size_t index = 0; index < std::variant_size_v<Kernel::variant>; ++index) {
    EXPECT_TRUE(seen.contains(index)) << "engine/self_check/exercises.cpp never runs kernel "
                                      << index << ", counted from 0 in kernels/kernel.h";
  }
}

TEST(SelfCheck, StopsAWrongDeviceEveryTime) {
  const Scratch cache;
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_THAT(error_of([&] { self_check_once(with_wrong_slope(), cache.path()); }),
                HasSubstr("disagrees with the CPU on convolution and activation, fp32"));
  }
}

TEST(SelfCheck, RunsOnceForEachDevice) {
  const Scratch cache;
  EXPECT_TRUE(self_check_once(Device::cpu(1), cache.path()));
  EXPECT_FALSE(self_check_once(Device::cpu(1), cache.path()));
  EXPECT_TRUE(self_check_once(Device::cpu(2), cache.path()));
}

TEST(SelfCheck, RunsEachTimeWithoutAWritableCache) {
  const Scratch scratch;
  write_file(scratch / "file", "");
  for (const Path& cache : {scratch / "file", scratch / "file", Path()}) {
    EXPECT_TRUE(self_check_once(Device::cpu(1), cache));
  }
}

}  // namespace
}  // namespace seamoon::testing

#include "tests/support/devices.h"

#include <algorithm>

#include "kernels/cpu/backend.h"
#include "kernels/error.h"

namespace seamoon::testing {

void EveryBackend::SetUp() {
  for (const auto set : kernels::cpu::instruction_sets()) {
    // Three threads split the work unevenly.
    if (name_of(set) == GetParam()) device_.emplace(kernels::cpu::open({3, set}));
  }
  if (!device_) GTEST_SKIP() << "this processor has no " << GetParam();
}

const Device& EveryBackend::device() const {
  if (!device_) fail("the test has no device");
  return *device_;
}

INSTANTIATE_TEST_SUITE_P(, EveryBackend,
                         ::testing::Values("baseline", "avx2", "avx512", "avx512_bf16"),
                         [](const auto& backend) { return backend.param; });

}  // namespace seamoon::testing

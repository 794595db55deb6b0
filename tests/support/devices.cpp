#include "tests/support/devices.h"

#include <algorithm>

#include "kernels/cpu/backend.h"
#include "kernels/error.h"
#include "tests/emulator/emulator.h"
#include "tests/support/files.h"

namespace seamoon::testing {

namespace {

Device open_gpu(const std::string& name, const kernels::cuda::Options& options) {
  if (name == "cuda") return Device(kernels::cuda::open(options));
#ifdef SEAMOON_HAS_EMULATOR
  return Device(kernels::cuda::emulated::open(options));
#else
  fail("this build has no emulator, which needs the CUDA toolkit's headers");
#endif
}

}  // namespace

void EveryBackend::SetUp() {
  if (GetParam() == "cuda" || is_emulated()) {
    const std::string reason = error_of([&] { device_ = open_gpu(GetParam(), {}); });
    if (device_) return;
    ASSERT_FALSE(is_required(is_emulated() ? "emulator" : "gpu")) << reason;
    GTEST_SKIP() << reason;
  }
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

kernels::cuda::Gpu& EveryGpu::gpu() const {
  return dynamic_cast<kernels::cuda::Gpu&>(device().backend());
}

Device EveryGpu::open(const kernels::cuda::Options& options) {
  return open_gpu(GetParam(), options);
}

INSTANTIATE_TEST_SUITE_P(, EveryGpu, ::testing::Values("emulated", "cuda"),
                         [](const auto& backend) { return backend.param; });
INSTANTIATE_TEST_SUITE_P(, EveryBackend,
                         ::testing::Values("baseline", "avx2", "avx512", "avx512_bf16", "emulated",
                                           "cuda"),
                         [](const auto& backend) { return backend.param; });

}  // namespace seamoon::testing

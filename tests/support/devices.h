// Runs a test on every back end: each instruction set of this processor, the emulator, and a GPU.
#pragma once

#include <gtest/gtest.h>

#include <optional>
#include <string>
#include <vector>

#include "engine/device.h"
#include "kernels/cuda/backend.h"

namespace seamoon::testing {

// Its parameter is the back end's name. One that this machine lacks is skipped, with the reason.
class EveryBackend : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;

  [[nodiscard]] const Device& device() const;
  [[nodiscard]] static bool is_emulated() { return GetParam().starts_with("emulated"); }

 private:
  std::optional<Device> device_;
};

// The same, for the emulator and a real GPU alone.
class EveryGpu : public EveryBackend {
 protected:
  [[nodiscard]] kernels::cuda::Gpu& gpu() const;
  [[nodiscard]] static Device open(const kernels::cuda::Options& options);
};

}  // namespace seamoon::testing

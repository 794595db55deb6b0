// Copies of the forward kernel that ships, each with one bug that CMakeLists.txt has planted.
#pragma once

#include <map>
#include <string>

#include "kernels/cuda/tiles.h"

namespace seamoon::kernels::cuda::emulator {

// Runs a bf16 convolution in tiles of 64 x 64, and waits for it.
using PlantedKernel = void (*)(const ConvForward&, const Card&);

inline std::map<std::string, PlantedKernel>& planted_kernels() {
  static std::map<std::string, PlantedKernel> by_bug;
  return by_bug;
}

}  // namespace seamoon::kernels::cuda::emulator

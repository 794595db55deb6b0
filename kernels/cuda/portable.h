#pragma once

#include "kernels/backend.h"
#include "kernels/cuda/stream.h"

namespace seamoon::kernels::cuda::SEAMOON_TARGET {

// Launches the kernel if it is an ItemKernel or a TeamKernel.
void launch_portable(const Kernel& kernel, const Stream& stream);

}  // namespace seamoon::kernels::cuda::SEAMOON_TARGET

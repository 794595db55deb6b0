#pragma once

#include "kernels/cuda/stream.h"
#include "kernels/shared_library.h"

namespace seamoon::kernels::cuda::SEAMOON_TARGET {

// `major` is that of the headers that we were compiled with.
inline SharedLibrary nvidia_library(std::string_view name, int major) {
  return SharedLibrary(fmt::format("lib{}.so.{}", name, major),
                       {runtime::dlopen, runtime::dlsym, runtime::dlerror});
}

}  // namespace seamoon::kernels::cuda::SEAMOON_TARGET

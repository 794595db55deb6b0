#include "kernels/cuda/library.h"

#include "kernels/error.h"

namespace seamoon::kernels::cuda::SEAMOON_TARGET {

SharedLibrary::SharedLibrary(const std::string& name, int major)
    : file_(fmt::format("lib{}.so.{}", name, major)),
      handle_(runtime::dlopen(file_.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (!handle_) fail("{} (is its folder in LD_LIBRARY_PATH?)", runtime::dlerror());
}

void* SharedLibrary::find(const char* function) const {
  void* address = runtime::dlsym(handle_, function);
  require(address != nullptr, "{} has no function {}", file_, function);
  return address;
}

}  // namespace seamoon::kernels::cuda::SEAMOON_TARGET

#include "tests/emulator/libraries.h"

#include <target/runtime.h>

namespace seamoon::kernels::cuda::emulator {

const Libraries& stand_ins() {
  static const Libraries libraries = [] {
    Libraries all;
    add_driver(all);
    add_cublas(all);
    add_cusolver(all);
#ifdef SEAMOON_HAS_CUDNN
    add_cudnn(all);
#endif
#ifdef SEAMOON_HAS_NCCL
    add_nccl(all);
#endif
    return all;
  }();
  return libraries;
}

namespace runtime {

char* dlerror() {
  static std::string reason = "cannot open shared object file";
  return reason.data();
}

void* dlopen(const char* file, int /*flags*/) {
  const auto found = stand_ins().find(file);
  return found == stand_ins().end() ? nullptr : const_cast<Exports*>(&found->second);
}

void* dlsym(void* library, const char* name) {
  const Exports& exports = *static_cast<Exports*>(library);
  return exports.contains(name) ? exports.at(name) : nullptr;
}

}  // namespace runtime
}  // namespace seamoon::kernels::cuda::emulator

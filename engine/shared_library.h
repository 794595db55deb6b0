// Libraries that few runs need are loaded when first used. Linked, they would slow every start.
#pragma once

#include <dlfcn.h>

#include "kernels/error.h"

namespace seamoon {

// Never unloaded: libraries leave threads and exit handlers behind.
class SharedLibrary {
 public:
  explicit SharedLibrary(const char* file) : file_(file), handle_(dlopen(file, RTLD_LAZY)) {
    if (handle_ == nullptr) fail("{} (is it installed, and in LD_LIBRARY_PATH?)", dlerror());
  }

  template <class Pointer>
  [[nodiscard]] Pointer find(const char* symbol) const {
    void* address = dlsym(handle_, symbol);
    require(address != nullptr, "{} has no symbol {}", file_, symbol);
    return reinterpret_cast<Pointer>(address);
  }

 private:
  const char* file_;
  void* handle_;
};

// A member of a table derived from SharedLibrary, with the name and the type of the library's
// symbol. The name may be a macro for a versioned one.
#define SEAMOON_SYMBOL(name) SEAMOON_EXPANDED_SYMBOL(name)
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define SEAMOON_EXPANDED_SYMBOL(name) decltype(&::name) name = find<decltype(&::name)>(#name)

}  // namespace seamoon

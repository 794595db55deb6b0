// Libraries that few runs need are loaded when first used. Linked, they would slow every start, and
// stop the program from starting where they are missing.
#pragma once

#include <dlfcn.h>

#include <string>
#include <utility>

#include "kernels/error.h"

namespace seamoon {

// The system's, unless the CUDA emulator stands in for it.
struct Loader {
  void* (*open)(const char* file, int flags) = ::dlopen;
  void* (*find)(void* library, const char* symbol) = ::dlsym;
  char* (*error)() = ::dlerror;
};

// Never unloaded: libraries leave threads and exit handlers behind.
class SharedLibrary {
 public:
  // Bound at once, since a symbol that lazy binding misses ends the process.
  explicit SharedLibrary(std::string file, const Loader& loader = {})
      : file_(std::move(file)), loader_(loader), handle_(loader.open(file_.c_str(), RTLD_NOW)) {
    if (handle_ == nullptr) fail("{} (is it installed, and in LD_LIBRARY_PATH?)", loader.error());
  }

  [[nodiscard]] const std::string& file() const { return file_; }

  template <class Pointer>
  [[nodiscard]] Pointer find(const char* symbol) const {
    void* address = loader_.find(handle_, symbol);
    require(address != nullptr, "{} has no symbol {}", file_, symbol);
    return reinterpret_cast<Pointer>(address);
  }

 private:
  std::string file_;
  Loader loader_;
  void* handle_;
};

// A member of a table derived from SharedLibrary, with the name and the type of the library's
// symbol. The name may be a macro for a versioned one.
#define SEAMOON_SYMBOL(name) SEAMOON_EXPANDED_SYMBOL(name)
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define SEAMOON_EXPANDED_SYMBOL(name) decltype(&::name) name = find<decltype(&::name)>(#name)

}  // namespace seamoon

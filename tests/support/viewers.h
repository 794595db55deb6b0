// Debian's PyMOL, ProDy and Chromium, which open what the product writes.
#pragma once

#include "tests/support/files.h"

namespace seamoon::testing {

inline constexpr const char* kChromium = "/usr/bin/chromium";
inline constexpr const char* kPython = "/usr/bin/python3";
inline constexpr const char* kPymol = "/usr/lib/python3/dist-packages/pymol";
inline constexpr const char* kPrody = "/usr/lib/python3/dist-packages/prody";

#define NEEDS_VIEWER(path)                                                                \
  if (!std::filesystem::exists(path)) {                                                   \
    ASSERT_FALSE(::seamoon::testing::is_required("viewers")) << (path) << " is required"; \
    GTEST_SKIP() << (path) << " is not installed";                                        \
  }

}  // namespace seamoon::testing

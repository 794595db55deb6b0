#pragma once

#include <fmt/core.h>

#include <functional>
#include <string>
#include <string_view>

namespace seamoon {

// Tells whether bytes have changed, at gigabytes a second. Another standard library gives another
// value, which only costs doing the work again.
inline std::string fingerprint(std::string_view bytes) {
  static_assert(sizeof(std::size_t) == 8);
  return fmt::format("{:016x}", std::hash<std::string_view>{}(bytes));
}

}  // namespace seamoon

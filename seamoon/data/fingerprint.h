#pragma once

#include <fmt/format.h>

#include <functional>
#include <string>
#include <string_view>

#include "engine/io/file.h"

namespace seamoon {

// Tells whether bytes have changed, at gigabytes a second. Another standard library gives another
// value, so that files pass for changed: none is lost by that.
inline std::string fingerprint(std::string_view bytes) {
  static_assert(sizeof(std::size_t) == 8);
  return fmt::format("{:016x}", std::hash<std::string_view>{}(bytes));
}

// The same without reading the file: its place, size and time stand for it. Empty for what has no
// size, such as a pipe.
inline std::string file_stamp(const Path& file) {
  std::error_code failed;
  const auto size = file_size(file, failed);
  if (failed) return "";
  return fmt::format("{} {} {}", canonical(file, failed).string(), size,
                     last_write_time(file, failed).time_since_epoch().count());
}

// Of a language model's gigabytes.
inline std::string encoder_stamp(const Path& folder) {
  std::string stamp;
  for (const Path& file : files_in(folder)) stamp += '\n' + file_stamp(file);
  return stamp;
}

}  // namespace seamoon

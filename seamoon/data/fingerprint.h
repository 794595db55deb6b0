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

// The same for a language model, whose gigabytes are not read: its files' sizes and times stand for
// them.
inline std::string encoder_stamp(const Path& folder) {
  std::string stamp;
  for (const Path& file : files_in(folder)) {
    stamp += fmt::format("\n{} {} {}", canonical(file).string(), file_size(file),
                         last_write_time(file).time_since_epoch().count());
  }
  return stamp;
}

}  // namespace seamoon

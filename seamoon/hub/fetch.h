#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "engine/io/file.h"

namespace seamoon {

// Told of each file that has to be fetched. Any member may be empty.
struct DownloadListener {
  // Before the first byte is kept, and again after a cut. `total` is 0 if unknown; `held` bytes
  // came from an earlier attempt.
  std::function<void(const std::string& url, std::int64_t total, std::int64_t held)> started{};
  std::function<void(std::int64_t bytes)> received{};
  std::function<void()> finished{};
};

namespace hub {

// Makes `target` a file with this digest (see checksum.h), unless it is one. It appears only when
// whole and verified. What a failed or killed attempt received is kept for the next, and a second
// process that wants the same file waits for the first.
void fetch(const std::string& url, const std::string& digest, const Path& target,
           const DownloadListener& listener);

}  // namespace hub
}  // namespace seamoon

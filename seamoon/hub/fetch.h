#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "engine/io/file.h"

namespace seamoon {

// Told of a set of files that has to be fetched. Any member may be empty.
struct DownloadListener {
  // Once, before the first byte. `total` is 0 if unknown; `held` bytes of it came earlier.
  std::function<void(const std::string& what, std::int64_t total, std::int64_t held)> started{};
  // Negative for bytes that are thrown away.
  std::function<void(std::int64_t bytes)> received{};
  std::function<void()> finished{};
  // Before a wait for a busy server, which may come before `started`.
  std::function<void(long status, std::int64_t seconds)> waiting{};
};

namespace hub {

struct RemoteFile {
  std::string url;
  std::string digest;  // see checksum.h
  std::int64_t size;   // 0 has the server asked
  Path target;
};

// Makes each target a file with its digest, unless it is one, in order. It appears only when whole
// and verified. What a failed or killed attempt received is kept for the next, and a second process
// that wants the same file waits for the first.
void fetch(std::vector<RemoteFile> files, const DownloadListener& listener);

}  // namespace hub
}  // namespace seamoon

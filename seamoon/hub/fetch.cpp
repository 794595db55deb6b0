#include "seamoon/hub/fetch.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "engine/io/text.h"
#include "kernels/error.h"
#include "seamoon/hub/checksum.h"
#include "seamoon/hub/environment.h"
#include "seamoon/hub/http.h"

namespace seamoon::hub {
namespace {

bool is_file_with(const Path& path, const std::string& digest) {
  std::error_code unreadable;
  return is_regular_file(path, unreadable) && has_digest(map_file(path).bytes(), digest);
}

// The start of a file, which outlives the process and is locked while open.
class PartialFile {
 public:
  explicit PartialFile(Path path)
      : path_(std::move(path)),
        descriptor_(open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666)) {
    check(descriptor_ >= 0);
    flock(descriptor_, LOCK_EX);  // some cluster file systems have no locks
  }
  PartialFile(const PartialFile&) = delete;
  PartialFile& operator=(const PartialFile&) = delete;
  ~PartialFile() { close(descriptor_); }

  [[nodiscard]] const Path& path() const { return path_; }
  [[nodiscard]] std::int64_t size() const { return lseek(descriptor_, 0, SEEK_END); }
  void clear() const { check(ftruncate(descriptor_, 0) == 0); }

  void append(std::string_view bytes) const {
    while (!bytes.empty()) {
      const ssize_t count = write(descriptor_, bytes.data(), bytes.size());
      check(count >= 0);
      bytes.remove_prefix(count);
    }
  }

  void rename_to(const Path& target) const {
    check(fsync(descriptor_) == 0 && std::rename(path_.c_str(), target.c_str()) == 0);
  }

 private:
  void check(bool succeeded) const {
    if (!succeeded)
      fail("cannot write {}: {}", path_.string(), std::generic_category().message(errno));
  }

  Path path_;
  int descriptor_;
};

// One request for the rest of the file.
Response extend(const PartialFile& file, const std::string& url, const DownloadListener& listener) {
  bool started = false;
  const auto receive = [&](const Response& head, std::string_view bytes) {
    if (!std::exchange(started, true)) {
      if (head.status == 200) file.clear();  // the server ignores ranges
      const auto rest = parse_number<std::int64_t>(head.header("content-length"));
      if (listener.started) listener.started(url, rest ? file.size() + *rest : 0, file.size());
    }
    file.append(bytes);
    if (listener.received) listener.received(std::ssize(bytes));
  };
  Response response = request(url, file.size(), receive);
  if (started && listener.finished) listener.finished();
  return response;
}

// Goes on after a cut for as long as that gets further.
void complete(const PartialFile& file, const std::string& url, const DownloadListener& listener) {
  constexpr long kNothingLeft = 416;
  constexpr int kMostIdleAttempts = 3;
  std::int64_t furthest = file.size();
  for (int idle = 0;;) {
    const Response response = extend(file, url, listener);
    if (response.status == kNothingLeft || (response.has_content() && response.failure.empty()))
      return;
    idle = file.size() > furthest ? 0 : idle + 1;
    furthest = std::max(furthest, file.size());
    const bool may_pass = response.has_content() || response.status >= 500;
    require(may_pass && idle < kMostIdleAttempts, "{}", response.problem());
  }
}

}  // namespace

void fetch(const std::string& url, const std::string& digest, const Path& target,
           const DownloadListener& listener) {
  if (is_file_with(target, digest)) return;
  require_online();
  make_directories(target.parent_path());
  const PartialFile file(target.parent_path() /
                         fmt::format(".{}.{:.12}.part", target.filename().string(), digest));
  if (is_file_with(target, digest)) {  // another process held the lock
    unlink(file.path().c_str());
    return;
  }
  // If bytes from before are wrong, a fresh start may still succeed.
  for (int attempts = file.size() > 0 ? 2 : 1; attempts > 0; --attempts) {
    complete(file, url, listener);
    if (is_file_with(file.path(), digest)) return file.rename_to(target);
    file.clear();
  }
  fail("what arrived does not have the digest {}, and was discarded", digest);
}

}  // namespace seamoon::hub

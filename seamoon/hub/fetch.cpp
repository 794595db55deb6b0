#include "seamoon/hub/fetch.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <set>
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

Path partial_path(const RemoteFile& file) {
  return file.target.parent_path() /
         fmt::format(".{}.{:.12}.part", file.target.filename().string(), file.digest);
}

class Fetcher {
 public:
  explicit Fetcher(const DownloadListener& listener)
      : listener_(listener), client_(listener.waiting) {}

  // 0 if the server does not say.
  std::int64_t size_at(std::string url) {
    for (int redirects = 0; redirects <= kMostRedirects && !url.empty(); ++redirects) {
      const Response head = client_.request(url);
      if (head.has_content())
        return parse_number<std::int64_t>(head.header("content-length")).value_or(0);
      url = head.redirect;
    }
    return 0;
  }

  void fetch(const RemoteFile& remote) {
    make_directories(remote.target.parent_path());
    const PartialFile file(partial_path(remote));
    if (is_file_with(remote.target, remote.digest)) {  // another process held the lock
      unlink(file.path().c_str());
      return;
    }
    // If bytes from before are wrong, a fresh start may still succeed.
    for (int attempts = file.size() > 0 ? 2 : 1; attempts > 0; --attempts) {
      complete(file, remote);
      if (is_file_with(file.path(), remote.digest)) return file.rename_to(remote.target);
      discard(file);
    }
    fail("what arrived does not have the digest {}, and was discarded", remote.digest);
  }

 private:
  void count(std::int64_t bytes) const {
    if (listener_.received) listener_.received(bytes);
  }

  void discard(const PartialFile& file) const {
    count(-file.size());
    file.clear();
  }

  // One request for the rest of the file.
  Response extend(const PartialFile& file, const RemoteFile& remote) {
    bool started = false;
    const auto receive = [&](const Response& head, std::string_view bytes) {
      if (!std::exchange(started, true) && head.status == 200) discard(file);  // it ignores ranges
      if (remote.size > 0 && file.size() + std::ssize(bytes) > remote.size) {
        discard(file);
        fail("more than its {} bytes arrived, and were discarded", remote.size);
      }
      file.append(bytes);
      count(std::ssize(bytes));
    };
    return client_.request(remote.url, file.size(), receive);
  }

  // Goes on after a cut for as long as that gets further.
  void complete(const PartialFile& file, const RemoteFile& remote) {
    constexpr long kNothingLeft = 416;
    constexpr int kMostIdleAttempts = 3;
    std::int64_t furthest = file.size();
    for (int idle = 0;;) {
      const Response response = extend(file, remote);
      if (response.status == kNothingLeft || (response.has_content() && response.failure.empty()))
        return;
      idle = file.size() > furthest ? 0 : idle + 1;
      furthest = std::max(furthest, file.size());
      require(response.has_content() && idle < kMostIdleAttempts, "{}", response.problem());
    }
  }

  const DownloadListener& listener_;
  Client client_;
};

void announce(const std::vector<RemoteFile>& files, const DownloadListener& listener) {
  std::int64_t total = 0, held = 0;
  for (const RemoteFile& file : files) {
    std::error_code absent;
    const auto size = static_cast<std::int64_t>(file_size(partial_path(file), absent));
    held += absent ? 0 : size;
    total += file.size;
  }
  if (std::ranges::count(files, 0, &RemoteFile::size) > 0) total = 0;
  const std::string largest =
      without_login(std::ranges::max_element(files, {}, &RemoteFile::size)->url);
  listener.started(
      files.size() == 1 ? largest : fmt::format("{} and {} more", largest, files.size() - 1), total,
      held);
}

// Says how to get `missing` by hand if `work` fails on the first of them.
void with_advice(std::span<const RemoteFile> missing, const std::function<void()>& work) {
  constexpr std::size_t kMostNamed = 10;
  try {
    work();
  } catch (const Error& error) {
    std::string advice;
    for (const RemoteFile& file : missing.first(std::min(missing.size(), kMostNamed))) {
      advice += fmt::format("\n    {} as {}", without_login(file.url), file.target.string());
      if (std::error_code absent; exists(file.target, absent)) {
        advice += " (the file that is there has another digest)";
      }
    }
    if (missing.size() > kMostNamed) {
      advice += fmt::format("\n    and {} more", missing.size() - kMostNamed);
    }
    fail("cannot download {}: {}\n  To do without, fetch elsewhere and save{}",
         without_login(missing.front().url), error.what(), advice);
  }
}

}  // namespace

void fetch(std::vector<RemoteFile> files, const DownloadListener& listener) {
  std::set<Path> seen;
  std::erase_if(files, [&](const RemoteFile& file) {
    return !seen.insert(file.target).second || is_file_with(file.target, file.digest);
  });
  if (files.empty()) return;
  Fetcher fetcher(listener);
  with_advice(files, [&] {
    require_online();
    for (RemoteFile& file : files) {
      if (file.size == 0) file.size = fetcher.size_at(file.url);
    }
  });
  if (listener.started) announce(files, listener);
  for (std::span<const RemoteFile> left = files; !left.empty(); left = left.subspan(1)) {
    with_advice(left, [&] { fetcher.fetch(left.front()); });
  }
  if (listener.finished) listener.finished();
}

}  // namespace seamoon::hub

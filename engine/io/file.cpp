#include "engine/io/file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <system_error>
#include <utility>

#include "kernels/error.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, bytes)
#define ASAN_UNPOISON_MEMORY_REGION(start, bytes)
#endif

namespace seamoon {
namespace {

[[noreturn]] void fail_to(std::string_view action, const Path& path) {
  const std::string reason = std::generic_category().message(errno);
  fail("{}: cannot {}: {}", path.string(), action, reason);
}

// Repeats a system call that a signal interrupted.
template <class Call>
auto uninterrupted(const Call& call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

class Input {
 public:
  explicit Input(const Path& path, int flags = 0)
      : descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC | flags)) {
    if (descriptor_ < 0) fail_to("open", path);
  }
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;
  ~Input() { close(descriptor_); }

  [[nodiscard]] int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
};

}  // namespace

MappedFile map_file(const Path& path) {
  const Input input(path, O_NONBLOCK);  // a pipe is refused, not waited for
  struct stat status{};
  if (fstat(input.descriptor(), &status) != 0) fail_to("read", path);
  if (!S_ISREG(status.st_mode)) fail("{}: not a regular file", path.string());
  const auto size = static_cast<std::size_t>(status.st_size);
  if (size == 0) return {};
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE,
                     input.descriptor(), 0);
  if (start == MAP_FAILED) fail_to("map", path);
  // AddressSanitizer would miss a read past the end that stays within the last page.
  [[maybe_unused]] const std::size_t slack = -size % getpagesize();
  ASAN_POISON_MEMORY_REGION(static_cast<std::byte*>(start) + size, slack);
  const auto unmap = [=](std::byte* at) {
    ASAN_UNPOISON_MEMORY_REGION(at + size, slack);
    munmap(at, size);
  };
  return {{static_cast<std::byte*>(start), unmap}, size};
}

void prefetch_file(const Path& path, Wait wait) {
  // Linux cuts each request down to the disk's read-ahead, which is at least this by default.
  constexpr off_t kRequest = 128 << 10;
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return;
  const off_t size = lseek(descriptor, 0, SEEK_END);
  if (wait == Wait::yes) {
    static const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    off_t at = 0;
    posix_fadvise(descriptor, 0, 0, POSIX_FADV_SEQUENTIAL);
    sendfile(nowhere, descriptor, &at, size);
  } else {
    for (off_t at = 0; at < size; at += kRequest)
      posix_fadvise(descriptor, at, kRequest, POSIX_FADV_WILLNEED);
  }
  close(descriptor);
}

std::string read_text(const Path& path) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> input(gzopen(path.c_str(), "rbe"), gzclose);
  if (!input) fail_to("open", path);
  std::string text;
  std::array<char, 16384> buffer{};
  for (int count = 0; (count = gzread(input.get(), buffer.data(), buffer.size())) > 0;) {
    const std::string_view piece(buffer.data(), count);
    require(piece.find('\0') == std::string_view::npos,
            "{}: not UTF-8 text; if it is UTF-16 or a workbook, save it again as UTF-8 text",
            path.string());
    text += piece;
  }
  int status = Z_OK;
  gzerror(input.get(), &status);
  if (status == Z_ERRNO) fail_to("read", path);
  require(status == Z_OK, "{}: the gzip data are damaged or cut short", path.string());
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  return text;
}

PendingFile::PendingFile(Path path) : path_(std::move(path)) {
  static std::atomic<std::uint64_t> counter = 0;
  do {  // a killed process with the same number may have left a file behind
    hidden_ = path_;
    hidden_.replace_filename(fmt::format(".seamoon-{}-{}.tmp", getpid(), counter++));
    descriptor_ = open(hidden_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  } while (descriptor_ < 0 && errno == EEXIST);
  if (descriptor_ < 0) fail_to("write", path_);
}

PendingFile::~PendingFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!hidden_.empty()) unlink(hidden_.c_str());
}

void PendingFile::append(std::string_view bytes) {
  for (std::size_t done = 0; done < bytes.size();) {
    const std::string_view rest = bytes.substr(done);
    const ssize_t count =
        uninterrupted([&] { return pwrite(descriptor_, rest.data(), rest.size(), size_ + done); });
    if (count < 0) fail_to("write", path_);
    done += count;
  }
  size_ += bytes.size();
}

std::string PendingFile::read(std::size_t offset, std::size_t count) const {
  std::string bytes(count, '\0');
  for (std::size_t done = 0; done < count;) {
    const ssize_t got = uninterrupted(
        [&] { return pread(descriptor_, &bytes[done], count - done, offset + done); });
    if (got <= 0) fail_to("read back", path_);
    done += got;
  }
  return bytes;
}

void PendingFile::commit(Durable durable) {
  if (durable == Durable::yes && fsync(descriptor_) != 0) fail_to("write", path_);
  if (close(std::exchange(descriptor_, -1)) != 0) fail_to("write", path_);
  if (std::rename(hidden_.c_str(), path_.c_str()) != 0) fail_to("write", path_);
  hidden_.clear();
  if (durable == Durable::yes) {
    // The new name is in the folder's data. Some file systems cannot flush a folder.
    const Input folder(absolute(path_).parent_path());
    if (fsync(folder.descriptor()) != 0 && errno != EINVAL) fail_to("write", path_);
  }
}

void write_file(const Path& path, std::span<const std::string_view> parts, Durable durable) {
  PendingFile file(path);
  for (const std::string_view part : parts) file.append(part);
  file.commit(durable);
}

void write_file(const Path& path, std::string_view content, Durable durable) {
  write_file(path, std::span(&content, 1), durable);
}

void remove_unfinished_files(const Path& folder) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(".seamoon-") && name.find(".tmp") != name.npos)
      remove(entry.path(), ignored);
  }
}

void make_directories(const Path& path) {
  std::error_code error;
  if (!path.empty()) create_directories(path, error);
  if (error) fail("{}: cannot make the folder: {}", path.string(), error.message());
}

std::vector<Path> files_in(const Path& folder) {
  std::error_code error, unreadable;
  std::vector<Path> files;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    const bool hidden = entry.path().filename().string().starts_with('.');
    if (!hidden && !entry.is_directory(unreadable)) files.push_back(entry.path());
  }
  if (error) fail("{}: cannot read the folder: {}", folder.string(), error.message());
  std::ranges::sort(files);
  return files;
}

}  // namespace seamoon

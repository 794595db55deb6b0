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

#include "kernels/cpu/poison.h"
#include "kernels/error.h"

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

constexpr std::string_view kGzipSignature = "\x1F\x8B";
constexpr std::size_t kPieceBytes = 16384;

void require_text(std::string_view piece, const Path& path) {
  require(piece.find('\0') == std::string_view::npos,
          "{}: not UTF-8 text; if it is UTF-16 or a workbook, save it again as UTF-8 text",
          path.string());
}

// Of all its members, which bgzip and `cat` make several of. Not by gzread, which takes some cut
// files for whole ones, and nearly all in zlib 1.3.2.
std::string inflated_text(std::string_view gzip, const Path& path) {
  constexpr int kGzipWindow = 16 + MAX_WBITS;
  z_stream stream{};
  if (inflateInit2(&stream, kGzipWindow) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> ending(&stream, inflateEnd);
  std::string text;
  std::array<char, 4 * kPieceBytes> buffer{};
  while (true) {
    const auto given = static_cast<uInt>(std::min(gzip.size(), buffer.size()));
    stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(gzip.data()));
    stream.avail_in = given;
    stream.next_out = reinterpret_cast<Bytef*>(buffer.data());
    stream.avail_out = buffer.size();
    const int status = inflate(&stream, Z_NO_FLUSH);
    require(status == Z_OK || status == Z_STREAM_END, "{}: the gzip data are damaged or cut short",
            path.string());
    gzip.remove_prefix(given - stream.avail_in);
    const std::string_view piece(buffer.data(), buffer.size() - stream.avail_out);
    require_text(piece, path);
    text += piece;
    if (status == Z_OK) continue;
    if (!gzip.starts_with(kGzipSignature.front())) return text;  // as gzip, it ignores padding
    inflateReset(&stream);
  }
}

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
  const Input input(path);
  constexpr std::uintmax_t kMostReserved = 1U << 30U;  // a larger file may well be no text
  std::string text;
  std::error_code unsized;  // as a pipe is
  if (const auto size = file_size(path, unsized); !unsized)
    text.reserve(std::min(size, kMostReserved));
  std::array<char, kPieceBytes> buffer{};
  for (ssize_t count = 1; count > 0;) {
    count = uninterrupted([&] { return read(input.descriptor(), buffer.data(), buffer.size()); });
    if (count < 0) fail_to("read", path);
    text.append(buffer.data(), count);
    if (!text.starts_with(kGzipSignature))
      require_text({buffer.data(), buffer.data() + count}, path);
  }
  if (text.starts_with(kGzipSignature)) text = inflated_text(text, path);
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

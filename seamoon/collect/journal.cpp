#include "seamoon/collect/journal.h"

#include <cerrno>
#include <system_error>

#include "kernels/error.h"

namespace seamoon {
namespace {

constexpr std::string_view kFormat = "journal 1\n";

// It stands before each piece. No journal outlives its job, so the byte order is the machine's.
struct Header {
  std::size_t key, size, check;
};

std::size_t key_of(std::string_view source) {
  return std::hash<std::string>{}(fmt::format("{}\n{}", SEAMOON_VERSION, source));
}

std::size_t check_of(std::size_t key, std::string_view piece) {
  return key ^ std::hash<std::string_view>{}(piece);
}

void require_good(const std::ios& stream, const char* action, const Path& path) {
  if (!stream)
    fail("{}: cannot {}: {}", path.string(), action, std::generic_category().message(errno));
}

}  // namespace

Journal::Journal(Path path) : path_(std::move(path)), size_(kFormat.size()) {
  if (!exists(path_) || !map_file(path_).bytes().starts_with(kFormat)) write_file(path_, kFormat);
  file_.open(path_, std::ios::app);
  require_good(file_, "write", path_);
  const std::size_t stored = file_size(path_);
  std::ifstream input(path_);
  input.ignore(kFormat.size());
  std::string piece;
  for (Header header{}; input.read(reinterpret_cast<char*>(&header), sizeof(header));) {
    const Place place{size_ + sizeof(header), header.size};
    if (place.size > stored - place.offset) break;
    piece.resize(place.size);
    if (!input.read(piece.data(), std::ssize(piece))) break;
    if (check_of(header.key, piece) != header.check) break;
    earlier_[header.key] = place;
    size_ = place.offset + place.size;
  }
  resize_file(path_, size_);
}

std::optional<Journal::Place> Journal::find(std::string_view source) const {
  const auto found = earlier_.find(key_of(source));
  return found == earlier_.end() ? std::nullopt : std::optional(found->second);
}

Journal::Place Journal::add(std::string_view source, std::string_view piece) {
  const std::size_t key = key_of(source);
  const Header header{key, piece.size(), check_of(key, piece)};
  const std::scoped_lock lock(mutex_);
  file_.write(reinterpret_cast<const char*>(&header), sizeof(header)) << piece << std::flush;
  require_good(file_, "write", path_);
  size_ += sizeof(header) + piece.size();
  return {size_ - piece.size(), piece.size()};
}

std::string Journal::read(Place place) const {
  std::string bytes(place.size, '\0');
  std::ifstream input(path_);
  input.seekg(static_cast<std::streamoff>(place.offset)).read(bytes.data(), std::ssize(bytes));
  require_good(input, "read back", path_);
  return bytes;
}

}  // namespace seamoon

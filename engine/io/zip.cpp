#include "engine/io/zip.h"

#include <minizip/unzip.h>
#include <minizip/zip.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>

#include "engine/io/text.h"
#include "kernels/error.h"

namespace seamoon {
namespace {

// A file in memory, as minizip's callbacks see it.
struct Stream {
  std::string_view content;
  std::string written{};  // what `content` views, if this is written to
  std::size_t position = 0;
  std::size_t start = 0;  // where `content` is in the file; what came before it is gone

  static Stream& of(voidpf opaque) { return *static_cast<Stream*>(opaque); }

  zlib_filefunc64_def callbacks() {
    return {.zopen64_file = [](voidpf self, const void*, int) { return self; },
            .zread_file = [](voidpf self, voidpf, void* to, uLong count) -> uLong {
              Stream& stream = of(self);
              const std::size_t got =
                  stream.content.copy(static_cast<char*>(to), count, stream.position);
              stream.position += got;
              return got;
            },
            .zwrite_file = [](voidpf self, voidpf, const void* from, uLong count) -> uLong {
              Stream& stream = of(self);
              stream.content = stream.written.replace(stream.position, count,
                                                      static_cast<const char*>(from), count);
              stream.position += count;
              return count;
            },
            .ztell64_file = [](voidpf self, voidpf) -> ZPOS64_T {
              return of(self).start + of(self).position;
            },
            .zseek64_file = [](voidpf self, voidpf, ZPOS64_T offset, int origin) -> long {
              Stream& stream = of(self);
              if (origin == ZLIB_FILEFUNC_SEEK_SET) offset -= stream.start;
              if (origin == ZLIB_FILEFUNC_SEEK_CUR) offset += stream.position;
              if (origin == ZLIB_FILEFUNC_SEEK_END) offset += stream.content.size();
              if (offset > stream.content.size()) return -1;
              stream.position = offset;
              return 0;
            },
            .zclose_file = [](voidpf, voidpf) { return 0; },
            // Asked only after a short read, which minizip would otherwise fill with zeros.
            .zerror_file = [](voidpf, voidpf) { return 1; },
            .opaque = this};
  }
};

constexpr std::size_t kMemberHeader = 30;  // bytes before the name and the extra fields
constexpr std::uint64_t kSeeZip64Field = 0xFFFFFFFF;

std::string_view part(std::string_view bytes, std::size_t offset, std::size_t count) {
  require(offset <= bytes.size() && count <= bytes.size() - offset,
          "damaged: the archive claims {} bytes at {}, which it lacks", count, offset);
  return bytes.substr(offset, count);
}

std::uint64_t number_at(std::string_view bytes, std::size_t offset, std::size_t size) {
  std::uint64_t number = 0;
  part(bytes, offset, size).copy(reinterpret_cast<char*>(&number), size);
  return number;
}

// The 8-byte numbers that did not fit their places in a directory entry.
std::string_view zip64_field(std::string_view fields) {
  for (std::size_t at = 0; at + 4 <= fields.size(); at += 4 + number_at(fields, at + 2, 2)) {
    if (number_at(fields, at, 2) == 1) return part(fields, at + 4, number_at(fields, at + 2, 2));
  }
  return {};
}

// minizip walks the directory, but its version 1.1 ignores ZIP64 fields on 64-bit Linux. So the
// entry's numbers are read here, at the offsets that the zip specification gives.
std::pair<std::string, std::string_view> member_at(std::string_view archive, std::size_t position) {
  const std::string_view entry = part(archive, position, 46);
  const std::string_view name = part(archive, position + entry.size(), number_at(entry, 28, 2));
  if (number_at(entry, 10, 2) != 0 || (number_at(entry, 8, 2) & 1U) != 0) {
    fail("{} is compressed or encrypted, which PyTorch's own files never are", excerpt(name));
  }
  const std::string_view wide =
      zip64_field(part(archive, position + entry.size() + name.size(), number_at(entry, 30, 2)));
  std::array numbers{number_at(entry, 24, 4), number_at(entry, 20, 4), number_at(entry, 42, 4)};
  std::size_t widened = 0;
  for (std::uint64_t& number : numbers) {
    if (number == kSeeZip64Field) number = number_at(wide, 8 * widened++, 8);
  }
  const auto [size, stored_size, offset] = numbers;
  const std::string_view header = part(archive, offset, kMemberHeader);
  if (size != stored_size || !header.starts_with("PK\3\4")) {
    fail("the header of {} is damaged", excerpt(name));
  }
  const std::size_t start =
      offset + header.size() + number_at(header, 26, 2) + number_at(header, 28, 2);
  return {std::string(name), part(archive, start, size)};
}

// An extra field that aligns the content of a member whose header otherwise ends at `position`.
std::string padding_field(std::size_t position) {
  constexpr std::size_t kAlignment = 64, kFieldHeader = 4;
  const std::size_t padding = (kAlignment - (position + kFieldHeader) % kAlignment) % kAlignment;
  return std::string{'F', 'B', static_cast<char>(padding), '\0'} + std::string(padding, 'Z');
}

}  // namespace

std::map<std::string, std::string_view> zip_members(std::string_view archive) {
  Stream stream{archive};
  zlib_filefunc64_def callbacks = stream.callbacks();
  const std::unique_ptr<void, decltype(&unzClose)> zip(unzOpen2_64("", &callbacks), unzClose);
  require(zip != nullptr, "truncated or damaged: the archive's directory is missing");
  std::map<std::string, std::string_view> members;
  int status = unzGoToFirstFile(zip.get());
  for (; status == UNZ_OK; status = unzGoToNextFile(zip.get())) {
    members.insert(member_at(archive, unzGetOffset64(zip.get())));
  }
  require(status == UNZ_END_OF_LIST_OF_FILE, "the archive's directory is damaged");
  return members;
}

void write_zip(const ZipMembers& members, Compression compression,
               const std::function<void(std::string_view)>& append) {
  const int method = compression == Compression::deflate ? Z_DEFLATED : 0;
  const int level = compression == Compression::deflate ? Z_BEST_SPEED : 0;
  constexpr std::size_t kZip64Field = 20, kLongestWrite = 1U << 30U;
  Stream stream;
  // minizip goes back to a member's header once it knows the checksum, but no further.
  const auto hand_over = [&] {
    append(stream.written);
    stream.start += std::exchange(stream.position, 0);
    stream.content = stream.written.erase();
  };
  zlib_filefunc64_def callbacks = stream.callbacks();
  const auto close = [](zipFile file) { return zipClose(file, nullptr); };
  std::unique_ptr<void, decltype(close)> owner(
      zipOpen2_64("", APPEND_STATUS_CREATE, nullptr, &callbacks));
  zipFile zip = owner.get();
  zip_fileinfo info{};
  info.tmz_date.tm_mday = 1;  // 1 January 1980: the same content gives the same file
  bool good = zip != nullptr;
  for (const auto& [name, content] : members) {
    constexpr std::size_t kMostHeader = 256;  // bytes without the name
    // A text that grows by copying would be in memory twice.
    stream.written.reserve(kMostHeader + name.size() + content.size());
    const bool large = content.size() >= kSeeZip64Field;
    const std::string padding =
        padding_field(stream.start + kMemberHeader + name.size() + (large ? kZip64Field : 0));
    good =
        good && zipOpenNewFileInZip64(zip, name.c_str(), &info, padding.data(), padding.size(),
                                      nullptr, 0, nullptr, method, level, large ? 1 : 0) == ZIP_OK;
    for (std::size_t done = 0; good && done < content.size(); done += kLongestWrite) {
      const std::string_view piece = content.substr(done, kLongestWrite);
      good = zipWriteInFileInZip(zip, piece.data(), piece.size()) == ZIP_OK;
    }
    good = good && zipCloseFileInZip(zip) == ZIP_OK;
    hand_over();
  }
  require(close(owner.release()) == ZIP_OK && good, "cannot build the zip archive");
  hand_over();
}

std::string to_zip(const ZipMembers& members, Compression compression) {
  std::string archive;
  write_zip(members, compression, [&](std::string_view piece) { archive += piece; });
  return archive;
}

}  // namespace seamoon

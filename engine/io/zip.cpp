#include "engine/io/zip.h"

#include <minizip/unzip.h>
#include <minizip/zip.h>

#include <algorithm>
#include <array>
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
            .ztell64_file = [](voidpf self, voidpf) -> ZPOS64_T { return of(self).position; },
            .zseek64_file = [](voidpf self, voidpf, ZPOS64_T offset, int origin) -> long {
              Stream& stream = of(self);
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

std::pair<std::string, std::string_view> current_member(unzFile zip, std::string_view archive) {
  std::array<char, 1024> buffer{};
  unz_file_info64 info{};
  const int status =
      unzGetCurrentFileInfo64(zip, &info, buffer.data(), buffer.size() - 1, nullptr, 0, nullptr, 0);
  require(status == UNZ_OK, "the archive's directory is damaged");
  const std::string name = buffer.data();
  return about(excerpt(name), [&] {
    require(info.compression_method == 0 && (info.flag & 1U) == 0,
            "compressed or encrypted, which PyTorch's own files never are");
    require(unzOpenCurrentFile(zip) == UNZ_OK, "its header is damaged");
    const ZPOS64_T start = unzGetCurrentFileZStreamPos64(zip);
    unzCloseCurrentFile(zip);
    require(start <= archive.size() && info.uncompressed_size <= archive.size() - start,
            "it claims {} bytes, more than the file holds", info.uncompressed_size);
    return std::pair(name, archive.substr(start, info.uncompressed_size));
  });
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
    members.insert(current_member(zip.get(), archive));
  }
  require(status == UNZ_END_OF_LIST_OF_FILE, "the archive's directory is damaged");
  return members;
}

std::string to_zip(const std::vector<std::pair<std::string, std::string_view>>& members) {
  constexpr std::size_t kHeader = 30, kZip64Field = 20, kLongestWrite = 1U << 30U;
  Stream stream;
  zlib_filefunc64_def callbacks = stream.callbacks();
  zipFile zip = zipOpen2_64("", APPEND_STATUS_CREATE, nullptr, &callbacks);
  zip_fileinfo info{};
  info.tmz_date.tm_mday = 1;  // 1 January 1980: the same content gives the same file
  bool good = zip != nullptr;
  for (const auto& [name, content] : members) {
    const bool large = content.size() >= 0xFFFFFFFFU;
    const std::string padding =
        padding_field(stream.position + kHeader + name.size() + (large ? kZip64Field : 0));
    good = good && zipOpenNewFileInZip64(zip, name.c_str(), &info, padding.data(), padding.size(),
                                         nullptr, 0, nullptr, 0, 0, large ? 1 : 0) == ZIP_OK;
    for (std::size_t done = 0; good && done < content.size(); done += kLongestWrite) {
      const std::string_view piece = content.substr(done, kLongestWrite);
      good = zipWriteInFileInZip(zip, piece.data(), piece.size()) == ZIP_OK;
    }
    good = good && zipCloseFileInZip(zip) == ZIP_OK;
  }
  require(zipClose(zip, nullptr) == ZIP_OK && good, "cannot build the zip archive");
  return std::move(stream.written);
}

}  // namespace seamoon

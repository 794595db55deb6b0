// Whole-file input and output. Errors name the path and the system's reason.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/backend.h"

namespace seamoon {

using Path = std::filesystem::path;

// A private mapping: writing to it never changes the file.
struct MappedFile {
  kernels::Memory memory;
  std::size_t size = 0;

  [[nodiscard]] std::string_view bytes() const {
    return {reinterpret_cast<const char*>(memory.get()), size};
  }
};

MappedFile map_file(const Path& path);

// Has the system read a file that will be mapped soon. It never fails. Waiting for the disk lets
// Linux cache the file in large pages, which costs the processor less than only asking for it.
enum class Wait : bool { no, yes };
void prefetch_file(const Path& path, Wait wait);

// Reads UTF-8, gzipped or not, from a pipe too, and drops any byte-order mark.
std::string read_text(const Path& path);

// Whether a file must also survive a power cut, at the price of waiting for the disk.
enum class Durable : bool { no, yes };

// A file that grows under a hidden name, and is removed unless it is committed.
class PendingFile {
 public:
  explicit PendingFile(Path path);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile();

  [[nodiscard]] std::size_t size() const { return size_; }
  // After a failure the size is as before.
  void append(std::string_view bytes);
  [[nodiscard]] std::string read(std::size_t offset, std::size_t count) const;
  // Gives the file its name, in place of any file of that name.
  void commit(Durable durable = Durable::no);

 private:
  Path path_;
  Path hidden_;
  int descriptor_ = -1;
  std::size_t size_ = 0;
};

// The file appears whole or not at all. Its folder must exist.
void write_file(const Path& path, std::span<const std::string_view> parts,
                Durable durable = Durable::no);
void write_file(const Path& path, std::string_view content, Durable durable = Durable::no);

// Removes what killed writers left in a folder that nothing else is writing to.
void remove_unfinished_files(const Path& folder);

void make_directories(const Path& path);

// In the order of their names, without hidden files and folders within.
std::vector<Path> files_in(const Path& folder);

}  // namespace seamoon

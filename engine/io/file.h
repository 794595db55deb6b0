// Whole-file input and output. Errors name the path and the system's reason.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "kernels/backend.h"

namespace seamoon {

using Path = std::filesystem::path;

// A private mapping: writing to it never changes the file.
struct MappedFile {
  kernels::Memory memory;
  std::size_t size = 0;
};

MappedFile map_file(const Path& path);

// UTF-8 without a byte-order mark, as saved by any editor.
std::string read_text(const Path& path);

// Whether a file must also survive a power cut, at the price of waiting for the disk.
enum class Durable : bool { no, yes };

// The file appears whole or not at all. Its folder must exist.
void write_file(const Path& path, std::span<const std::string_view> parts,
                Durable durable = Durable::no);
void write_file(const Path& path, std::string_view content, Durable durable = Durable::no);

void make_directories(const Path& path);

}  // namespace seamoon

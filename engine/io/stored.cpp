#include "engine/io/stored.h"

#include <bit>
#include <cstring>
#include <limits>

#include "engine/io/text.h"

namespace seamoon {
namespace {

static_assert(std::endian::native == std::endian::little, "files are mapped as they are");

constexpr const char* kVersionKey = "seamoon_format";
constexpr int kVersion = 1;

// Copies the elements from `axis` on, and returns the end of what it wrote.
template <std::size_t kBytes>
std::byte* gather(std::byte* to, const char* from, const Layout& layout, std::size_t axis = 0) {
  const bool innermost = axis + 1 == layout.shape.size();
  const std::int64_t extent = layout.shape[axis], stride = layout.strides[axis];
  for (std::int64_t i = 0; i < extent; ++i) {
    const char* source = from + i * stride * kBytes;
    to = innermost ? static_cast<std::byte*>(std::memcpy(to, source, kBytes)) + kBytes
                   : gather<kBytes>(to, source, layout, axis + 1);
  }
  return to;
}

}  // namespace

DType dtype_named(std::string_view StoredType::* format, std::string_view name) {
  const auto* const type = std::ranges::find(kStoredTypes, name, format);
  if (type == kStoredTypes.end()) fail("the element type '{}' is not supported", excerpt(name));
  return type->dtype;
}

MappedFile map_stored_file(const Path& path) {
  MappedFile file = map_file(path);
  require(!file.bytes().starts_with("version https://git-lfs.github.com/spec/"),
          "{}: this is Git LFS's pointer to the file; run `git lfs pull` in its repository",
          path.string());
  return file;
}

std::size_t checked_bytes(const Shape& shape, DType dtype) {
  constexpr std::size_t kMostAxes = 16;
  require(shape.size() <= kMostAxes, "{} axes are too many", shape.size());
  auto bytes = static_cast<std::int64_t>(size_of(dtype));
  for (const std::int64_t extent : shape) {
    if (extent < 0 || extent > std::numeric_limits<int>::max() ||
        __builtin_mul_overflow(bytes, std::max<std::int64_t>(extent, 1), &bytes)) {
      fail("the shape {} is impossible", to_string(shape));
    }
  }
  return std::ranges::count(shape, 0) > 0 ? 0 : bytes;
}

std::vector<std::int64_t> dense_strides(const Shape& shape, Order order) {
  std::vector<std::int64_t> strides(shape.size());
  std::int64_t stride = 1;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const std::size_t axis = order == Order::columns ? i : shape.size() - 1 - i;
    strides[axis] = stride;
    stride *= shape[axis];
  }
  return strides;
}

Tensor row_major_copy(const char* from, const Layout& layout, DType dtype) {
  Tensor copy = Tensor::empty(layout.shape, dtype);
  const std::size_t size = size_of(dtype);
  if (layout.is_row_major()) {
    std::memcpy(copy.raw(), from, copy.bytes());
  } else if (size >= 4) {
    (size == 8 ? gather<8> : gather<4>)(copy.raw(), from, layout, 0);
  } else {
    (size == 2 ? gather<2> : gather<1>)(copy.raw(), from, layout, 0);
  }
  return copy;
}

Tensor tensor_at(const MappedFile& file, const char* start, Shape shape, DType dtype) {
  const std::size_t offset = start - file.bytes().data();
  if (offset % size_of(dtype) == 0) {
    return {std::move(shape), dtype, kernels::Memory(file.memory, file.memory.get() + offset)};
  }
  Tensor copy = Tensor::empty(std::move(shape), dtype);
  if (copy.size() > 0) std::memcpy(copy.raw(), start, copy.bytes());
  return copy;
}

Metadata with_version(Metadata metadata) {
  metadata[kVersionKey] = std::to_string(kVersion);
  return metadata;
}

void take_version(Metadata& metadata) {
  const auto entry = metadata.extract(kVersionKey);
  if (entry.empty()) return;  // another program's file
  const int version = parse_number<int>(entry.mapped()).value_or(0);
  require(version >= 1, "'{}' is not a format version", excerpt(entry.mapped()));
  require(version <= kVersion,
          "written in format {} by a newer seamoon; this one reads up to format {}", version,
          kVersion);
}

}  // namespace seamoon

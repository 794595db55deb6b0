#include "engine/io/npy.h"

#include <cstring>

#include "engine/io/stored.h"
#include "engine/io/text.h"

namespace seamoon {
namespace {

// The text of a key's value, from after `open` to before any of `close`.
std::string_view value_of(std::string_view dict, std::string_view key, char open,
                          std::string_view close) {
  const std::size_t at = dict.find(fmt::format("'{}'", key));
  const std::size_t first = at == dict.npos ? at : dict.find(open, at + key.size() + 2);
  require(first != dict.npos, "its header lacks '{}'", key);
  dict.remove_prefix(first + 1);
  return trimmed(dict.substr(0, dict.find_first_of(close)));
}

Shape shape_in(std::string_view tuple) {
  Shape shape;
  while (!tuple.empty()) {
    const std::string_view item = tuple.substr(0, tuple.find(','));
    shape.push_back(parse_number<std::int64_t>(trimmed(item)).value_or(-1));
    tuple.remove_prefix(std::min(item.size() + 1, tuple.size()));
  }
  return shape;
}

Tensor array_in(const MappedFile& file) {
  constexpr std::size_t kSizeAt = 8;
  const std::string_view bytes = file.bytes();
  require(bytes.starts_with("\x93NUMPY") && bytes.size() >= kSizeAt + 4, "not a .npy file");
  const std::size_t header_at = kSizeAt + (bytes[6] == 1 ? 2 : 4);  // by the format's version
  std::uint32_t header_size = 0;
  std::memcpy(&header_size, &bytes[kSizeAt], header_at - kSizeAt);
  require(header_at + header_size <= bytes.size(), "truncated: the header is not all there");
  const std::string_view dict = bytes.substr(header_at, header_size);
  const std::span values = std::span(bytes).subspan(header_at + header_size);

  const std::string_view type = value_of(dict, "descr", '\'', "'");
  require(type.find_first_of("<|") == 0, "the element type '{}' is not supported", excerpt(type));
  const DType dtype = dtype_named(&StoredType::numpy, type.substr(1));
  Shape shape = shape_in(value_of(dict, "shape", '(', ")"));
  if (checked_bytes(shape, dtype) != values.size()) {
    fail("{} of {} does not match its {} bytes", to_string(shape), name_of(dtype), values.size());
  }
  if (values.empty() || value_of(dict, "fortran_order", ':', ",}") == "False") {
    return tensor_at(file, values.data(), std::move(shape), dtype);
  }
  return row_major_copy(values.data(), {shape, dense_strides(shape, Order::columns)}, dtype);
}

}  // namespace

Tensor read_npy(const Path& path) {
  const MappedFile file = map_stored_file(path);
  return about(path.string(), [&] { return array_in(file); });
}

std::string to_npy(const Tensor& tensor) {
  constexpr std::string_view kMagic("\x93NUMPY\1\0", 8);
  constexpr std::size_t kAlignment = 64;
  require(tensor.dtype() != DType::bf16, "NumPy has no bf16");
  std::string dict = fmt::format("{{'descr': '<{}', 'fortran_order': False, 'shape': (",
                                 stored_type(tensor.dtype()).numpy);
  for (const std::int64_t extent : tensor.shape()) dict += fmt::format("{}, ", extent);
  dict += "), }";
  dict.append(kAlignment - 1 - (kMagic.size() + 2 + dict.size()) % kAlignment, ' ') += '\n';
  std::string file(kMagic);
  file += {static_cast<char>(dict.size() % 256), static_cast<char>(dict.size() / 256)};
  file.append(dict).append(bytes_of(tensor));
  return file;
}

}  // namespace seamoon

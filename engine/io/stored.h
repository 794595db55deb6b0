// What the readers and writers of the two tensor formats share.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include "engine/io/tensor_file.h"

namespace seamoon {

// Each format's name for an element type.
struct StoredType {
  DType dtype;
  std::string_view safetensors;
  std::string_view torch;
  std::string_view numpy;
};

// In the order of DType. NumPy has no bf16.
inline constexpr std::array<StoredType, 7> kStoredTypes{{
    {DType::f32, "F32", "torch.FloatStorage", "f4"},
    {DType::bf16, "BF16", "torch.BFloat16Storage", "bfloat16"},
    {DType::f16, "F16", "torch.HalfStorage", "f2"},
    {DType::f64, "F64", "torch.DoubleStorage", "f8"},
    {DType::i32, "I32", "torch.IntStorage", "i4"},
    {DType::i64, "I64", "torch.LongStorage", "i8"},
    {DType::u8, "U8", "torch.ByteStorage", "u1"},
}};

inline const StoredType& stored_type(DType dtype) {
  return kStoredTypes.at(static_cast<std::size_t>(dtype));
}

DType dtype_named(std::string_view StoredType::* format, std::string_view name);

// As map_file, but it refuses the stub that a clone without Git LFS has in a large file's place.
MappedFile map_stored_file(const Path& path);

// The size of a tensor that a file describes; an Error if no tensor can have that shape.
std::size_t checked_bytes(const Shape& shape, DType dtype);

enum class Order : bool { rows, columns };

// In elements, for values stored without gaps.
std::vector<std::int64_t> dense_strides(const Shape& shape, Order order);

// Where a tensor's values lie in a storage. Strides and offset count elements.
struct Layout {
  Shape shape;
  std::vector<std::int64_t> strides;
  std::int64_t offset = 0;

  // For a tensor that has values.
  [[nodiscard]] bool fits(std::int64_t elements) const {
    if (offset < 0 || offset >= elements) return false;
    std::int64_t room = elements - 1 - offset;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const std::int64_t steps = shape[axis] - 1;
      if (steps > 0 && (strides[axis] < 0 || strides[axis] > room / steps)) return false;
      room -= steps * strides[axis];
    }
    return true;
  }

  [[nodiscard]] bool is_row_major() const {
    std::int64_t expected = 1;
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      if (shape[axis] > 1 && strides[axis] != expected) return false;
      expected *= shape[axis];
    }
    return true;
  }
};

Tensor row_major_copy(const char* from, const Layout& layout, DType dtype);

// The tensor at `start`, which lies in `file`: a view, or a copy if the address is misaligned.
Tensor tensor_at(const MappedFile& file, const char* start, Shape shape, DType dtype);

inline std::string_view bytes_of(const Tensor& host_tensor) {
  return {reinterpret_cast<const char*>(host_tensor.raw()), host_tensor.bytes()};
}

// Writers add the format's version to the metadata; readers take it out and refuse a newer one.
Metadata with_version(Metadata metadata);
void take_version(Metadata& metadata);

}  // namespace seamoon

#include "kernels/cpu/vector/staging.h"

#include <cmath>
#include <cstring>

#include "kernels/error.h"

HWY_BEFORE_NAMESPACE();
namespace seamoon::kernels::cpu::SEAMOON_ISA {
namespace {

double element(const void* data, DType type, std::int64_t i) {
  switch (type) {
    case DType::f32:
      return static_cast<const float*>(data)[i];
    case DType::bf16:
      return to_float(static_cast<const bf16*>(data)[i]);
    case DType::f16:
      return to_float(static_cast<const f16*>(data)[i]);
    case DType::f64:
      return static_cast<const double*>(data)[i];
    case DType::i32:
      return static_cast<const std::int32_t*>(data)[i];
    case DType::i64:
      return static_cast<double>(static_cast<const std::int64_t*>(data)[i]);
    case DType::u8:
      break;
  }
  return static_cast<const std::uint8_t*>(data)[i];
}

// `count` is a multiple of kLanes.
HWY_INLINE void convert_vectors(void* to, DType to_type, const void* from, DType from_type,
                                std::int64_t count) {
  if (to_type == from_type) {
    std::memcpy(to, from, count * size_of(to_type));
  } else {
    for (std::int64_t i = 0; i < count; i += kLanes)
      store(load(from, from_type, i), to, to_type, i);
  }
}

// A value is not finite if all the bits of its exponent are set.
template <class Bits>
std::int64_t find_full_exponent(const void* data, Bits exponent, std::int64_t count) {
  const hn::ScalableTag<Bits> tag;
  const auto* bits = static_cast<const Bits*>(data);
  const auto mask = hn::Set(tag, exponent);
  std::int64_t i = 0;
  for (const std::int64_t lanes = hn::Lanes(tag); i + lanes <= count; i += lanes) {
    if (!hn::AllFalse(tag, hn::And(hn::LoadU(tag, bits + i), mask) == mask)) break;
  }
  while (i < count && (bits[i] & exponent) != exponent) ++i;
  return i;
}

}  // namespace

void convert(void* to, DType to_type, const void* from, DType from_type, std::int64_t count) {
  require(is_floating(to_type) && to_type != DType::f16, "cannot convert to {}", name_of(to_type));
  // Without F16C, Highway turns an infinite f16 into a finite number.
  const bool has_vectors =
      to_type != DType::f64 && from_type <= (kLanes > 4 ? DType::f16 : DType::bf16);
  const std::int64_t whole = has_vectors ? count / kLanes * kLanes : 0;
  convert_vectors(to, to_type, from, from_type, whole);
  for (std::int64_t i = whole; i < count; ++i) {
    const double value = element(from, from_type, i);
    if (to_type == DType::f64) {
      static_cast<double*>(to)[i] = value;
    } else {
      Matrix{static_cast<std::byte*>(to), to_type, 1}.store(i, 0, static_cast<float>(value));
    }
  }
}

std::int64_t find_non_finite(const void* data, DType type, std::int64_t count) {
  switch (type) {
    case DType::f32:
      return find_full_exponent<std::uint32_t>(data, 0x7F800000, count);
    case DType::bf16:
      return find_full_exponent<std::uint16_t>(data, 0x7F80, count);
    case DType::f16:
      return find_full_exponent<std::uint16_t>(data, 0x7C00, count);
    case DType::f64:
      return find_full_exponent<std::uint64_t>(data, 0x7FF0000000000000, count);
    default:
      return count;
  }
}

std::span<const std::byte> Source::memory_of(Range row_range) const {
  const std::size_t row_bytes = input.matrix.width * size_of(input.matrix.dtype);
  std::span<const std::byte> piece;
  for (int index = row_range.first; index < row_range.end(); ++index) {
    const std::byte* next = row(index);
    if (next == nullptr) continue;
    if (!piece.empty() && next != piece.data() + piece.size()) break;
    piece = {piece.empty() ? next : piece.data(), piece.size() + row_bytes};
  }
  return piece;
}

void Source::stage(float* to, std::int64_t stride, DType type, Range row_range,
                   Range channels) const {
  const DType from_type = input.matrix.dtype;
  const int present = std::min(channels.count, input.matrix.width - channels.first);
  const std::size_t offset = channels.first * size_of(from_type),
                    bytes = present * size_of(from_type);
  // The hardware does not foresee short pieces of rows that lie far apart.
  const int ahead = static_cast<int>(std::max<std::size_t>(4096 / bytes, 1));
  for (int index = row_range.first; index < row_range.end(); ++index, to += stride) {
    if (const std::byte* later = row(index + ahead)) {
      for (std::size_t line = 0; line < bytes; line += 64)
        __builtin_prefetch(later + offset + line);
    }
    const std::byte* from = row(index);
    const int copied = from == nullptr ? 0 : present;
    if (from != nullptr) convert_vectors(to, type, from + offset, from_type, copied);
    if (copied < channels.count) {
      std::memset(reinterpret_cast<std::byte*>(to) + copied * size_of(type), 0,
                  (channels.count - copied) * size_of(type));
    }
  }
}

}  // namespace seamoon::kernels::cpu::SEAMOON_ISA
HWY_AFTER_NAMESPACE();

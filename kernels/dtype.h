// Element types. Arithmetic is on f32 and bf16; the others are for files and indices.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "kernels/math/portable.h"

namespace seamoon {

enum class DType : std::uint8_t { f32, bf16, f16, f64, i32, i64, u8 };

struct bf16 {
  std::uint16_t bits;
};

struct f16 {
  std::uint16_t bits;
};

SEAMOON_PORTABLE constexpr std::size_t size_of(DType type) {
  if (type == DType::u8) return 1;
  if (type == DType::bf16 || type == DType::f16) return 2;
  return type == DType::f64 || type == DType::i64 ? 8 : 4;
}

constexpr bool is_floating(DType type) { return type <= DType::f64; }

constexpr std::string_view name_of(DType type) {
  constexpr std::string_view kNames[] = {"fp32", "bf16", "fp16", "fp64", "int32", "int64", "uint8"};
  return kNames[static_cast<int>(type)];
}

template <class T>
constexpr DType dtype_of() {
  using Plain = std::remove_const_t<T>;
  if (std::is_same_v<Plain, float>) return DType::f32;
  if (std::is_same_v<Plain, bf16>) return DType::bf16;
  if (std::is_same_v<Plain, f16>) return DType::f16;
  if (std::is_same_v<Plain, double>) return DType::f64;
  if (std::is_same_v<Plain, std::int32_t>) return DType::i32;
  return std::is_same_v<Plain, std::int64_t> ? DType::i64 : DType::u8;
}

SEAMOON_PORTABLE float to_float(bf16 value) {
  return bits_as<float>(std::uint32_t{value.bits} << 16U);
}

SEAMOON_PORTABLE float to_float(f16 value) {
  const std::uint32_t sign = (value.bits & 0x8000U) << 16U, rest = (value.bits & 0x7FFFU) << 13U;
  if ((value.bits & 0x7C00U) == 0x7C00U) return bits_as<float>(sign | rest | 0x7F800000U);
  return bits_as<float>(sign | rest) * 0x1p112F;  // rebiases the exponent, subnormals included
}

// Rounds to nearest, ties to even.
SEAMOON_PORTABLE bf16 to_bf16(float value) {
#ifdef __CUDA_ARCH__
  std::uint32_t pair = 0;
  asm("cvt.rn.bf16x2.f32 %0, %1, %1;" : "=r"(pair) : "f"(value));
  return {static_cast<std::uint16_t>(pair)};
#else
  const auto bits = bits_as<std::uint32_t>(value);
  const bool is_nan = (bits & 0x7FFFFFFFU) > 0x7F800000U;
  const std::uint32_t rounded = bits + 0x7FFFU + ((bits >> 16U) & 1U);
  return {static_cast<std::uint16_t>(is_nan ? 0x7FC0U : rounded >> 16U)};
#endif
}

}  // namespace seamoon

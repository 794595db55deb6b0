#include "kernels/cpu/convert.h"

#include <cmath>

#include "kernels/error.h"

namespace seamoon::kernels::cpu {
namespace {
double at(const void* p, DType t, std::int64_t i) {
  switch (t) {
    case DType::f32: return static_cast<const float*>(p)[i];
    case DType::bf16: return to_float(static_cast<const bf16*>(p)[i]);
    case DType::f16: return to_float(static_cast<const f16*>(p)[i]);
    case DType::f64: return static_cast<const double*>(p)[i];
    case DType::i32: return static_cast<const std::int32_t*>(p)[i];
    case DType::i64: return static_cast<double>(static_cast<const std::int64_t*>(p)[i]);
    default: return static_cast<const std::uint8_t*>(p)[i];
  }
}
}  // namespace
void convert(void* to, DType to_type, const void* from, DType from_type, std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) {
    const double v = at(from, from_type, i);
    if (to_type == DType::f32) static_cast<float*>(to)[i] = static_cast<float>(v);
    else if (to_type == DType::f64) static_cast<double*>(to)[i] = v;
    else if (to_type == DType::bf16) static_cast<bf16*>(to)[i] = to_bf16(static_cast<float>(v));
    else fail("cannot convert to {}", name_of(to_type));
  }
}
std::int64_t find_non_finite(const void* data, DType type, std::int64_t count) {
  std::int64_t i = 0;
  while (i < count && std::isfinite(at(data, type, i))) ++i;
  return i;
}
}  // namespace seamoon::kernels::cpu

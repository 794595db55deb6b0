// Vectors of the instruction set that this copy of the folder is compiled for.
#pragma once

#include <hwy/highway.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "kernels/conv1d.h"
#include "kernels/cpu/parallel.h"
#include "kernels/cpu/vector_kernels.h"

// Only code between these may use the instruction set. Inline functions from other headers stay
// portable, so it does not matter which copy of them the linker keeps.
HWY_BEFORE_NAMESPACE();
namespace seamoon::kernels::cpu::SEAMOON_ISA {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::ScalableTag<float> kFloat;
inline constexpr hn::ScalableTag<std::uint32_t> kBits;
using Vector = hn::Vec<hn::ScalableTag<float>>;

inline constexpr int kLanes = HWY_LANES(float);
inline constexpr int kRegisters = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64 ? 32 : 16;
static_assert(kLanes >= 4 && kChannelMultiple % kLanes == 0);

// The kernels work on words of four bytes. These say what a word holds, and how words multiply.
struct Floats {
  static constexpr DType kType = DType::f32;
  static constexpr int kPerWord = 1;

  static HWY_INLINE Vector multiply_add(Vector a, Vector b, Vector sum) {
    return hn::MulAdd(a, b, sum);
  }
};

#if HWY_TARGET == HWY_AVX3
struct Pairs {
  static constexpr DType kType = DType::bf16;
  static constexpr int kPerWord = 2;

  // Highway 1.0 lacks this instruction.
  static HWY_INLINE Vector multiply_add(Vector a, Vector b, Vector sum) {
    asm("vdpbf16ps %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "vm"(b.raw));
    return sum;
  }
};
#else
using Pairs = Floats;
#endif

inline bool uses_pairs(DType dtype, const Context& context) {
  return dtype == DType::bf16 && context.bf16_dot;
}

// Calls work(Pairs) or work(Floats).
template <class Work>
void with_words(bool pairs, Work work) {
  pairs ? work(Pairs{}) : work(Floats{});
}

// Calls work(std::integral_constant<int, count>), for a count from 1 to kMost.
template <int kMost, class Work>
HWY_INLINE void with_constant(int count, Work work) {
  if constexpr (kMost > 1) {
    if (count < kMost) return with_constant<kMost - 1>(count, work);
  }
  work(std::integral_constant<int, kMost>{});
}

// Loops over register arrays must be unrolled, or the arrays go to memory.
#define SEAMOON_IN_REGISTERS _Pragma("GCC unroll 32")

// Elements `index` onwards of an f32, bf16 or f16 array.
HWY_INLINE Vector load(const void* data, DType type, std::int64_t index) {
  if (type == DType::f32) return hn::LoadU(kFloat, static_cast<const float*>(data) + index);
  if (type == DType::bf16) {
    const hn::Rebind<hwy::bfloat16_t, hn::ScalableTag<float>> narrow;
    return hn::PromoteTo(kFloat,
                         hn::LoadU(narrow, static_cast<const hwy::bfloat16_t*>(data) + index));
  }
  const hn::Rebind<hwy::float16_t, hn::ScalableTag<float>> narrow;
  return hn::PromoteTo(kFloat, hn::LoadU(narrow, static_cast<const hwy::float16_t*>(data) + index));
}

// To the nearest value that bf16 holds, as to_bf16 does.
HWY_INLINE Vector round_to_bf16(Vector values) {
  const auto bits = hn::BitCast(kBits, values);
  const auto odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(kBits, 1));
  const auto rounded = hn::And(bits + odd + hn::Set(kBits, 0x7FFF), hn::Set(kBits, 0xFFFF0000));
  return hn::IfThenElse(hn::IsNaN(values), hn::NaN(kFloat), hn::BitCast(kFloat, rounded));
}

// To an f32 or bf16 array.
HWY_INLINE void store(Vector values, void* data, DType type, std::int64_t index) {
  if (type == DType::f32) return hn::StoreU(values, kFloat, static_cast<float*>(data) + index);
  const hn::Rebind<hwy::bfloat16_t, hn::ScalableTag<float>> narrow;
  hn::StoreU(hn::DemoteTo(narrow, round_to_bf16(values)), narrow,
             static_cast<hwy::bfloat16_t*>(data) + index);
}

// Cuts a kernel's scratch memory into arrays. Without memory it only adds up their sizes, so the
// same code tells the planner how much is needed.
class Carver {
 public:
  explicit Carver(std::byte* memory = nullptr) : memory_(memory) {}

  template <class T>
  T* take(std::int64_t count) {
    const std::size_t start = std::exchange(bytes_, bytes_ + round_up(count * sizeof(T), 64));
    return memory_ == nullptr ? nullptr : reinterpret_cast<T*>(memory_ + start);
  }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  std::byte* memory_;
  std::size_t bytes_ = 0;
};

}  // namespace seamoon::kernels::cpu::SEAMOON_ISA
HWY_AFTER_NAMESPACE();

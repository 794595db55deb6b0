#include "kernels/cpu/doubles.h"

#include "kernels/cpu/vector/simd.h"

HWY_BEFORE_NAMESPACE();
namespace seamoon::kernels::cpu::SEAMOON_ISA {
namespace {

constexpr hn::ScalableTag<double> kDouble;
using Doubles = hn::Vec<hn::ScalableTag<double>>;

constexpr int kWidth = kLanes / 2;
static_assert(kDoubleRows % kWidth == 0);

// The part of the result that stays in registers, and the depth whose operands stay in the cache.
constexpr int kTileVectors = kRegisters == 32 ? 3 : 2, kTileColumns = kRegisters == 32 ? 8 : 6;
constexpr std::int64_t kSliceDepth = 32;
constexpr std::int64_t kPrefetchAhead = 1024;  // values

template <int kVectors, int kColumns>
HWY_INLINE void multiply_tile(const DoubleProduct& p, std::int64_t row, std::int64_t column) {
  Doubles sums[kColumns][kVectors];
  SEAMOON_IN_REGISTERS
  for (int n = 0; n < kColumns * kVectors; ++n)
    sums[n / kVectors][n % kVectors] = hn::Zero(kDouble);
  const double *left = p.left + row, *right = p.right + column * p.right_column_stride;
  // A dense right operand is read once, in an order that the processor does not foresee.
  const double* ahead = p.right + kPrefetchAhead + column * p.depth;
  for (std::int64_t k = 0; k < p.depth; ++k) {
    __builtin_prefetch(ahead + k * kColumns);
    Doubles lefts[kVectors];
    SEAMOON_IN_REGISTERS
    for (int v = 0; v < kVectors; ++v)
      lefts[v] = hn::LoadU(kDouble, left + k * p.left_stride + v * kWidth);
    SEAMOON_IN_REGISTERS
    for (int c = 0; c < kColumns; ++c) {
      const Doubles value =
          hn::Set(kDouble, right[k * p.right_row_stride + c * p.right_column_stride]);
      SEAMOON_IN_REGISTERS
      for (int v = 0; v < kVectors; ++v) sums[c][v] = hn::MulAdd(lefts[v], value, sums[c][v]);
    }
  }
  const Doubles factor = hn::Set(kDouble, p.factor);
  SEAMOON_IN_REGISTERS
  for (int n = 0; n < kColumns * kVectors; ++n) {
    const int c = n / kVectors, v = n % kVectors;
    double* result = p.result + (column + c) * p.result_stride + row + v * kWidth;
    const Doubles before = p.adds ? hn::LoadU(kDouble, result) : hn::Zero(kDouble);
    hn::StoreU(hn::MulAdd(factor, sums[c][v], before), kDouble, result);
  }
}

// It takes the product by value, so that the compiler knows that its stores leave it unchanged.
template <int kVectors, int kColumns>
HWY_NOINLINE void multiply_tiles(const DoubleProduct p, std::int64_t row, std::int64_t first,
                                 std::int64_t end) {
  for (std::int64_t column = first; column < end; column += kColumns)
    multiply_tile<kVectors, kColumns>(p, row, column);
}

void multiply_slice(const DoubleProduct& p) {
  const std::int64_t rest = p.columns % kTileColumns, whole = p.columns - rest;
  for (std::int64_t row = 0; row < p.rows; row += kTileVectors * kWidth) {
    with_constant<kTileVectors>((p.rows - row) / kWidth, [&](auto vectors) {
      constexpr int kVectors = vectors;
      if (whole > 0) multiply_tiles<kVectors, kTileColumns>(p, row, 0, whole);
      if (rest == 0) return;
      with_constant<kTileColumns>(
          rest, [&](auto columns) { multiply_tiles<kVectors, columns>(p, row, whole, p.columns); });
    });
  }
}

void multiply(const DoubleProduct& product) {
  DoubleProduct slice = product;
  for (std::int64_t first = 0; first == 0 || first < product.depth; first += kSliceDepth) {
    slice.depth = std::min(kSliceDepth, product.depth - first);
    slice.left = product.left + first * product.left_stride;
    slice.right = product.right + first * product.right_row_stride;
    multiply_slice(slice);
    slice.adds = true;
  }
}

// For one vector of rows, and springs that share their second point.
HWY_INLINE void pull_on_point(std::span<const Spring> springs, const double* displacements,
                              double* forces, std::int64_t rows) {
  const std::int64_t second = 3 * rows * springs[0].second;
  Doubles moved[3], pulled[3];
  SEAMOON_IN_REGISTERS
  for (int axis = 0; axis < 3; ++axis) {
    moved[axis] = hn::LoadU(kDouble, displacements + second + axis * rows);
    pulled[axis] = hn::LoadU(kDouble, forces + second + axis * rows);
  }
  for (const Spring& spring : springs) {
    const std::int64_t first = 3 * rows * spring.first;
    Doubles pull[3], tension = hn::Zero(kDouble);
    SEAMOON_IN_REGISTERS
    for (int axis = 0; axis < 3; ++axis) {
      pull[axis] = hn::Set(kDouble, spring.pull[axis]);
      const Doubles apart = moved[axis] - hn::LoadU(kDouble, displacements + first + axis * rows);
      tension = hn::MulAdd(pull[axis], apart, tension);
    }
    SEAMOON_IN_REGISTERS
    for (int axis = 0; axis < 3; ++axis) {
      double* force = forces + first + axis * rows;
      hn::StoreU(hn::NegMulAdd(pull[axis], tension, hn::LoadU(kDouble, force)), kDouble, force);
      pulled[axis] = hn::MulAdd(pull[axis], tension, pulled[axis]);
    }
  }
  SEAMOON_IN_REGISTERS
  for (int axis = 0; axis < 3; ++axis)
    hn::StoreU(pulled[axis], kDouble, forces + second + axis * rows);
}

void add_spring_forces(const SpringForces& work) {
  const auto [springs, rows, displacements, forces] = work;
  for (std::size_t first = 0, end = 0; first < springs.size(); first = end) {
    while (end < springs.size() && springs[end].second == springs[first].second) ++end;
    for (std::int64_t row = 0; row < rows; row += kWidth)
      pull_on_point(springs.subspan(first, end - first), displacements + row, forces + row, rows);
  }
}

}  // namespace

const DoubleKernels kDoubleKernels{multiply, add_spring_forces};

}  // namespace seamoon::kernels::cpu::SEAMOON_ISA
HWY_AFTER_NAMESPACE();

// Bringing rows into a thread's cache, in the type that it computes in.
#pragma once

#include <span>

#include "kernels/cpu/vector/simd.h"

HWY_BEFORE_NAMESPACE();
namespace seamoon::kernels::cpu::SEAMOON_ISA {

// As in kernels/cpu/convert.h.
void convert(void* to, DType to_type, const void* from, DType from_type, std::int64_t count);
std::int64_t find_non_finite(const void* data, DType type, std::int64_t count);

struct Range {
  int first, count;

  [[nodiscard]] int end() const { return first + count; }
};

// A convolution's input.
struct Source {
  ConvInput input;
  RowsView rows;

  // Null where the row is all zeros: outside the batch, or in a table's gap.
  [[nodiscard]] const std::byte* row(int index) const {
    if (index < 0 || index >= rows.count) return nullptr;
    if (!input.is_table) return input.matrix.row(index);
    return rows.tags[index].is_gap() ? nullptr : input.matrix.row(rows.tags[index].table_row);
  }

  // The memory of these rows, as far as it is in one piece.
  [[nodiscard]] std::span<const std::byte> memory_of(Range row_range) const;

  // Copies a rectangle as `type`, with zeros for whatever lies outside. `stride` is in words.
  void stage(float* to, std::int64_t stride, DType type, Range row_range, Range channels) const;
};

}  // namespace seamoon::kernels::cpu::SEAMOON_ISA
HWY_AFTER_NAMESPACE();

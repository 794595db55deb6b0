#include "kernels/cpu/vector/transpose.h"

#include <cstring>

#include "kernels/cpu/vector/staging.h"

HWY_BEFORE_NAMESPACE();
namespace seamoon::kernels::cpu::SEAMOON_ISA {
namespace {

// Each round moves one bit of a word's lane into its vector's index.
HWY_INLINE void transpose(Vector (&square)[kLanes]) {
  SEAMOON_IN_REGISTERS
  for (int round = 1; round < kLanes; round *= 2) {
    Vector dealt[kLanes];
    SEAMOON_IN_REGISTERS
    for (int i = 0; i < kLanes; i += 2) {
      dealt[i / 2] = hn::ConcatEven(kFloat, square[i + 1], square[i]);
      dealt[(i + kLanes) / 2] = hn::ConcatOdd(kFloat, square[i + 1], square[i]);
    }
    SEAMOON_IN_REGISTERS
    for (int i = 0; i < kLanes; ++i) square[i] = dealt[i];
  }
}

// The processor does not foresee short runs that lie far apart. Unless this is inlined, GCC finds
// that it has no effect and drops the call.
HWY_INLINE void prefetch_row(const Block& block, int row) {
  if (row >= block.rows) return;
  const std::size_t size = size_of(block.matrix.dtype);
  const std::byte* start = block.matrix.row(block.first_row + row) + block.first_column * size;
  for (std::size_t byte = 0; byte < block.columns * size; byte += 64)
    __builtin_prefetch(start + byte, 0, 2);
}

}  // namespace

void Block::stage_row(float* to, int words, DType type, int row) const {
  const int count = row < rows ? columns : 0;
  if (count > 0) {
    convert(to, type, matrix.row(first_row + row) + first_column * size_of(matrix.dtype),
            matrix.dtype, count);
  }
  const std::size_t filled = count * size_of(type), bytes = words * sizeof(float);
  if (filled < bytes) std::memset(reinterpret_cast<std::byte*>(to) + filled, 0, bytes - filled);
}

void pack_transposed(float* to, const Panels& panels, DType type, const Block& block) {
  constexpr int kRowsAhead = 8;
  HWY_ALIGN float staged[kLanes][kDeepestTranspose];
  for (int first = 0; first < panels.columns; first += kLanes) {
    for (int i = 0; i < kLanes; ++i) {
      prefetch_row(block, first + i + kRowsAhead);
      block.stage_row(staged[i], panels.depth, type, first + i);
    }
    for (int k = 0; k < panels.depth; k += kLanes) {
      Vector square[kLanes];
      SEAMOON_IN_REGISTERS
      for (int i = 0; i < kLanes; ++i) square[i] = hn::Load(kFloat, staged[i] + k);
      transpose(square);
      SEAMOON_IN_REGISTERS
      for (int i = 0; i < kLanes; ++i) hn::StoreU(square[i], kFloat, to + panels.at(k + i, first));
    }
  }
}

}  // namespace seamoon::kernels::cpu::SEAMOON_ISA
HWY_AFTER_NAMESPACE();

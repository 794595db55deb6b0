// Tiles in shared memory: their layout, and the asynchronous copy that fills them.
#pragma once

#include <target/ptx.h>

#include "kernels/cuda/conv_parts.h"

namespace seamoon::kernels::cuda::SEAMOON_TARGET {

// A piece is what one thread copies at a time, and a line covers all 32 banks once.
inline constexpr int kPieceBytes = 16;
inline constexpr int kLinePieces = 8;

// Rows whose pieces are permuted within each line, so that a column kReadPieces wide, read from
// consecutive rows, meets every bank once. The pattern repeats every eight rows.
template <int kBytes, int kReadPieces = 1>
struct SwizzledRows {
  static constexpr int kRowBytes = kBytes;
  static constexpr int kPieces = kBytes / kPieceBytes;
  static constexpr int kSpan = kPieces < kLinePieces ? kPieces : kLinePieces;

  static __device__ __forceinline__ unsigned offset(unsigned row, unsigned piece) {
    const unsigned line = row / (kLinePieces / kSpan);
    return row * kRowBytes + (piece ^ (line * kReadPieces % kSpan)) * kPieceBytes;
  }
};

// One thread's share of copying up to kRows rows into a tile.
template <class Layout, int kRows, int kThreads>
class TileLoader {
 public:
  // Looks the rows up, which for a table is a read of global memory: do it ahead of the copy.
  __device__ __forceinline__ void aim(const RowSource& source, int first_row) {
    SEAMOON_UNROLL
    for (int round = 0; round < kRounds; ++round)
      sources_[round] = source.find(first_row + row(round));
  }

  // Starts to copy each row from `first_byte` on, with zeros from `end_byte` on.
  __device__ __forceinline__ void copy(unsigned tile, const std::byte* data, int row_bytes,
                                       int first_byte, int end_byte, int rows = kRows) const {
    SEAMOON_UNROLL
    for (int round = 0; round < kRounds; ++round) {
      if (row(round) >= rows) break;
      SEAMOON_UNROLL
      for (int span = 0; span < Layout::kPieces; span += Layout::kSpan) {
        const int piece = span + ptx::thread() % Layout::kSpan;
        const int byte = first_byte + piece * kPieceBytes;
        ptx::copy_async(tile + Layout::offset(row(round), piece),
                        data + byte + std::int64_t{sources_[round]} * row_bytes,
                        sources_[round] >= 0 && byte < end_byte);
      }
    }
  }

 private:
  static constexpr int kRoundRows = kThreads / Layout::kSpan;
  static constexpr int kRounds = ceil_div(kRows, kRoundRows);

  // The remainder changes nothing, but tells the compiler that whole rounds need no test.
  static __device__ __forceinline__ int row(int round) {
    return round * kRoundRows + static_cast<unsigned>(ptx::thread()) / Layout::kSpan % kRoundRows;
  }

  int sources_[kRounds];
};

// Runs `stages` stages through a ring of kSlots buffers. fetch(slot) starts the next stage's
// copies, and multiply(slot, step) does one step of the oldest. Afterwards the buffers are free.
template <class T, int kSlots, class Fetch, class Multiply>
__device__ __forceinline__ void run_pipeline(int stages, Fetch&& fetch, Multiply&& multiply) {
  for (int stage = 0; stage < kSlots - 1; ++stage) {
    if (stage < stages) fetch(stage);
    ptx::commit_copies();
  }
  int slot = 0, free_slot = kSlots - 1;
  for (int stage = 0; stage < stages; ++stage) {
    ptx::wait_for_copies<kSlots - 2>();
    ptx::barrier();  // this stage has arrived for all, and all have left the one before
    // Unrolled, the three products of each fp32 step would run out of registers.
    SEAMOON_UNROLL_BY(sizeof(T) == 2 ? kStageSteps : 1)
    for (int step = 0; step < kStageSteps; ++step) {
      multiply(slot, step);
      if (step > 0) continue;
      // The tensor cores work on the first step while the copies' addresses are computed.
      if (stage + kSlots - 1 < stages) fetch(free_slot);
      ptx::commit_copies();
    }
    free_slot = slot;
    slot = slot + 1 == kSlots ? 0 : slot + 1;
  }
  ptx::barrier();  // all have left the last stage
}

}  // namespace seamoon::kernels::cuda::SEAMOON_TARGET

// The warp-wide instructions, with the fragment layouts of the PTX manual. In its terms, lane l is
// member l % 4 of group l / 4. This file is compiled without sanitizers, for speed.
#include <target/ptx.h>

#include <bit>

namespace seamoon::kernels::cuda::emulator::ptx {
namespace {

// A lane's sums of one 16 x 8 tile: rows group, group + 8 by columns 2 * member, 2 * member + 1.
using Quad = float __attribute__((vector_size(16), aligned(4), may_alias));

// Value `part` of a register. Tensor cores ignore the 13 low bits of a TF32 operand.
template <int kParts>
float unpack(const void* registers, int index, int part) {
  const std::uint32_t word = static_cast<const std::uint32_t*>(registers)[index];
  if (kParts == 1) return std::bit_cast<float>(word & 0xFFFFE000U);
  return std::bit_cast<float>(part == 0 ? word << 16U : word & 0xFFFF0000U);
}

// A register holds kParts values along k. Those of member t, in half h, start at kParts * (4h + t).
// A's four registers are rows group, group + 8 of half 0, then of half 1; B's two are column group.
template <int kParts>
void multiply(const Operands (&lanes)[kLanes]) {
  constexpr int kDepth = 8 * kParts, kMostColumnTiles = 32;
  const int row_tiles = lanes[0].m, column_tiles = lanes[0].n;
  const auto each_k = [](const auto& use) {
#pragma GCC unroll 16
    for (int k = 0; k < kDepth; ++k) use(k, k / kParts % 4, k / kParts / 4, k % kParts);
  };

  Quad right[kMostColumnTiles][4][kDepth];
  for (int n = 0; n < column_tiles; ++n) {
    for (int member = 0; member < 4; ++member) {
      each_k([&](int k, int holder, int half, int part) {
        const float even = unpack<kParts>(lanes[8 * member + holder].b, 2 * n + half, part);
        const float odd = unpack<kParts>(lanes[8 * member + 4 + holder].b, 2 * n + half, part);
        right[n][member][k] = Quad{even, odd, even, odd};
      });
    }
  }
  for (int m = 0; m < row_tiles; ++m) {
    for (int group = 0; group < 8; ++group) {
      Quad left[kDepth];
      each_k([&](int k, int holder, int half, int part) {
        const float top = unpack<kParts>(lanes[4 * group + holder].a, 4 * m + 2 * half, part);
        const float low = unpack<kParts>(lanes[4 * group + holder].a, 4 * m + 2 * half + 1, part);
        left[k] = Quad{top, top, low, low};
      });
      for (int member = 0; member < 4; ++member) {
        Quad* sums = static_cast<Quad*>(lanes[4 * group + member].result) + m * column_tiles;
        for (int n = 0; n < column_tiles; ++n) {
          Quad sum{};
#pragma GCC unroll 16
          for (int k = 0; k < kDepth; ++k) sum += left[k] * right[n][member][k];
          sums[n] += sum;
        }
      }
    }
  }
}

}  // namespace

void shuffle_instruction(const Operands (&lanes)[kLanes]) {
  for (int lane = 0; lane < kLanes; ++lane) {
    const int source = lane + lanes[lane].n < kLanes ? lane + lanes[lane].n : lane;
    std::memcpy(lanes[lane].result, lanes[source].a, lanes[lane].m);
  }
}

void swap_instruction(const Operands (&lanes)[kLanes]) {
  for (int lane = 0; lane < kLanes; ++lane)
    std::memcpy(lanes[lane].result, lanes[lane ^ lanes[lane].n].a, lanes[lane].m);
}

// A lane gets, of each 8 x 8 matrix of 16-bit values, row group, columns 2 * member and the next.
void load_instruction(const Operands (&lanes)[kLanes]) {
  const bool transposed = lanes[0].n != 0;
  for (int matrix = 0; matrix < 4 * lanes[0].m; ++matrix) {
    std::uint16_t values[8][8];
    for (int row = 0; row < 8; ++row) {
      const auto* addresses = static_cast<const std::byte* const*>(lanes[matrix % 4 * 8 + row].a);
      std::memcpy(values[row], addresses[matrix / 4], sizeof(values[row]));
    }
    for (int lane = 0; lane < kLanes; ++lane) {
      const int group = lane / 4, first = lane % 4 * 2;
      const std::uint32_t low = transposed ? values[first][group] : values[group][first];
      const std::uint32_t high = transposed ? values[first + 1][group] : values[group][first + 1];
      static_cast<std::uint32_t*>(lanes[lane].result)[matrix] = low | high << 16U;
    }
  }
}

void bf16_instruction(const Operands (&lanes)[kLanes]) { multiply<2>(lanes); }
void tf32_instruction(const Operands (&lanes)[kLanes]) { multiply<1>(lanes); }

}  // namespace seamoon::kernels::cuda::emulator::ptx

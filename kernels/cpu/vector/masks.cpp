#include "kernels/cpu/vector/masks.h"

#include <array>

HWY_BEFORE_NAMESPACE();
namespace seamoon::kernels::cpu::SEAMOON_ISA {
namespace {

// The positions of each byte's set bits.
constexpr auto kSetBits = [] {
  std::array<std::array<std::uint16_t, 8>, 256> table{};
  for (unsigned byte = 0; byte < 256; ++byte) {
    for (unsigned bit = 0, count = 0; bit < 8; ++bit) {
      if (((byte >> bit) & 1U) != 0) table[byte][count++] = bit;
    }
  }
  return table;
}();

// A bit for each of kRows words whose half `half` is at least `threshold`.
HWY_INLINE std::uint32_t at_least(const std::uint32_t* random, int half, std::uint32_t threshold) {
  const hn::ScalableTag<std::int32_t> tag;
  std::uint32_t word = 0;
  for (int row = 0; row < Masks::kRows; row += kLanes) {
    const auto bits = hn::LoadU(kBits, random + row);
    const auto draws = half == 0 ? hn::And(bits, hn::Set(kBits, 0xFFFF)) : hn::ShiftRight<16>(bits);
    std::uint64_t kept = 0;
    hn::StoreMaskBits(tag, hn::BitCast(tag, draws) > hn::Set(tag, static_cast<int>(threshold) - 1),
                      reinterpret_cast<std::uint8_t*>(&kept));
    word |= static_cast<std::uint32_t>(kept) << row;
  }
  return word;
}

}  // namespace

HWY_FLATTEN void Masks::draw(const RowsView& rows, Range tile, const Activation& activation) const {
  for (int first = 0; first < tile.count; first += kRows) {
    std::uint32_t* out = words + first / kRows * width;
    std::uint32_t real = 0;
    std::int32_t ids[kRows]{}, positions[kRows]{};
    for (int r = 0; r < std::min(kRows, tile.count - first); ++r) {
      const RowTag& tag = rows.tags[tile.first + first + r];
      real |= (tag.is_gap() ? 0U : 1U) << r;
      ids[r] = tag.id;
      positions[r] = tag.position;
    }
    if (activation.drop_below == 0) {
      std::fill_n(out, width, real);
      continue;
    }
    const int step = rows.header->step;
    const std::uint64_t key = activation.key;
    for (int column = 0; column < width; column += Octet::kSize) {
      // The compiler vectorises Philox across the rows.
      std::uint32_t random[4][kRows];
      for (int r = 0; r < kRows; ++r) {
        const RandomBits bits =
            row_bits(key, {0, ids[r], positions[r], step}, column / Octet::kSize);
        for (int word = 0; word < 4; ++word) random[word][r] = bits.at[word];
      }
      for (int i = 0; i < Octet::kSize; ++i) {
        out[column + i] = real & at_least(random[i / 2], i % 2, activation.drop_below);
      }
    }
  }
}

void Masks::find(const Matrix& values, Range tile) const {
  for (int first = 0; first < tile.count; first += kRows) {
    std::uint32_t* out = words + first / kRows * width;
    std::fill_n(out, width, 0);
    for (int r = 0; r < std::min(kRows, tile.count - first); ++r) {
      const std::byte* row = values.row(tile.first + first + r);
      const auto bit = hn::Set(kBits, 1U << r);
      for (int column = 0; column < width; column += kLanes) {
        const auto zero = hn::BitCast(kBits, load(row, values.dtype, column)) == hn::Zero(kBits);
        hn::StoreU(hn::Or(hn::LoadU(kBits, out + column), hn::IfThenZeroElse(zero, bit)), kBits,
                   out + column);
      }
    }
  }
}

// By table, because a loop over the set bits would mispredict its end.
int Masks::list(std::uint16_t* list, int channel, int rows) const {
  const hn::Full128<std::uint16_t> eight;
  int count = 0;
  for (int first = 0; first < rows; first += kRows) {
    const std::uint32_t word = words[first / kRows * width + channel];
    for (int shift = 0; shift < kRows; shift += 8) {
      const std::uint32_t byte = (word >> shift) & 0xFFU;
      hn::StoreU(hn::LoadU(eight, kSetBits[byte].data()) + hn::Set(eight, first + shift), eight,
                 list + count);
      count += std::popcount(byte);
    }
  }
  return count;
}

}  // namespace seamoon::kernels::cpu::SEAMOON_ISA
HWY_AFTER_NAMESPACE();

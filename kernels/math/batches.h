// Turning a batch's list of sequences into packed rows.
#pragma once

#include "kernels/math/philox.h"

namespace seamoon::kernels {

// Lays out batch number *cursor of a plan. The cursor is in device memory, so replaying the same
// graph walks through the plan.
struct LayOutRows {
  const BatchHeader* headers;  // [batches]
  const Sequence* sequences;   // [batches, slots]
  const std::int32_t* cursor;
  RowsView rows;

  [[nodiscard]] SEAMOON_PORTABLE std::int64_t items() const {
    return rows.count > rows.slots ? rows.count : rows.slots;
  }
  SEAMOON_PORTABLE void operator()(std::int64_t item) const {
    const BatchHeader header = headers[*cursor];
    const Sequence* batch = sequences + std::int64_t{*cursor} * rows.slots;
    if (item == 0) *rows.header = header;
    if (item < rows.slots) rows.sequences[item] = batch[item];
    if (item >= rows.count) return;

    int slot = 0;  // the last one that starts at or before this row
    for (int end = header.sequences; end - slot > 1;) {
      const int middle = (slot + end) / 2;
      (batch[middle].first_row <= item ? slot : end) = middle;
    }
    const Sequence sequence = batch[slot];
    const int position = static_cast<int>(item) - sequence.first_row;
    rows.tags[item] = {position < sequence.length ? sequence.table_row + position : -1, sequence.id,
                       position, header.step};
  }
};

// Keeps a batch's figures in row *cursor of a log, and moves the cursor on.
struct FinishBatch {
  int count;
  const float* figures;
  float* log;  // [batches, count]
  std::int32_t* cursor;

  struct Shared {};

  [[nodiscard]] static SEAMOON_PORTABLE int teams() { return 1; }

  template <class Team>
  SEAMOON_PORTABLE void operator()(Team& team, int /*index*/, Shared& /*shared*/) const {
    team.each(count, [&](int i) { log[std::int64_t{*cursor} * count + i] = figures[i]; });
    team.each(1, [&](int) { ++*cursor; });
  }
};

// Copies each row from a table, multiplying each value by 1 + noise * N(0, 1).
struct GatherRows {
  RowsView rows;
  Matrix table, out;
  float noise;
  std::uint64_t key;

  // For channels 4 * draw to 4 * draw + 3.
  struct NoiseFactors {
    float at[4];
  };
  [[nodiscard]] SEAMOON_PORTABLE NoiseFactors factors_of(const RowTag& tag, int draw) const {
    const RandomBits bits = row_bits(key, tag, draw);
    const NormalPair low = normal_pair(bits.at[0], bits.at[1]),
                     high = normal_pair(bits.at[2], bits.at[3]);
    return {{1 + noise * low.at[0], 1 + noise * low.at[1], 1 + noise * high.at[0],
             1 + noise * high.at[1]}};
  }

  [[nodiscard]] SEAMOON_PORTABLE std::int64_t items() const {
    return OctetIndex::count(rows.count, out.width);
  }
  SEAMOON_PORTABLE void operator()(std::int64_t item) const {
    const auto [row, column] = OctetIndex::of(item, out.width);
    const RowTag tag = rows.tags[row];
    if (tag.is_gap()) return out.store_octet(row, column, {});
    Octet values = table.load_octet(tag.table_row, column);
    SEAMOON_UNROLL
    for (int first = 0; first < Octet::kSize && noise > 0; first += 4) {
      const NoiseFactors factors = factors_of(tag, (column + first) / 4);
      SEAMOON_UNROLL
      for (int i = 0; i < 4; ++i) values.at[first + i] *= factors.at[i];
    }
    out.store_octet(row, column, values);
  }
};

}  // namespace seamoon::kernels

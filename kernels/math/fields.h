// Vector fields over packed sequences: K vectors a row, in channels 3k to 3k + 2. Each kernel that
// works on them has one team per sequence.
#pragma once

#include "kernels/math/loss_settings.h"
#include "kernels/math/mat3.h"
#include "kernels/rows.h"

namespace seamoon::kernels {

inline constexpr int kFieldChannels = padded(3 * kMaxFields);

// From f32 or bf16. With one test of the type, a GPU has the three loads in flight together.
SEAMOON_PORTABLE Vec3 load_vector(const Matrix& fields, std::int64_t row, int field) {
  if (fields.dtype == DType::f32) return fields.row<Vec3>(row)[field];
  const bf16* narrow = fields.row<bf16>(row) + 3 * field;
  return {to_float(narrow[0]), to_float(narrow[1]), to_float(narrow[2])};
}

struct FieldLayout {
  RowsView rows;
  int fields;
  int margin;  // rows at each end of a sequence that carry no vector

  // The slot's sequence without its margins.
  [[nodiscard]] SEAMOON_PORTABLE Sequence inner(int slot) const {
    const Sequence whole = rows.sequences[slot];
    return {whole.first_row + margin, whole.length > 2 * margin ? whole.length - 2 * margin : 0,
            whole.table_row + margin, whole.id};
  }

  // Writes vector(i, field) to the slot's inner rows, and zeros up to the next sequence.
  template <class Team, class Vector>
  SEAMOON_PORTABLE void write(Team& team, int slot, const Matrix& out, Vector vector) const {
    const int used = rows.header->sequences;
    if (slot > 0 && slot >= used) return;
    const int first = slot == 0 ? 0 : rows.sequences[slot].first_row;
    const int end = slot + 1 < used ? rows.sequences[slot + 1].first_row : rows.count;
    const Sequence sequence = inner(slot);
    team.each(end - first, [&](int offset) {
      const int i = first + offset - sequence.first_row;
      struct {
        Vec3 vectors[kMaxFields];
        float padding;
      } row{};
      SEAMOON_UNROLL
      for (int field = 0; field < kMaxFields; ++field) {
        if (field < fields && i >= 0 && i < sequence.length) row.vectors[field] = vector(i, field);
      }
      struct Halves {
        Octet low, high;
      };
      const auto halves = bits_as<Halves>(row);
      out.store_octet(first + offset, 0, halves.low);
      out.store_octet(first + offset, Octet::kSize, halves.high);
    });
  }
};

// team.sums over a struct of floats: totals[job] is the sum of term(job, i) over i below length.
template <class Sums, class Team, class Term>
SEAMOON_PORTABLE void add_up(Team& team, Sums* totals, int jobs, int length, Term term) {
  constexpr int kCount = sizeof(Sums) / sizeof(float);  // NOLINT(bugprone-sizeof-expression)
  struct Floats {
    float at[kCount];
  };
  team.template sums<kCount, float>(
      jobs, length,
      [&](int job, int i, float (&sums)[kCount]) {
        const auto values = bits_as<Floats>(term(job, i));
        SEAMOON_UNROLL
        for (int n = 0; n < kCount; ++n) sums[n] += values.at[n];
      },
      [&](int job, const float (&sums)[kCount]) { totals[job] = bits_as<Sums>(sums); });
}

// Centres each field and scales it to a squared norm of its length L. A sequence's result is
// [K, L, 3], from element 3K * (first_row - slot * skipped_rows) of `out`.
struct NormaliseFields {
  FieldLayout layout;
  Matrix x;
  float* out;
  int skipped_rows = 0;

  struct Shared {
    Vec3 sum[kMaxFields];
    float square[kMaxFields];
  };

  [[nodiscard]] SEAMOON_PORTABLE int teams() const { return layout.rows.slots; }

  template <class Team>
  SEAMOON_PORTABLE void operator()(Team& team, int slot, Shared& shared) const {
    const Sequence sequence = layout.inner(slot);
    const auto length = static_cast<float>(sequence.length);
    const auto raw = [&](int k, int i) { return load_vector(x, sequence.first_row + i, k); };
    const auto centred = [&](int k, int i) { return raw(k, i) - shared.sum[k] / length; };
    add_up(team, shared.sum, layout.fields, sequence.length, raw);
    add_up(team, shared.square, layout.fields, sequence.length,
           [&](int k, int i) { return dot(centred(k, i), centred(k, i)); });

    const std::int64_t first = layout.rows.sequences[slot].first_row - slot * skipped_rows;
    Vec3* vectors = reinterpret_cast<Vec3*>(out);
    team.each(layout.fields * sequence.length, [&](int index) {
      const int k = index / sequence.length;
      // Written so that a square that overflowed gives NaN, not zeros.
      const float scale =
          shared.square[k] == 0 ? 0 : sqrtf(shared.square[k] * length) / shared.square[k];
      vectors[layout.fields * first + index] = scale * centred(k, index % sequence.length);
    });
  }
};

}  // namespace seamoon::kernels

// What a transformer does to each token by itself: looking it up, normalising, rotating.
#pragma once

#include <cmath>

#include "kernels/rows.h"

namespace seamoon::kernels {

// y[row] = scale * table[tokens[row]]. The table may lie anywhere in a mapped file.
struct LookUpTokens {
  int rows;
  const std::int32_t* tokens;
  Matrix table, y;
  float scale;

  [[nodiscard]] SEAMOON_PORTABLE std::int64_t items() const { return std::int64_t{rows} * y.width; }
  SEAMOON_PORTABLE void operator()(std::int64_t item) const {
    const std::int64_t row = item / y.width;
    const auto column = static_cast<int>(item % y.width);
    y.store(row, column, scale * table.load(tokens[row], column));
  }
};

// With a shift, layer normalisation; without one, RMS normalisation, which leaves the mean in.
struct NormaliseRows {
  static constexpr int kTeamRows = 8;

  int rows;
  Matrix x, y;
  const float *scale, *shift;  // [width]
  float epsilon;

  struct Shared {
    float mean[kTeamRows], inverse_deviation[kTeamRows];
  };

  [[nodiscard]] SEAMOON_PORTABLE int teams() const { return ceil_div(rows, kTeamRows); }

  template <class Team>
  SEAMOON_PORTABLE void operator()(Team& team, int index, Shared& shared) const {
    const int first = index * kTeamRows, octets = x.width / Octet::kSize;
    const int count = rows - first < kTeamRows ? rows - first : kTeamRows;
    const auto width = static_cast<float>(x.width);
    team.template sums<1, float>(
        count, shift != nullptr ? octets : 0,
        [&](int row, int octet, float* sum) {
          for (const float value : x.load_octet(first + row, octet * Octet::kSize).at)
            *sum += value;
        },
        [&](int row, const float* sum) { shared.mean[row] = *sum / width; });
    team.template sums<1, float>(
        count, octets,
        [&](int row, int octet, float* sum) {
          const Octet values = x.load_octet(first + row, octet * Octet::kSize);
          float squares = 0;
          for (const float value : values.at)
            squares += (value - shared.mean[row]) * (value - shared.mean[row]);
          *sum += squares;
        },
        [&](int row, const float* sum) {
          shared.inverse_deviation[row] = 1 / sqrtf(*sum / width + epsilon);
        });
    team.each(count * octets, [&](int item) {
      const int row = item / octets, column = item % octets * Octet::kSize;
      Octet values = x.load_octet(first + row, column);
      SEAMOON_UNROLL
      for (int i = 0; i < Octet::kSize; ++i) {
        const float normal = (values.at[i] - shared.mean[row]) * shared.inverse_deviation[row];
        values.at[i] = normal * scale[column + i] + (shift != nullptr ? shift[column + i] : 0);
      }
      y.store_octet(first + row, column, values);
    });
  }
};

// In place: channels i and i + pairs of each head turn by position * frequencies[i] radians.
struct RotateHeads {
  RowsView rows;
  Matrix x;
  int pairs;
  const float* frequencies;

  [[nodiscard]] SEAMOON_PORTABLE std::int64_t items() const {
    return std::int64_t{rows.count} * pairs;
  }
  SEAMOON_PORTABLE void operator()(std::int64_t item) const {
    const std::int64_t row = item / pairs;
    const auto pair = static_cast<int>(item % pairs);
    const float angle = static_cast<float>(rows.tags[row].position) * frequencies[pair];
    const float cosine = cosf(angle), sine = sinf(angle);
    for (int column = pair; column < x.width; column += 2 * pairs) {
      const float a = x.load(row, column), b = x.load(row, column + pairs);
      x.store(row, column, a * cosine - b * sine);
      x.store(row, column + pairs, b * cosine + a * sine);
    }
  }
};

}  // namespace seamoon::kernels

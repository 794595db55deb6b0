// What a transformer does to each token by itself: looking it up, normalising, marking its
// position.
#pragma once

#include <cmath>

#include "kernels/math/philox.h"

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

struct RowStatistics {
  float mean, inverse_deviation;

  [[nodiscard]] SEAMOON_PORTABLE float normal(float x) const {
    return (x - mean) * inverse_deviation;
  }
};

// With a shift, layer normalisation; without one, RMS normalisation, which leaves the mean in.
struct NormaliseRows {
  static constexpr int kTeamRows = 8;

  int rows;
  Matrix x, y;
  const float *scale, *shift;  // [width]
  float epsilon;
  // If there is an addend, sum = x + addend is stored in fp32, and is what is normalised.
  Matrix addend{}, sum{};
  const RowTag* tags = nullptr;         // if given, y is zero in the gaps
  RowStatistics* statistics = nullptr;  // [rows], if wanted

  struct Shared {
    RowStatistics of_row[kTeamRows];
  };

  [[nodiscard]] SEAMOON_PORTABLE const Matrix& input() const {
    return addend.data != nullptr ? sum : x;
  }
  [[nodiscard]] SEAMOON_PORTABLE bool is_gap(int row) const {
    return tags != nullptr && tags[row].is_gap();
  }
  [[nodiscard]] SEAMOON_PORTABLE int teams() const { return ceil_div(rows, kTeamRows); }

  template <class Team>
  SEAMOON_PORTABLE void operator()(Team& team, int index, Shared& shared) const {
    const int first = index * kTeamRows, octets = x.width / Octet::kSize;
    const int count = rows - first < kTeamRows ? rows - first : kTeamRows;
    const auto width = static_cast<float>(x.width);
    team.each(addend.data != nullptr ? count * octets : 0, [&](int item) {
      const int row = first + item / octets, column = item % octets * Octet::kSize;
      Octet values = x.load_octet(row, column);
      const Octet added = addend.load_octet(row, column);
      SEAMOON_UNROLL
      for (int i = 0; i < Octet::kSize; ++i) values.at[i] += added.at[i];
      sum.store_octet(row, column, values);
    });
    team.template sums<1, float>(
        count, shift != nullptr ? octets : 0,
        [&](int row, int octet, float* total) {
          for (const float value : input().load_octet(first + row, octet * Octet::kSize).at)
            *total += value;
        },
        [&](int row, const float* total) { shared.of_row[row].mean = *total / width; });
    team.template sums<1, float>(
        count, octets,
        [&](int row, int octet, float* total) {
          const Octet values = input().load_octet(first + row, octet * Octet::kSize);
          const float mean = shared.of_row[row].mean;
          float squares = 0;
          for (const float value : values.at) squares += (value - mean) * (value - mean);
          *total += squares;
        },
        [&](int row, const float* total) {
          shared.of_row[row].inverse_deviation = 1 / sqrtf(*total / width + epsilon);
          if (statistics != nullptr) statistics[first + row] = shared.of_row[row];
        });
    team.each(count * octets, [&](int item) {
      const int row = item / octets, column = item % octets * Octet::kSize;
      Octet values = input().load_octet(first + row, column);
      SEAMOON_UNROLL
      for (int i = 0; i < Octet::kSize; ++i) {
        values.at[i] = shared.of_row[row].normal(values.at[i]) * scale[column + i] +
                       (shift != nullptr ? shift[column + i] : 0);
      }
      y.store_octet(first + row, column, is_gap(first + row) ? Octet{} : values);
    });
  }
};

// Of layer normalisation with an addend, given the gradients of both its results.
struct NormaliseRowsGradient {
  static constexpr int kTeamRows = 32;

  int rows;
  Matrix sum;
  const RowStatistics* statistics;
  const float* scale;
  Matrix dy, dsum;
  Matrix dx, daddend;                  // the same values; either may be null
  float *dscale_parts, *dshift_parts;  // [teams, width], for SumParts

  // A row's means of g and of g * normal, where g = dy * scale.
  struct Shared {
    float plain[kTeamRows], along[kTeamRows];
  };

  [[nodiscard]] SEAMOON_PORTABLE int teams() const { return ceil_div(rows, kTeamRows); }

  template <class Team>
  SEAMOON_PORTABLE void operator()(Team& team, int index, Shared& shared) const {
    const int first = index * kTeamRows, octets = sum.width / Octet::kSize;
    const int count = rows - first < kTeamRows ? rows - first : kTeamRows;
    team.template sums<2, float>(
        count, octets,
        [&](int row, int octet, float* totals) {
          const int column = octet * Octet::kSize;
          const Octet x = sum.load_octet(first + row, column),
                      g = dy.load_octet(first + row, column);
          SEAMOON_UNROLL
          for (int i = 0; i < Octet::kSize; ++i) {
            totals[0] += g.at[i] * scale[column + i];
            totals[1] += g.at[i] * scale[column + i] * statistics[first + row].normal(x.at[i]);
          }
        },
        [&](int row, const float* totals) {
          shared.plain[row] = totals[0] / static_cast<float>(sum.width);
          shared.along[row] = totals[1] / static_cast<float>(sum.width);
        });
    team.each(count * octets, [&](int item) {
      const int row = item / octets, column = item % octets * Octet::kSize;
      const RowStatistics own = statistics[first + row];
      const Octet x = sum.load_octet(first + row, column), g = dy.load_octet(first + row, column);
      Octet total = dsum.load_octet(first + row, column);
      SEAMOON_UNROLL
      for (int i = 0; i < Octet::kSize; ++i) {
        total.at[i] += own.inverse_deviation * (g.at[i] * scale[column + i] - shared.plain[row] -
                                                own.normal(x.at[i]) * shared.along[row]);
      }
      if (dx.data != nullptr) dx.store_octet(first + row, column, total);
      if (daddend.data != nullptr) daddend.store_octet(first + row, column, total);
    });
    team.each(sum.width, [&](int column) {
      float dscale = 0, dshift = 0;
      for (int row = first; row < first + count; ++row) {
        dscale += dy.load(row, column) * statistics[row].normal(sum.load(row, column));
        dshift += dy.load(row, column);
      }
      dscale_parts[std::int64_t{index} * sum.width + column] = dscale;
      dshift_parts[std::int64_t{index} * sum.width + column] = dshift;
    });
  }
};

// total = the sum of the rows of an fp32 matrix.
struct SumParts {
  int count;
  Matrix parts;
  float* total;

  struct Shared {};

  [[nodiscard]] SEAMOON_PORTABLE int teams() const { return parts.width / Octet::kSize; }

  template <class Team>
  SEAMOON_PORTABLE void operator()(Team& team, int index, Shared& /*shared*/) const {
    const int first = index * Octet::kSize;
    team.template sums<1, float>(
        Octet::kSize, count,
        [&](int column, int part, float* sum) { *sum += parts.row<float>(part)[first + column]; },
        [&](int column, const float* sum) { total[first + column] = *sum; });
  }
};

// For kernels that write only the sequences' rows.
struct ClearGaps {
  RowsView rows;
  Matrix x;

  [[nodiscard]] SEAMOON_PORTABLE std::int64_t items() const { return rows.count; }
  SEAMOON_PORTABLE void operator()(std::int64_t row) const {
    if (!rows.tags[row].is_gap()) return;
    for (int column = 0; column < x.width; column += Octet::kSize) x.store_octet(row, column, {});
  }
};

// Channels 2 i and 2 i + 1 are the sine and cosine of position * rates[i], and zero in the gaps.
// Angles are whole numbers of 2^-32 turns, so that they wrap round exactly.
struct EncodePositions {
  RowsView rows;
  const std::int32_t* rates;
  Matrix y;

  [[nodiscard]] SEAMOON_PORTABLE std::int64_t items() const {
    return OctetIndex::count(rows.count, y.width);
  }
  SEAMOON_PORTABLE void operator()(std::int64_t item) const {
    constexpr std::uint32_t kQuarter = 1U << 30U;
    constexpr float kRadians = 1.5707964F / kQuarter;
    const auto [row, column] = OctetIndex::of(item, y.width);
    const RowTag tag = rows.tags[row];
    Octet values;
    SEAMOON_UNROLL
    for (int i = 0; i < Octet::kSize; ++i) {
      const auto rate = static_cast<std::uint32_t>(rates[column / 2 + i / 2]);
      const std::uint32_t angle =
          static_cast<std::uint32_t>(tag.position) * rate + i % 2 * kQuarter;
      // Reflected into the half of the circle that sine() covers.
      const std::uint32_t near = angle + kQuarter < 2 * kQuarter ? angle : 2 * kQuarter - angle;
      values.at[i] = sine(kRadians * static_cast<float>(static_cast<std::int32_t>(near)));
    }
    y.store_octet(row, column, tag.is_gap() ? Octet{} : values);
  }
};

// In place: channels i and i + pairs of each head turn by position * frequencies[i] radians.
struct RotateHeads {
  static constexpr int kTeamRows = 4, kMostPairs = 64;

  RowsView rows;
  Matrix x;
  int pairs;
  const float* frequencies;

  struct Shared {
    float cosines[kTeamRows][kMostPairs], sines[kTeamRows][kMostPairs];
  };

  [[nodiscard]] SEAMOON_PORTABLE int teams() const { return ceil_div(rows.count, kTeamRows); }

  template <class Team>
  SEAMOON_PORTABLE void operator()(Team& team, int index, Shared& shared) const {
    const int first = index * kTeamRows;
    const int count = rows.count - first < kTeamRows ? rows.count - first : kTeamRows;
    team.each(count * pairs, [&](int item) {
      const int row = item / pairs, pair = item % pairs;
      const float angle = static_cast<float>(rows.tags[first + row].position) * frequencies[pair];
      shared.cosines[row][pair] = cosf(angle);
      shared.sines[row][pair] = sinf(angle);
    });
    const auto turn = [&](int row, int pair, float& a, float& b) {
      const float cosine = shared.cosines[row][pair], sine = shared.sines[row][pair], old = a;
      a = old * cosine - b * sine;
      b = b * cosine + old * sine;
    };
    // An item is an octet of pairs, unless that would straddle two heads.
    const int run = pairs % Octet::kSize == 0 ? Octet::kSize : 1, runs = x.width / 2 / run;
    team.each(count * runs, [&](int item) {
      const int row = item / runs, pair = item % runs * run % pairs;
      const int column = 2 * (item % runs * run) - pair;
      if (run == 1) {
        float a = x.load(first + row, column), b = x.load(first + row, column + pairs);
        turn(row, pair, a, b);
        x.store(first + row, column, a);
        return x.store(first + row, column + pairs, b);
      }
      Octet a = x.load_octet(first + row, column), b = x.load_octet(first + row, column + pairs);
      SEAMOON_UNROLL
      for (int i = 0; i < Octet::kSize; ++i) turn(row, pair + i, a.at[i], b.at[i]);
      x.store_octet(first + row, column, a);
      x.store_octet(first + row, column + pairs, b);
    });
  }
};

}  // namespace seamoon::kernels

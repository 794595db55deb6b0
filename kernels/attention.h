// Attention of each row over the rows of its own sequence, in memory that is linear in length.
#pragma once

#include "kernels/rows.h"

namespace seamoon::kernels {

// Per head, y = softmax(scale q k^T + bias) v.
struct Attention {
  static constexpr int kWidestHead = 128;
  // The CPU scores this many queries at a time, and pads keys and heads to these multiples.
  static constexpr int kBlockQueries = 48, kKeyMultiple = 64, kHeadMultiple = 32;

  RowsView rows;
  int heads;
  Matrix q, k, v, y;  // [rows, heads * head_width], all of one type
  float scale;
  // [heads, 2 reach + 1] by key - query + reach, or null. Greater distances take the outermost.
  const float* bias;
  int reach;
  float* scratch = nullptr;

  [[nodiscard]] SEAMOON_PORTABLE int head_width() const { return q.width / heads; }

  // One head's keys and values, a block's queries, scores and results, and the bias by distance.
  [[nodiscard]] std::int64_t cpu_thread_words() const {
    const std::int64_t keys = round_up(rows.count, kKeyMultiple) + kKeyMultiple;
    return 2 * (keys + kBlockQueries) * kWidestHead + (kBlockQueries + 2) * keys;
  }
};

}  // namespace seamoon::kernels

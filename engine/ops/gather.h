#pragma once

#include <cstdint>

#include "engine/rows.h"

namespace seamoon {

// Data to draw a batch's rows from, by each sequence's table_row.
struct Table {
  Tensor values;             // [any, padded channels] of fp32, bf16 or fp16
  DType dtype = DType::f32;  // to compute in
  float noise = 0;           // each value is multiplied by 1 + noise * N(0, 1)
  std::uint64_t noise_key = 0;

  // Throws, in the name of `op`, unless kernels on `rows` can read this.
  void check(std::string_view op, const Rows& rows) const;
};

// The batch's rows as a packed tensor. Ops that take a Table skip this copy where they can.
Tensor gather(const Table& table, const Rows& rows);

// Copies a host matrix of any floating type into rows of a table, and zeroes the padding.
// As with Tensor::copy_from, `values` must stay as they are until the table's stream has got there.
void fill_table(const Tensor& table_rows, const Tensor& values);

}  // namespace seamoon

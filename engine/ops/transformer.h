// The layers of a transformer, for inference: they record no gradients. Inputs are [rows, channels]
// of fp32 or bf16, with a multiple of 16 channels.
#pragma once

#include <cstdint>
#include <span>

#include "engine/rows.h"
#include "kernels/linear.h"

namespace seamoon {

using kernels::Nonlinearity;

// scale * table[token] for each token, in fp32. The table is fp32, bf16 or fp16.
Tensor look_up(const Tensor& table, std::span<const std::int32_t> tokens, float scale = 1);

struct Dense {
  Tensor weight;  // [out, in]: of the input's type on a GPU; fp32, bf16 or fp16 on the CPU
  Tensor bias{};  // [out] of fp32, if there is one
};

// f(x weight^T + bias), in the type of x.
Tensor linear(const Tensor& x, const Dense& layer, Nonlinearity f = Nonlinearity::none);
// total += x weight^T + bias, where total is fp32.
void add_linear(const Tensor& total, const Tensor& x, const Dense& layer);

// Layer normalisation if it has a shift, and else RMS normalisation.
struct RowNorm {
  Tensor scale, shift;  // [channels] of fp32
  float epsilon;
};

Tensor normalise_rows(const Tensor& x, const RowNorm& norm, DType dtype);

// Rotary positions, in place. Heads have two channels for each of the fp32 `frequencies`.
void rotate_heads(const Tensor& x, const Rows& rows, const Tensor& frequencies);

struct Heads {
  int count;
  float scale = 1;  // of the products of queries and keys
  // If there is one: [count, 2 reach + 1] of fp32, by key - query + reach. Greater distances take
  // the outermost values.
  Tensor bias{};
};

// Each row attends to its own sequence. The rows have no gaps, and a head has a multiple of 8
// channels, 128 at most.
Tensor attend(const Tensor& q, const Tensor& k, const Tensor& v, const Rows& rows,
              const Heads& heads);

}  // namespace seamoon

// The small kernels around the products.
#include "kernels/cuda/conv_parts.h"
#include "kernels/cuda/launch.h"

namespace seamoon::kernels::cuda::SEAMOON_TARGET {
namespace {

// Writes [out, taps, in], padded, and after it the data gradient's [in, reversed taps, out].
struct Pack {
  PackFilter filter;
  Product product;

  [[nodiscard]] SEAMOON_PORTABLE std::int64_t octets() const {
    return product.filter_size() / Octet::kSize;
  }
  [[nodiscard]] SEAMOON_PORTABLE std::int64_t items() const {
    return octets() * (filter.shape.data_gradient ? 2 : 1);
  }
  [[nodiscard]] SEAMOON_PORTABLE float weight(int out, int tap, int in) const {
    const ConvShape& shape = filter.shape;
    if (out >= shape.out || in >= shape.in) return 0;
    return filter.weight[(std::int64_t{out} * shape.taps + tap) * shape.in + in];
  }

  SEAMOON_PORTABLE void operator()(std::int64_t item) const {
    const int taps = product.taps;
    Octet values;
    if (item < octets()) {
      const auto [row, in] = OctetIndex::of(item, product.in);
      SEAMOON_UNROLL
      for (int i = 0; i < Octet::kSize; ++i) values.at[i] = weight(row / taps, row % taps, in + i);
      Matrix{filter.filter, product.dtype, product.in}.store_octet(row, in, values);
      return;
    }
    // Neighbouring items take neighbouring input channels, which keeps the reads coalesced.
    const auto index = static_cast<int>(item - octets());
    const int in = index % product.in, tap = index / product.in % taps;
    const int out = index / product.in / taps * Octet::kSize;
    SEAMOON_UNROLL
    for (int i = 0; i < Octet::kSize; ++i) values.at[i] = weight(out + i, taps - 1 - tap, in);
    const Matrix both{filter.filter, product.dtype, product.out};
    both.store_octet((product.in + in) * taps + tap, out, values);
  }
};

struct StageRows {
  RowSource from;
  int margin;
  Matrix to;
  int rows;

  [[nodiscard]] SEAMOON_PORTABLE std::int64_t items() const {
    return OctetIndex::count(rows, to.width);
  }
  SEAMOON_PORTABLE void operator()(std::int64_t item) const {
    const auto [row, column] = OctetIndex::of(item, to.width);
    const int source = from.find(row - margin);
    to.store_octet(row, column, source < 0 ? Octet{} : from.matrix.load_octet(source, column));
  }
};

struct FinishRows {
  Matrix sums;
  int rows;
  Epilogue epilogue;

  [[nodiscard]] SEAMOON_PORTABLE std::int64_t items() const {
    return OctetIndex::count(rows, sums.width);
  }
  SEAMOON_PORTABLE void operator()(std::int64_t item) const {
    const auto [row, column] = OctetIndex::of(item, sums.width);
    epilogue.finish(row, column, sums.load_octet(row, column), epilogue.read_bias(column),
                    epilogue.read(row, column));
  }
};

struct SumBiasShares {
  Matrix dy;
  int rows;
  PartialGradients partial;

  [[nodiscard]] SEAMOON_PORTABLE int items() const { return partial.bias_shares * dy.width; }
  SEAMOON_PORTABLE void operator()(int item) const {
    float sum = 0;
    for (int row = item / dy.width; row < rows; row += partial.bias_shares) {
      sum += dy.load(row, item % dy.width);
    }
    partial.biases[item] = sum;
  }
};

// In order, with the loads of a whole group in flight before the first addition.
__device__ __forceinline__ float sum_of_shares(const float* first, int shares,
                                               std::int64_t stride) {
  constexpr int kGroup = 8;
  float sum = 0;
  SEAMOON_UNROLL_BY(1)
  for (int start = 0; start < shares; start += kGroup) {
    float group[kGroup];
    SEAMOON_UNROLL
    for (int i = 0; i < kGroup; ++i)
      group[i] = start + i < shares ? first[(start + i) * stride] : 0;
    for (const float share : group) sum += share;
  }
  return sum;
}

// One item for each weight, then one for each bias.
struct Reduce {
  PartialGradients partial;
  ConvShape shape;
  float* weight_gradient;
  float* bias_gradient;

  [[nodiscard]] SEAMOON_PORTABLE int weights() const { return shape.out * shape.taps * shape.in; }
  [[nodiscard]] SEAMOON_PORTABLE int items() const { return weights() + shape.out; }
  __device__ __forceinline__ void operator()(int item) const {
    const int out = padded(shape.out), row = item / shape.in, column = item % shape.in;
    const Matrix& shares = partial.weights;
    if (const int bias = item - weights(); bias >= 0) {
      bias_gradient[bias] = sum_of_shares(partial.biases + bias, partial.bias_shares, out);
    } else if (partial.weight_shares == 1) {  // only a library's single share may be bf16
      weight_gradient[item] = shares.load(row, column);
    } else {
      weight_gradient[item] = sum_of_shares(shares.row<float>(row) + column, partial.weight_shares,
                                            std::int64_t{out} * shape.taps * shares.width);
    }
  }
};

}  // namespace

void pack_filter(const PackFilter& kernel, const Stream& stream) {
  launch(Pack{kernel, Product::of(Pass::forward, kernel.shape)}, stream);
}

void stage_rows(const RowSource& from, int margin, Matrix to, int rows, const Stream& stream) {
  launch(StageRows{from, margin, to, rows}, stream);
}

void finish_rows(Matrix sums, int rows, const Epilogue& epilogue, const Stream& stream) {
  launch(FinishRows{sums, rows, epilogue}, stream);
}

void sum_bias_shares(Matrix dy, int rows, const PartialGradients& partial, const Stream& stream) {
  launch(SumBiasShares{dy, rows, partial}, stream);
}

void reduce(const PartialGradients& partial, const ConvWeightGradient& kernel,
            const Stream& stream) {
  launch(Reduce{partial, kernel.shape, kernel.weight_gradient, kernel.bias_gradient}, stream);
}

}  // namespace seamoon::kernels::cuda::SEAMOON_TARGET

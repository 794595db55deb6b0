#include "tests/reference/conv1d.h"

#include <cmath>

#include "tests/reference/values.h"

namespace seamoon::reference {
namespace {

// Calls visit(output row, input row, tap) for each pair of rows that a tap joins.
template <class Visit>
void each_tap(const Batch& batch, int taps, Visit visit) {
  for (const kernels::Sequence& sequence : batch.sequences) {
    for (int position = 0; position < sequence.length; ++position) {
      for (int tap = 0; tap < taps; ++tap) {
        const int source = position + tap - (taps - 1) / 2;
        if (source < 0 || source >= sequence.length) continue;
        visit(std::int64_t{sequence.first_row} + position,
              std::int64_t{sequence.first_row} + source, tap);
      }
    }
  }
}

}  // namespace

Tensor conv1d(const Tensor& x, const Batch& batch, const Filter& filter) {
  const int out = filter.weight.extent(0), taps = filter.weight.extent(1),
            in = filter.weight.extent(2);
  const int x_width = x.extent(1), y_width = kernels::padded(out);
  const auto xs = values_of(x), weights = values_of(filter.weight), bias = values_of(filter.bias);
  std::vector<double> y(std::int64_t{batch.rows()} * y_width);
  each_tap(batch, taps, [&](std::int64_t row, std::int64_t source, int tap) {
    for (int o = 0; o < out; ++o) {
      double sum = row == source ? bias[o] : 0;
      for (int i = 0; i < in; ++i)
        sum += weights[(o * taps + tap) * in + i] * xs[source * x_width + i];
      y[row * y_width + o] += sum;
    }
  });
  return Tensor::from(y, {batch.rows(), y_width});
}

ConvGradients conv1d_gradients(const Tensor& x, const Batch& batch, const Filter& filter,
                               const Tensor& dy) {
  const int out = filter.weight.extent(0), taps = filter.weight.extent(1),
            in = filter.weight.extent(2);
  const int x_width = x.extent(1), y_width = dy.extent(1);
  const auto xs = values_of(x), weights = values_of(filter.weight), dys = values_of(dy);
  std::vector<double> dx(xs.size()), dw(weights.size()), db(out);
  each_tap(batch, taps, [&](std::int64_t row, std::int64_t source, int tap) {
    for (int o = 0; o < out; ++o) {
      const double gradient = dys[row * y_width + o];
      if (row == source) db[o] += gradient;
      for (int i = 0; i < in && gradient != 0; ++i) {
        dx[source * x_width + i] += gradient * weights[(o * taps + tap) * in + i];
        dw[(o * taps + tap) * in + i] += gradient * xs[source * x_width + i];
      }
    }
  });
  return {Tensor::from(dx, x.shape()), Tensor::from(dw, filter.weight.shape()),
          Tensor::from(db, {out})};
}

Tensor through_activation(const Tensor& x, const Tensor& input, const Batch& batch,
                          const Activation& activation) {
  const int width = x.extent(1);
  const auto xs = values_of(x), inputs = values_of(input);
  const double threshold = std::round(activation.dropout * 65536);
  std::vector<double> y(xs.size());
  for (const kernels::Sequence& sequence : batch.sequences) {
    for (int position = 0; position < sequence.length; ++position) {
      for (int c = 0; c < width; ++c) {
        const kernels::RandomBits bits = kernels::philox(
            activation.key,
            {{static_cast<unsigned>(c / 8), static_cast<unsigned>(position),
              static_cast<unsigned>(sequence.id), static_cast<unsigned>(batch.step)}});
        const std::uint32_t word = bits.at[c % 8 / 2];
        if ((c % 2 == 0 ? word % 65536 : word / 65536) < threshold) continue;
        const std::int64_t at = std::int64_t{sequence.first_row + position} * width + c;
        y[at] = xs[at] * (inputs[at] > 0 ? 1 : activation.slope) / (1 - threshold / 65536);
      }
    }
  }
  return Tensor::from(y, x.shape());
}

}  // namespace seamoon::reference

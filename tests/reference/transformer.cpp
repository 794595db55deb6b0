#include "tests/reference/transformer.h"

#include <cmath>
#include <numbers>
#include <numeric>

#include "tests/reference/values.h"

namespace seamoon::reference {
namespace {

std::vector<double> values_or_zeros(const Tensor& tensor, std::size_t count) {
  return tensor.defined() ? values_of(tensor) : std::vector<double>(count);
}

double dot(const double* a, const double* b, std::size_t count) {
  return std::transform_reduce(a, a + count, b, 0.0);
}

struct Weights {
  const TensorMap& tensors;
  float epsilon;

  [[nodiscard]] Dense dense(const std::string& name) const {
    const auto bias = tensors.find(name + ".bias");
    return {tensors.at(name + ".weight"), bias != tensors.end() ? bias->second : Tensor()};
  }
  [[nodiscard]] Tensor norm(const Tensor& x, const std::string& name) const {
    const auto [scale, shift] = dense(name);
    return reference::normalise_rows(x, {scale, shift, epsilon});
  }
  [[nodiscard]] Tensor times(const Tensor& x, const std::string& name,
                             Nonlinearity f = Nonlinearity::none) const {
    return reference::linear(x, dense(name), f);
  }
};

Tensor rows_of(const Tensor& table, const std::vector<std::int32_t>& tokens, double scale) {
  std::vector<double> rows;
  for (const int token : tokens) {
    for (const double value : values_of(table.slice(token, 1))) rows.push_back(scale * value);
  }
  return Tensor::from(rows, {std::ssize(tokens), table.extent(1)});
}

Tensor t5(const language::Architecture& sizes, const Weights& w,
          const std::vector<std::int32_t>& tokens) {
  const std::vector<double> table = values_of(
      w.tensors.at("encoder.block.0.layer.0.SelfAttention.relative_attention_bias.weight"));
  const Bias bias = [&](int head, int distance) {
    int bucket = distance > 0 ? 16 : 0;
    for (const int start : {1, 2, 3, 4, 5, 6, 7, 8, 12, 16, 23, 32, 46, 64, 91})
      bucket += std::abs(distance) >= start ? 1 : 0;
    return table[bucket * sizes.heads + head];
  };
  Tensor x = rows_of(w.tensors.at("shared.weight"), tokens, 1);
  for (int i = 0; i < sizes.blocks; ++i) {
    const std::string block = fmt::format("encoder.block.{}.layer.", i);
    const std::string self = block + "0.SelfAttention.", wide = block + "1.DenseReluDense.";
    Tensor h = w.norm(x, block + "0.layer_norm");
    h = attend(w.times(h, self + "q"), w.times(h, self + "k"), w.times(h, self + "v"), sizes.heads,
               1, bias);
    x = sum(x, w.times(h, self + "o"));
    h = w.times(w.norm(x, block + "1.layer_norm"), wide + "wi", Nonlinearity::relu);
    x = sum(x, w.times(h, wide + "wo"));
  }
  return w.norm(x, "encoder.final_layer_norm");
}

Tensor esm2(const language::Architecture& sizes, const Weights& w,
            const std::vector<std::int32_t>& tokens) {
  std::vector<double> frequencies;
  for (int i = 0; i < sizes.head_width; i += 2)
    frequencies.push_back(std::pow(1e4, -static_cast<double>(i) / sizes.head_width));
  Tensor x = rows_of(w.tensors.at("esm.embeddings.word_embeddings.weight"), tokens, 0.88);
  for (int i = 0; i < sizes.blocks; ++i) {
    const std::string block = fmt::format("esm.encoder.layer.{}.", i);
    const std::string self = block + "attention.self.";
    Tensor h = w.norm(x, block + "attention.LayerNorm");
    h = attend(rotate_heads(w.times(h, self + "query"), frequencies),
               rotate_heads(w.times(h, self + "key"), frequencies), w.times(h, self + "value"),
               sizes.heads, 1 / std::sqrt(sizes.head_width), [](int, int) { return 0.0; });
    x = sum(x, w.times(h, block + "attention.output.dense"));
    h = w.times(w.norm(x, block + "LayerNorm"), block + "intermediate.dense", Nonlinearity::gelu);
    x = sum(x, w.times(h, block + "output.dense"));
  }
  return w.norm(x, "esm.encoder.emb_layer_norm_after");
}

}  // namespace

Tensor linear(const Tensor& x, const Dense& layer, Nonlinearity f) {
  const std::size_t in = x.extent(1), out = layer.weight.extent(0);
  const Tensor weight = exact(layer.weight);
  const std::vector<double> input = values_of(x), bias = values_or_zeros(layer.bias, out);
  std::vector<double> y(x.extent(0) * out);
  for (std::size_t column = 0; column < out; ++column) {
    for (std::size_t row = 0; row < y.size() / out; ++row) {
      double value = bias[column] + dot(&input[row * in], weight.data<double>() + column * in, in);
      if (f == Nonlinearity::relu) value = std::max(value, 0.0);
      if (f == Nonlinearity::gelu) value *= std::erfc(-value / std::numbers::sqrt2) / 2;
      y[row * out + column] = value;
    }
  }
  return Tensor::from(y, {x.extent(0), layer.weight.extent(0)});
}

Tensor sum(const Tensor& a, const Tensor& b) {
  std::vector<double> total = values_of(a);
  std::ranges::transform(total, values_of(b), total.begin(), std::plus{});
  return Tensor::from(total, a.shape());
}

Tensor normalise_rows(const Tensor& x, const RowNorm& norm) {
  const int width = x.extent(1);
  const std::vector<double> scale = values_of(norm.scale),
                            shift = values_or_zeros(norm.shift, width);
  std::vector<double> y = values_of(x);
  for (double* row = y.data(); row != y.data() + y.size(); row += width) {
    const double mean = norm.shift.defined() ? std::reduce(row, row + width) / width : 0;
    for (int i = 0; i < width; ++i) row[i] -= mean;
    const double deviation = std::sqrt(dot(row, row, width) / width + norm.epsilon);
    for (int i = 0; i < width; ++i) row[i] = row[i] / deviation * scale[i] + shift[i];
  }
  return Tensor::from(y, x.shape());
}

Tensor rotate_heads(const Tensor& x, const std::vector<double>& frequencies) {
  const std::size_t pairs = frequencies.size();
  const std::vector<double> before = values_of(x);
  std::vector<double> y(before.size());
  for (std::size_t at = 0; at < y.size(); ++at) {
    const std::size_t position = at / x.extent(1);
    const double angle = static_cast<double>(position) * frequencies[at % pairs];
    const double partner = at / pairs % 2 == 0 ? -before[at + pairs] : before[at - pairs];
    y[at] = before[at] * std::cos(angle) + partner * std::sin(angle);
  }
  return Tensor::from(y, x.shape());
}

Tensor attend(const Tensor& q, const Tensor& k, const Tensor& v, int heads, double scale,
              const Bias& bias) {
  const int length = q.extent(0), width = q.extent(1) / heads;
  const std::vector<double> queries = values_of(q), keys = values_of(k), values = values_of(v);
  std::vector<double> y(queries.size()), weights(length);
  for (int head = 0; head < heads; ++head) {
    const auto at = [&](int row) { return row * q.extent(1) + head * width; };
    for (int query = 0; query < length; ++query) {
      for (int key = 0; key < length; ++key) {
        weights[key] =
            scale * dot(&queries[at(query)], &keys[at(key)], width) + bias(head, key - query);
      }
      const double most = std::ranges::max(weights);
      for (double& weight : weights) weight = std::exp(weight - most);
      const double total = std::reduce(weights.begin(), weights.end());
      for (int key = 0; key < length; ++key) {
        const double share = weights[key] / total;
        for (int i = 0; i < width; ++i) y[at(query) + i] += share * values[at(key) + i];
      }
    }
  }
  return Tensor::from(y, q.shape());
}

Tensor encode(const language::Architecture& sizes, const TensorMap& weights,
              const std::vector<std::int32_t>& tokens) {
  return (sizes.family == language::Family::esm2 ? esm2 : t5)(sizes, {weights, sizes.epsilon},
                                                              tokens);
}

}  // namespace seamoon::reference

// Where each family keeps its weights.
#include <cmath>

#include "seamoon/language/transformer.h"

namespace seamoon::language {
namespace {

class Loader {
 public:
  Loader(const Architecture& sizes, const TensorMap& tensors, const Device& device, DType precision)
      : sizes_(sizes), tensors_(tensors), device_(device), precision_(precision) {}

  [[nodiscard]] Transformer t5() const {
    const char* table =
        tensors_.contains("shared.weight") ? "shared.weight" : "encoder.embed_tokens.weight";
    Transformer model = without_blocks(table, "encoder.final_layer_norm", Nonlinearity::relu);
    model.heads.bias = bias_by_distance();
    for (int i = 0; i < sizes_.blocks; ++i) {
      model.blocks.push_back(block(
          fmt::format("encoder.block.{}.layer.", i),
          {"0.layer_norm", "0.SelfAttention.q", "0.SelfAttention.k", "0.SelfAttention.v",
           "0.SelfAttention.o", "1.layer_norm", "1.DenseReluDense.wi", "1.DenseReluDense.wo"}));
    }
    return model;
  }

  [[nodiscard]] Transformer esm2() const {
    const std::string table = "embeddings.word_embeddings.weight";
    const std::string root = tensors_.contains(table) ? "" : "esm.";
    Transformer model =
        without_blocks(root + table, root + "encoder.emb_layer_norm_after", Nonlinearity::gelu);
    model.heads.scale = 1 / std::sqrt(static_cast<float>(sizes_.head_width));
    model.rotary_frequencies = rotary_frequencies().to(device_);
    for (int i = 0; i < sizes_.blocks; ++i) {
      model.blocks.push_back(
          block(fmt::format("{}encoder.layer.{}.", root, i),
                {"attention.LayerNorm", "attention.self.query", "attention.self.key",
                 "attention.self.value", "attention.output.dense", "LayerNorm",
                 "intermediate.dense", "output.dense"}));
    }
    return model;
  }

 private:
  struct BlockNames {
    const char *attention_norm, *query, *key, *value, *output;
    const char *feed_forward_norm, *expand, *contract;
  };

  [[nodiscard]] const Tensor& stored(const std::string& name, const Shape& shape) const {
    const auto found = tensors_.find(name);
    require(found != tensors_.end(), "the weights lack '{}'", name);
    const Tensor& tensor = found->second;
    if (tensor.shape() != shape) {
      fail("'{}' is {}, and config.json asks for {}", name, to_string(tensor.shape()),
           to_string(shape));
    }
    require(tensor.dtype() <= DType::f16, "'{}' is {}, not fp32, bf16 or fp16", name,
            name_of(tensor.dtype()));
    return tensor;
  }

  [[nodiscard]] Tensor floats(const std::string& name, int count) const {
    return stored(name, {count}).to(DType::f32).to(device_);
  }

  [[nodiscard]] Tensor bias(const std::string& layer, int count) const {
    return sizes_.family == Family::esm2 ? floats(layer + ".bias", count) : Tensor();
  }

  [[nodiscard]] Dense dense(const std::string& layer, int out, int in) const {
    const Tensor& weight = stored(layer + ".weight", {out, in});
    return {(device_.is_gpu() ? weight.to(precision_) : weight).to(device_), bias(layer, out)};
  }

  [[nodiscard]] RowNorm norm(const std::string& layer) const {
    return {floats(layer + ".weight", sizes_.width), bias(layer, sizes_.width), sizes_.epsilon};
  }

  [[nodiscard]] Transformer::Block block(const std::string& prefix, const BlockNames& names) const {
    const int width = sizes_.width, inner = sizes_.heads * sizes_.head_width;
    return {norm(prefix + names.attention_norm),
            dense(prefix + names.query, inner, width),
            dense(prefix + names.key, inner, width),
            dense(prefix + names.value, inner, width),
            dense(prefix + names.output, width, inner),
            norm(prefix + names.feed_forward_norm),
            dense(prefix + names.expand, sizes_.hidden_width, width),
            dense(prefix + names.contract, width, sizes_.hidden_width)};
  }

  [[nodiscard]] Transformer without_blocks(const std::string& table, const std::string& final_norm,
                                           Nonlinearity nonlinearity) const {
    return {.precision = precision_,
            .token_table = stored(table, {sizes_.vocabulary, sizes_.width}).to(device_),
            .token_scale = sizes_.token_scale,
            .heads = {sizes_.heads},
            .rotary_frequencies = {},
            .nonlinearity = nonlinearity,
            .blocks = {},
            .final_norm = norm(final_norm)};
  }

  // Each direction has half the buckets: one for each short distance, and then wider and wider.
  [[nodiscard]] int bucket_of(int distance) const {
    const int one_way = sizes_.distance_buckets / 2, exact = one_way / 2;
    int bucket = std::abs(distance);
    if (bucket >= exact) {
      const double share = std::log(static_cast<double>(bucket) / exact) /
                           std::log(static_cast<double>(sizes_.most_distance) / exact);
      constexpr double kSlack = 1e-9;  // some distances lie exactly on an edge
      bucket = std::min(exact + static_cast<int>(share * (one_way - exact) + kSlack), one_way - 1);
    }
    return distance > 0 ? bucket + one_way : bucket;
  }

  // The first block's table serves them all.
  [[nodiscard]] Tensor bias_by_distance() const {
    const Tensor table =
        stored("encoder.block.0.layer.0.SelfAttention.relative_attention_bias.weight",
               {sizes_.distance_buckets, sizes_.heads});
    const int reach = sizes_.most_distance;
    std::vector<float> values;
    for (int head = 0; head < sizes_.heads; ++head) {
      for (int distance = -reach; distance <= reach; ++distance)
        values.push_back(matrix_of(table).load(bucket_of(distance), head));
    }
    return Tensor::from(values, {sizes_.heads, 2 * reach + 1}).to(device_);
  }

  // The published ones were rounded through fp16, so a checkpoint's own come first.
  [[nodiscard]] Tensor rotary_frequencies() const {
    const int pairs = sizes_.head_width / 2;
    for (const auto& [name, tensor] : tensors_) {
      if (name.ends_with(".inv_freq")) return stored(name, {pairs}).to(DType::f32);
    }
    std::vector<float> values(pairs);
    for (int i = 0; i < pairs; ++i)
      values[i] = static_cast<float>(std::pow(10000.0, -static_cast<double>(i) / pairs));
    return Tensor::from(values, {pairs});
  }

  const Architecture& sizes_;
  const TensorMap& tensors_;
  const Device& device_;
  DType precision_;
};

}  // namespace

Transformer load_transformer(const Architecture& sizes, const TensorMap& tensors,
                             const Device& device, DType precision) {
  require(precision <= DType::bf16, "a language model runs in fp32 or bf16, not {}",
          name_of(precision));
  const Loader loader(sizes, tensors, device, precision);
  return sizes.family == Family::esm2 ? loader.esm2() : loader.t5();
}

}  // namespace seamoon::language

#include "tests/support/language.h"

#include <cmath>

#include "engine/random.h"

namespace seamoon::testing {
namespace {

using language::Architecture;
using language::Family;

class SeededWeights {
 public:
  explicit SeededWeights(const Architecture& sizes) : sizes_(sizes) {}

  TensorMap t5() {
    const int width = sizes_.width, inner = sizes_.heads * sizes_.head_width;
    add("shared.weight", {sizes_.vocabulary, width}, 1);
    add("encoder.block.0.layer.0.SelfAttention.relative_attention_bias.weight",
        {sizes_.distance_buckets, sizes_.heads}, 1);
    for (int i = 0; i < sizes_.blocks; ++i) {
      const std::string block = fmt::format("encoder.block.{}.layer.", i);
      add_norm(block + "0.layer_norm");
      // T5 does not scale its scores, so its queries are small.
      add_dense(block + "0.SelfAttention.q", inner, width, 1 / std::sqrt(sizes_.head_width));
      add_dense(block + "0.SelfAttention.k", inner, width);
      add_dense(block + "0.SelfAttention.v", inner, width);
      add_dense(block + "0.SelfAttention.o", width, inner);
      add_norm(block + "1.layer_norm");
      add_dense(block + "1.DenseReluDense.wi", sizes_.hidden_width, width);
      add_dense(block + "1.DenseReluDense.wo", width, sizes_.hidden_width);
    }
    add_norm("encoder.final_layer_norm");
    return tensors_;
  }

  TensorMap esm2() {
    const int width = sizes_.width;
    add("esm.embeddings.word_embeddings.weight", {sizes_.vocabulary, width}, 1);
    for (int i = 0; i < sizes_.blocks; ++i) {
      const std::string block = fmt::format("esm.encoder.layer.{}.", i);
      add_norm(block + "attention.LayerNorm");
      for (const char* name : {"self.query", "self.key", "self.value", "output.dense"})
        add_dense(block + "attention." + name, width, width);
      add_norm(block + "LayerNorm");
      add_dense(block + "intermediate.dense", sizes_.hidden_width, width);
      add_dense(block + "output.dense", width, sizes_.hidden_width);
    }
    add_norm("esm.encoder.emb_layer_norm_after");
    return tensors_;
  }

 private:
  void add(const std::string& name, const Shape& shape, double deviation, float mean = 0) {
    const auto reach = static_cast<float>(deviation * std::sqrt(3));
    const Tensor& tensor = tensors_[name] = Tensor::empty(shape, DType::f32);
    for (float& value : tensor.values<float>()) value = mean + random_.uniform(-reach, reach);
  }

  void add_bias(const std::string& layer, int count) {
    if (sizes_.family == Family::esm2) add(layer + ".bias", {count}, 0.1);
  }

  void add_dense(const std::string& layer, int out, int in, double gain = 1) {
    add(layer + ".weight", {out, in}, gain / std::sqrt(in));
    add_bias(layer, out);
  }

  void add_norm(const std::string& layer) {
    add(layer + ".weight", {sizes_.width}, 0.1, 1);
    add_bias(layer, sizes_.width);
  }

  Architecture sizes_;
  Random random_{1};
  TensorMap tensors_;
};

}  // namespace

std::string seeded_sequence(int length) {
  Random random(length);
  std::string letters(length, ' ');
  for (char& letter : letters) letter = "ACDEFGHIKLMNPQRSTVWY"[random.below(20)];
  return letters;
}

Architecture tiny_architecture(Family family, int width) {
  Architecture sizes{.family = family, .blocks = 2, .width = width, .hidden_width = 48};
  if (family == Family::esm2) {
    sizes.vocabulary = 33;
    sizes.head_width = width % 128 == 0 ? 64 : 16;
    sizes.heads = width / sizes.head_width;
    sizes.epsilon = 1e-5F;
    sizes.token_scale = 0.88F;
  } else {
    sizes.vocabulary = family == Family::prost_t5 ? 150 : 128;
    sizes.head_width = 16;
    sizes.heads = 3;
    sizes.epsilon = 1e-6F;
    sizes.distance_buckets = 32;
    sizes.most_distance = 128;
  }
  return sizes;
}

TensorMap seeded_language_weights(const Architecture& sizes) {
  SeededWeights weights(sizes);
  return sizes.family == Family::esm2 ? weights.esm2() : weights.t5();
}

void write_language_config(const Path& folder, const Architecture& sizes) {
  const std::string fields =
      sizes.family == Family::esm2
          ? fmt::format(R"("model_type": "esm", "num_hidden_layers": {}, "hidden_size": {},
  "num_attention_heads": {}, "intermediate_size": {}, "layer_norm_eps": {}, "token_dropout": true,
  "position_embedding_type": "rotary", "pad_token_id": 1, "mask_token_id": 32)",
                        sizes.blocks, sizes.width, sizes.heads, sizes.hidden_width, sizes.epsilon)
          : fmt::format(R"("model_type": "t5", "num_layers": {}, "d_model": {}, "num_heads": {},
  "d_kv": {}, "d_ff": {})",
                        sizes.blocks, sizes.width, sizes.heads, sizes.head_width,
                        sizes.hidden_width);
  make_directories(folder);
  write_file(folder / "config.json",
             fmt::format(R"({{{}, "vocab_size": {}}})", fields, sizes.vocabulary));
}

Path write_language_model(const Path& folder, Family family, int width) {
  const Architecture sizes = tiny_architecture(family, width);
  write_language_config(folder, sizes);
  write_tensor_file(folder / "model.safetensors", {seeded_language_weights(sizes)});
  return folder;
}

}  // namespace seamoon::testing

#include "seamoon/language/architecture.h"

#include <nlohmann/json.hpp>

#include "engine/io/text.h"
#include "kernels/error.h"

namespace seamoon::language {
namespace {

using Json = nlohmann::json;

int size_in(const Json& config, const char* key, int unless_given = 0) {
  constexpr int kLargest = 1 << 15;
  const Json size = config.value(key, Json(unless_given));
  require(size.is_number_integer() && size >= 1 && size <= kLargest,
          "'{}' must be a whole number from 1 to {}", key, kLargest);
  return size;
}

// The defaults, here and below, are those of `transformers`.
Architecture t5(const Json& config) {
  constexpr int kProstT5Tokens = 150, kProtT5Tokens = 128;
  const int vocabulary = size_in(config, "vocab_size");
  require(vocabulary == kProstT5Tokens || vocabulary == kProtT5Tokens,
          "a T5 of {} tokens is neither ProstT5 ({}) nor ProtT5 ({})", vocabulary, kProstT5Tokens,
          kProtT5Tokens);
  require(config.value("feed_forward_proj", "relu") == "relu",
          "'feed_forward_proj' must be relu, as in ProstT5 and ProtT5");
  const Architecture sizes{
      .family = vocabulary == kProstT5Tokens ? Family::prost_t5 : Family::prot_t5,
      .vocabulary = vocabulary,
      .blocks = size_in(config, "num_layers"),
      .width = size_in(config, "d_model"),
      .heads = size_in(config, "num_heads"),
      .head_width = size_in(config, "d_kv"),
      .hidden_width = size_in(config, "d_ff"),
      .epsilon = config.value("layer_norm_epsilon", 1e-6F),
      .distance_buckets = size_in(config, "relative_attention_num_buckets", 32),
      .most_distance = size_in(config, "relative_attention_max_distance", 128)};
  require(sizes.distance_buckets >= 4 && sizes.most_distance > sizes.distance_buckets / 4,
          "{} buckets cannot cover distances up to {}", sizes.distance_buckets,
          sizes.most_distance);
  return sizes;
}

Architecture esm2(const Json& config) {
  constexpr int kTokens = 33;
  // Training masked 80% of 15% of the tokens, and the model makes up for their absence.
  constexpr float kUnmaskedShare = 0.88F;
  require(config.value("position_embedding_type", "absolute") == "rotary" &&
              config.value("emb_layer_norm_before", Json()) != true &&
              size_in(config, "vocab_size") == kTokens,
          "this ESM model is not ESM-2, which has {} tokens, rotary positions and no first norm",
          kTokens);
  const int width = size_in(config, "hidden_size"), heads = size_in(config, "num_attention_heads");
  require(width % heads == 0, "a width of {} does not divide into {} heads", width, heads);
  return {.family = Family::esm2,
          .vocabulary = kTokens,
          .blocks = size_in(config, "num_hidden_layers"),
          .width = width,
          .heads = heads,
          .head_width = width / heads,
          .hidden_width = size_in(config, "intermediate_size"),
          .epsilon = config.value("layer_norm_eps", 1e-12F),
          .token_scale = config.value("token_dropout", false) ? kUnmaskedShare : 1};
}

}  // namespace

Architecture read_architecture(const Path& folder) {
  const Path path = folder / "config.json";
  const std::string text = read_text(path);
  return about(path.string(), [&] {
    try {
      const Json config = Json::parse(text);
      const std::string type = config.value("model_type", "");
      require(type == "t5" || type == "esm", "'model_type' is '{}', not t5 or esm", excerpt(type));
      return type == "t5" ? t5(config) : esm2(config);
    } catch (const Json::exception& error) {
      fail("not a model's configuration: {}", error.what());
    }
  });
}

}  // namespace seamoon::language

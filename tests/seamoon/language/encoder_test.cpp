#include "seamoon/language/encoder.h"

#include <gmock/gmock.h>

#include <cmath>

#include "engine/io/torch.h"
#include "seamoon/language/checkpoint.h"
#include "tests/reference/transformer.h"
#include "tests/support/close.h"
#include "tests/support/devices.h"
#include "tests/support/files.h"
#include "tests/support/language.h"

namespace seamoon::testing {
namespace {

using language::Encoder;
using language::Family;
using language::tokenise;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr int kWidth = 32;
constexpr Family kFamilies[] = {Family::prost_t5, Family::prot_t5, Family::esm2};

Tensor embed_alone(const Path& folder, const std::string& sequence = "PRTEINWAY") {
  return Encoder(folder, Device::host(), DType::f32).embed({&sequence, 1}).at(0);
}

Tensor expected(Family family, const std::string& sequence) {
  const language::Architecture sizes = tiny_architecture(family, kWidth);
  const Tensor rows =
      reference::encode(sizes, seeded_language_weights(sizes), tokenise(sequence, family));
  Tensor all = Tensor::zeros({std::ssize(sequence) + 2, kWidth}, DType::f64);
  all.slice(family == Family::prot_t5 ? 1 : 0, rows.extent(0)).copy_from(rows);
  return all;
}

TEST(Tokenise, GivesEachFamilysPublishedIds) {
  EXPECT_THAT(tokenise("PRTEINO", Family::prost_t5), ElementsAre(149, 13, 8, 11, 9, 12, 17, 23, 1));
  EXPECT_THAT(tokenise("acUzBj", Family::prot_t5), ElementsAre(3, 22, 23, 23, 23, 23, 1));
  EXPECT_THAT(tokenise("lcBUZOJ", Family::esm2), ElementsAre(0, 4, 23, 25, 26, 27, 28, 24, 2));
  for (const char* bad : {"AC.D", "AC D", "AC1", "AC\xE1", "AC{"})
    EXPECT_THAT(error_of([&] { tokenise(bad, Family::esm2); }), HasSubstr("residue 3"));
  EXPECT_THAT(error_of([] { tokenise("", Family::esm2); }), HasSubstr("no residues"));
}

TEST_P(EveryBackend, EncodersMatchThePlainLoopsOnAPackedBatch) {
  const std::vector<std::string> sequences{seeded_sequence(140), "W", seeded_sequence(31)};
  const Scratch scratch;
  for (const Family family : kFamilies) {
    write_language_model(scratch.path(), family, kWidth);
    for (const DType precision : {DType::f32, DType::bf16}) {
      const Encoder encoder(scratch.path(), device(), precision);
      SCOPED_TRACE(fmt::format("{}, {}", encoder.name(), name_of(precision)));
      EXPECT_EQ(encoder.family(), family);
      const std::vector<Tensor> results = encoder.embed(sequences);
      for (std::size_t i = 0; i < sequences.size(); ++i) {
        // In bf16, a dozen roundings to 8 bits in each block.
        EXPECT_TRUE(close(results.at(i), expected(family, sequences[i]),
                          precision == DType::f32 ? 1e-5 : 0x1p-5));
      }
    }
  }
}

// Recorded from `transformers` on these very weights, by `bench/language.py golden`.
TEST(Encoder, MatchesRecordedValues) {
  const Scratch scratch;
  const auto corners = [&](Family family) {
    const Tensor y = embed_alone(write_language_model(scratch.path(), family, kWidth));
    const auto values = y.values<float>();
    return Tensor::from<float>({values[0], values[5 * kWidth + 7], values.back()}, {3});
  };
  EXPECT_TRUE(close(corners(Family::prost_t5),
                    Tensor::from<float>({1.0246750F, -0.0818029F, -1.2424819F}, {3}), 1e-5));
  EXPECT_TRUE(close(corners(Family::esm2),
                    Tensor::from<float>({0.8893286F, -0.1896049F, -1.0831763F}, {3}), 1e-5));
}

// Likewise, for 24 layers of 32 heads. The third value mixes every probability of the 768 maps.
TEST_P(EveryBackend, AttentionMapsMatchRecordedValues) {
  const Scratch scratch;
  language::Architecture sizes = tiny_architecture(Family::prost_t5, kWidth);
  sizes.blocks = 24;
  sizes.heads = 32;
  write_language_config(scratch.path(), sizes);
  write_tensor_file(scratch / "model.safetensors", {seeded_language_weights(sizes)});
  const Tensor all = Tensor::empty({768, 10, 10}, DType::f32);
  // The sequence is the second of its batch, and its room does not divide the layers.
  const std::vector<language::MapReader> readers{
      {Tensor::empty({32, 3, 3}, DType::f32, device()), [](int, const Tensor&) {}},
      {Tensor::empty({5 * 32, 10, 10}, DType::f32, device()),
       [&](int first, const Tensor& maps) { all.slice(first, maps.extent(0)).copy_from(maps); }}};
  const Tensor rows = Encoder(scratch.path(), device(), DType::f32)
                          .embed_with_maps(std::vector<std::string>{"MK", "PRTEINWAY"}, readers)
                          .at(1);
  const auto values = all.values<float>();
  double mixed = 0;
  for (std::size_t i = 0; i < values.size(); ++i) mixed += values[i] * std::sin(i);
  EXPECT_NEAR(values[1], 0.3584533, 1e-5);
  EXPECT_NEAR(values[values.size() - 12], 0.1294968, 1e-5);
  EXPECT_NEAR(mixed, 9.9840824, 1e-3);
  const Tensor want = reference::encode(sizes, seeded_language_weights(sizes),
                                        tokenise("PRTEINWAY", Family::prot_t5));
  EXPECT_TRUE(close(rows, want.slice(0, 9), 1e-4));
}

TEST(Encoder, RunsASequenceBeyondTheBudgetWholeAndIgnoresTheBatch) {
  const Scratch scratch;
  const int budget = Encoder::token_budget(Device::host());
  const std::vector<std::string> sequences{"MKV", seeded_sequence(budget + 1),
                                           seeded_sequence(budget - 7), "GAS", "PRTEIN"};
  write_language_model(scratch.path(), Family::prost_t5, kWidth);
  const auto results = Encoder(scratch.path(), Device::cpu(3), DType::f32).embed(sequences);
  for (std::size_t i = 0; i < sequences.size(); ++i)
    EXPECT_TRUE(same_bits(results.at(i), embed_alone(scratch.path(), sequences[i])));
  EXPECT_TRUE(close(results[1], expected(Family::prost_t5, sequences[1]), 1e-5));
}

TEST(Encoder, ReusesTheMemoryOfResultsOnlyOnceTheyAreGone) {
  const Scratch scratch;
  const Path folder = write_language_model(scratch.path(), Family::prot_t5, kWidth);
  const Encoder encoder(folder, Device::host(), DType::f32);
  const std::vector<std::string> sequences{"PRTEINWAY", "MKV", "AC"};
  const Tensor kept = encoder.embed(std::span(sequences).first(1))[0];
  const std::byte* freed = encoder.embed(sequences)[0].raw();
  const std::vector<Tensor> last = encoder.embed(std::span(sequences).last(2));
  EXPECT_EQ(last[0].raw(), freed);
  EXPECT_TRUE(same_bits(kept, embed_alone(folder)));
  EXPECT_EQ(std::ranges::count(last[1].values<float>().first(kWidth), 0.0F), kWidth);
}

TEST(Encoder, ReadsEachPublishedLayoutWithoutTheDecodersShard) {
  const Scratch scratch;
  const language::Architecture sizes = tiny_architecture(Family::prost_t5, kWidth);
  const Tensor want = embed_alone(write_language_model(scratch / "whole", sizes.family, kWidth));
  const TensorMap weights = seeded_language_weights(sizes);
  write_language_config(scratch / "bin", sizes);
  write_torch(scratch / "bin/pytorch_model.bin", {weights});
  EXPECT_TRUE(same_bits(embed_alone(scratch / "bin"), want));

  for (const auto& [whole, extension] :
       {std::pair{"model.safetensors", "safetensors"}, {"pytorch_model.bin", "pt"}}) {
    const Path folder = scratch / extension;
    write_language_config(folder, sizes);
    std::string places = R"("decoder.final_layer_norm.weight": "absent")";
    for (const auto& [name, tensor] : weights) {
      const std::string shard = fmt::format("{}.{}", name, extension);
      write_tensor_file(folder / shard, {{{name, tensor}}});
      places += fmt::format(R"(, "{}": "{}")", name, shard);
    }
    write_file(folder / fmt::format("{}.index.json", whole), R"({"weight_map": {)" + places + "}}");
    EXPECT_TRUE(same_bits(embed_alone(folder), want));
  }
}

TEST(Encoder, ReadsLayerNormsUnderTheirOldNames) {
  const Scratch scratch;
  const Tensor want = embed_alone(write_language_model(scratch.path(), Family::esm2, kWidth));
  TensorMap weights = seeded_language_weights(tiny_architecture(Family::esm2, kWidth));
  const std::string norm = "esm.encoder.layer.1.LayerNorm";
  weights[norm + ".gamma"] = weights.extract(norm + ".weight").mapped();
  weights[norm + ".beta"] = weights.extract(norm + ".bias").mapped();
  write_tensor_file(scratch / "model.safetensors", {weights});
  EXPECT_TRUE(same_bits(embed_alone(scratch.path()), want));
}

TEST(Encoder, UsesMatricesWhereTheyAreMapped) {
  const Scratch scratch;
  const TensorMap mapped =
      language::map_checkpoint(write_language_model(scratch.path(), Family::esm2, kWidth));
  const language::Transformer model = load_transformer(language::read_architecture(scratch.path()),
                                                       mapped, Device::host(), DType::bf16);
  EXPECT_EQ(model.blocks.at(1).contract.weight.raw(),
            mapped.at("esm.encoder.layer.1.output.dense.weight").raw());
}

TEST(Encoder, TakesTheCheckpointsOwnRotaryFrequencies) {
  const Scratch scratch;
  TensorMap weights = seeded_language_weights(tiny_architecture(Family::esm2, kWidth));
  weights["esm.encoder.layer.0.attention.self.rotary_embeddings.inv_freq"] =
      Tensor::zeros({8}, DType::f32);
  write_language_model(scratch.path(), Family::esm2, kWidth);
  const Tensor turning = embed_alone(scratch.path(), "AWCA");
  write_tensor_file(scratch / "model.safetensors", {weights});
  // Without rotation nothing tells two equal residues apart.
  const Tensor still = embed_alone(scratch.path(), "AWCA");
  EXPECT_TRUE(close(still.slice(1, 1), still.slice(4, 1), 1e-6));
  EXPECT_FALSE(close(turning.slice(1, 1), turning.slice(4, 1), 1e-3));
}

TEST(Encoder, SaysWhatIsWrongWithAFolder) {
  const Scratch scratch;
  const auto error = [&] { return error_of([&] { embed_alone(scratch.path()); }); };
  EXPECT_THAT(error(), HasSubstr("config.json"));
  for (const auto& [config, message] :
       {std::pair{"{", "not a model's configuration"},
        {R"({"model_type": "bert"})", "'bert', not t5 or esm"},
        {R"({"model_type": "esm", "position_embedding_type": "absolute"})", "not ESM-2"},
        {R"({"model_type": "t5", "vocab_size": 32128})", "neither ProstT5"},
        {R"({"model_type": "t5", "vocab_size": 150, "num_layers": -1})", "'num_layers' must"}}) {
    write_file(scratch / "config.json", config);
    EXPECT_THAT(error(), HasSubstr(message));
  }
  const language::Architecture sizes = tiny_architecture(Family::prost_t5, kWidth);
  write_language_config(scratch.path(), sizes);
  EXPECT_THAT(error(), HasSubstr("no model.safetensors or pytorch_model.bin"));
  write_file(scratch / "model.safetensors.index.json", R"({"weight_map": {"a": "../b"}})");
  EXPECT_THAT(error(), HasSubstr("'../b' is not in this folder"));

  TensorMap weights = seeded_language_weights(sizes);
  const auto error_with_weights = [&] {
    write_tensor_file(scratch / "model.safetensors", {weights});
    return error();
  };
  const std::string name = "encoder.block.0.layer.0.SelfAttention.k.weight";
  weights.at(name).values<float>()[3] = NAN;
  EXPECT_THAT(error_with_weights(), HasSubstr("not finite"));
  weights.at(name) = weights.at(name).slice(0, 16);
  EXPECT_THAT(error_with_weights(), HasSubstr("is [16, 32], and config.json asks for [48, 32]"));
  weights.erase(name);
  EXPECT_THAT(error_with_weights(), HasSubstr("lack '" + name));
}

}  // namespace
}  // namespace seamoon::testing

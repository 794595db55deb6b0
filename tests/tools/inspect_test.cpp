#include <gmock/gmock.h>

#include <cmath>

#include "engine/io/npy.h"
#include "seamoon/data/collection.h"
#include "seamoon/language/embedding_file.h"
#include "seamoon/model/weights.h"
#include "tests/support/files.h"
#include "tests/support/language.h"
#include "tests/support/program.h"
#include "tests/support/samples.h"

namespace seamoon::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;

std::string inspect(const Scratch& scratch, const std::string& file) {
  const Outcome outcome = run_seamoon({"inspect", file}, scratch.path());
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return outcome.out;
}

TEST(Inspect, DescribesASample) {
  const Scratch scratch;
  const Sample sample = made_up_sample("1ABC", 4);
  sample.embedding.data<float>()[9] = NAN;
  write_sample(scratch / "a.pt", sample);
  EXPECT_EQ(inspect(scratch, "a.pt"), R"(a.pt: sample of 4 residues, with 5 true motions
  name: 1ABC
  sequence: AAAA
  coverage  fp64   [4]
  eigvals   fp64   [5]
  eigvects  fp64   [12, 5]
  emb       fp32   [6, 8]  NaN or infinity at element 9
  ref       fp64   [12]
)");
  EXPECT_EQ(run_seamoon({"inspect", "a.pt", "--fasta"}, scratch.path()).out, ">1ABC\nAAAA\n");
}

TEST(Inspect, TheFastaOfSamplesFindsTheirEmbeddingsAgain) {
  const Scratch scratch;
  // A collection with its reference's name inside, and the second of two names with one stem.
  const std::vector<Sample> samples{made_up_sample("2XYZB", 4),
                                    {"a|b", "MKV", normal_tensor({5, 8}, 2)}};
  make_directories(scratch / "s");
  write_file(scratch / "s/renamed.csv", "name,file_stem\na/b,a_b\na|b,a_b_2\n");
  std::string fasta;
  for (std::size_t i = 0; const char* stem : {"1ABCA_2XYZB", "a_b_2"}) {
    const Path file = scratch / fmt::format("s/{}_ProstT5_data.safetensors", stem);
    write_sample(file, samples[i++]);
    fasta += run_seamoon({"inspect", file, "--fasta"}).out;
  }
  ASSERT_EQ(fasta, ">1ABCA_2XYZB\nAAAA\n>a|b\nMKV\n");
  write_sample(scratch / "s/1ABCA_2XYZB_ESM_data.pt", samples[0]);
  EXPECT_EQ(run_seamoon({"inspect", scratch / "s", "--fasta"}).out, fasta);
  write_file(scratch / "all.fasta", fasta);
  const std::vector<Protein> proteins = read_proteins({scratch / "all.fasta"}).proteins;
  const EmbeddingFile embeddings(scratch / "s", proteins, {"ProstT5", 8});
  for (std::size_t i = 0; i < samples.size(); ++i) {
    EXPECT_TRUE(identical(embeddings.of(proteins.at(i)).rows, samples[i].embedding));
  }
}

TEST(Inspect, DescribesWeightsAndOtherTensors) {
  const Scratch scratch;
  write_weights(scratch / "w.safetensors",
                {{{"conv_layers.0.weight", normal_tensor({4, 3, 2}, 1)}}, Config{}});
  EXPECT_THAT(inspect(scratch, "w.safetensors"),
              AllOf(StartsWith("w.safetensors: weights, 1 tensors of 24 values"),
                    HasSubstr("conv_layers.0.weight  fp64   [4, 3, 2]"), HasSubstr(to_json({}))));
  write_tensor_file(scratch / "t.pt", {{{"a", normal_tensor({}, 1)}, {"b", normal_tensor({2}, 1)}},
                                       {{"epoch", "7"}}});
  EXPECT_THAT(inspect(scratch, "t.pt"),
              StartsWith("t.pt: 2 tensors of 3 values in all\n  epoch: 7\n"));
}

TEST(Inspect, DescribesConfigurationsAndLists) {
  const Scratch scratch;
  write_file(scratch / "c.json", R"({"Model_Configuration": {"emb_model": "ESM"}})");
  EXPECT_THAT(inspect(scratch, "c.json"), HasSubstr(R"("in_features": 1280)"));
  write_file(scratch / "l.csv", "collection,query\na,x\nb,y\n");
  EXPECT_EQ(inspect(scratch, "l.csv"), "l.csv: list of 2 names\n  a\n  b\n");
}

TEST(Inspect, KnowsTheOtherFilesThatCommandsRead) {
  const Scratch scratch;
  write_file(scratch / "e.npy", to_npy(normal_tensor({5, 8}, 1)));
  write_file(scratch / "c.json", "{}");
  write_file(scratch / "s.json", R"({"configurations": ["c.json"], "seeds": [1, 2]})");
  write_file(scratch / "t.json", R"({"card": "H100", "entries": []})");
  write_file(scratch / "history.csv", "epoch,train_loss\n1,2.5\n2,2.25\n");
  write_language_model(scratch / "t5", language::Family::prost_t5, 32);
  write_collection(
      {"a", "MKV", Tensor::zeros({2, 3, 3}, DType::f64), Tensor::zeros({2, 3}, DType::u8)}, "", "a",
      scratch.path(), scratch.path());
  for (const auto& [file, text] : std::vector<std::pair<std::string, std::string>>{
           {"e.npy", "array\n  values  fp64   [5, 8]"},
           {"s.json", "sweep of 2 runs\n  c/seed-1\n  c/seed-2"},
           {"t.json", "tuning table of 0 entries, for H100"},
           {"history.csv", "training history of 2 epochs"},
           {"t5", "language model ProstT5, of 2 blocks, 32 wide"},
           {"t5/config.json", "language model ProstT5, of 2 blocks, 32 wide"},
           {"a_raw_coords_ca.bin", "a collection's coordinates, of 2 members in 3 columns"},
           {"a_raw_coords_ca_mask.bin", "a collection's mask, of 2 members in 3 columns"}}) {
    EXPECT_EQ(inspect(scratch, file), fmt::format("{}: {}\n", file, text));
  }
}

TEST(Inspect, ARefusedRecordIsAFailure) {
  const Scratch scratch;
  write_file(scratch / "p.fasta", ">good\nMKV\n>bad\nMK*V\n");
  const Outcome outcome = run_seamoon({"inspect", "p.fasta"}, scratch.path());
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasSubstr("good: 3 residues"));
  EXPECT_THAT(outcome.err, HasSubstr("record 'bad' at line 3"));
}

TEST(Inspect, FailsWithTheFileAndTheCause) {
  const Scratch scratch;
  write_weights(scratch / "w.pt", {{{"a", normal_tensor({2}, 1)}}});
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
      {{"inspect", "none.pt"}, "none.pt: cannot open"},
      {{"inspect", "\x1b[2J.pt"}, "seamoon: ?[2J.pt: cannot open"},
      {{"inspect", "\x1b[2J.fa", "--fasta"}, "seamoon: ?[2J.fa: cannot open"},
      {{"inspect", "a.png"}, "a.png: expected tensors"},
      {{"inspect", "w.pt", "--fasta"}, "w.pt: not a sample"}};
  for (const auto& [arguments, message] : cases) {
    const Outcome outcome = run_seamoon(arguments, scratch.path());
    EXPECT_EQ(outcome.status, 1);
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
  EXPECT_EQ(run_seamoon({"inspect"}).status, 2);
}

}  // namespace
}  // namespace seamoon::testing

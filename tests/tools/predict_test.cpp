#include <gmock/gmock.h>

#include "engine/io/safetensors.h"
#include "seamoon/evaluate/scores.h"
#include "seamoon/language/encoder.h"
#include "seamoon/model/predictor.h"
#include "seamoon/model/weights.h"
#include "seamoon/proteins/orientation.h"
#include "seamoon/view/trajectory.h"
#include "tests/support/chains.h"
#include "tests/support/files.h"
#include "tests/support/language.h"
#include "tests/support/program.h"
#include "tests/support/samples.h"
#include "tests/support/training.h"

namespace seamoon::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr int kWidth = 32;

double largest_difference(const VectorField& a, const VectorField& b) {
  if (a.size() != b.size()) return INFINITY;
  double largest = 0;
  for (std::size_t i = 0; i < 3 * a.size(); ++i) {
    largest = std::max(largest, std::abs(flat(a)[i] - flat(b)[i]));
  }
  return largest;
}

// A folder with a tiny seeded network and encoder. The program runs offline, with an empty cache.
class Predict : public ::testing::Test {
 protected:
  void SetUp() override {
    write_network(1);
    write_language_model(folder / "encoder", language::Family::prost_t5, kWidth);
    write_file(folder / "in.fasta", ">first\nMKVLAAGIDE\n>second\nGSHMWYF\n");
  }

  void write_network(std::uint64_t seed) const {
    const Network network(model, Device::cpu(1));
    network.initialise(seed);
    write_weights(folder / "net.safetensors", {network.state_dict(), Config{.model = model}});
  }

  void write_structure(const Protein& protein) const {
    const VectorField still(protein.sequence.size(), Vector3{});
    write_file(folder / "x.cif", mmcif_trajectory(protein.structure.value_or(Chain{}), still));
  }

  [[nodiscard]] Outcome run(std::vector<std::string> arguments) const {
    arguments.insert(
        arguments.begin(),
        {"HF_HUB_OFFLINE=1", "SEAMOON_OFFLINE=1", "SEAMOON_HOME=cache", "HF_HOME=cache",
         std::filesystem::read_symlink("/proc/self/exe").replace_filename("seamoon"), "predict",
         "-d", "cpu", "--threads", "2"});
    return run_program("/usr/bin/env", arguments, folder.path());
  }

  [[nodiscard]] Outcome predict(std::vector<std::string> arguments) const {
    arguments.insert(arguments.end(), {"-o", "out", "-m", "net.safetensors"});
    if (std::ranges::count(arguments, "--embeddings") == 0) {
      arguments.insert(arguments.end(), {"--encoder", "encoder"});
    }
    return run(arguments);
  }

  [[nodiscard]] VectorField written(const std::string& stem, int k) const {
    return to_field(read_motion(folder / fmt::format("out/{}_mode_{}.txt", stem, k)));
  }

  // By the library, for the protein alone.
  [[nodiscard]] std::vector<VectorField> expected(const std::string& sequence) const {
    const Device cpu = Device::cpu(1);
    const auto rows = language::Encoder(folder / "encoder", cpu, DType::f32).embed({&sequence, 1});
    const Predictor predictor(model, read_weights(folder / "net.safetensors").state, cpu);
    return to_fields(predictor.predict(rows).at(0));
  }

  Scratch folder;
  ModelConfig model{.embedding_width = kWidth, .widths = {24, 20, 8}, .filter_sizes = {1, 5, 3}};
};

TEST_F(Predict, KeepsTheGoodRecordsAndNamesTheBad) {
  const std::string longer_than_a_batch(2500, 'K');
  write_file(folder / "mixed.fasta",
             ">../up\nMKVLA\n>pair\nMK\n>stop\nMK*VL\n>long\n" + longer_than_a_batch + '\n');
  const Outcome outcome = predict({"mixed.fasta", "absent.fasta", "in.fasta"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("mixed.fasta: pair: a motion needs 3 residues"),
                                 HasSubstr("stop"), HasSubstr("absent.fasta")));
  for (int k = 0; k < 3; ++k) {
    EXPECT_LT(largest_difference(written("_._up", k), expected("MKVLA")[k]), 1e-3);
    EXPECT_LT(largest_difference(written("second", k), expected("GSHMWYF")[k]), 1e-3);
  }
  EXPECT_EQ(written("long", 2).size(), 2500);
  EXPECT_THAT(read_text(folder / "out/renamed.csv"), HasSubstr("../up,_._up"));
  EXPECT_THAT(read_text(folder / "out/index.html"),
              AllOf(HasSubstr(R"(["second",7,false,)"), HasSubstr("pair: a motion needs")));
}

TEST_F(Predict, OrientsMotionsOnAStructure) {
  write_structure(bundle_protein("", 50));
  const Outcome outcome = predict({"x.cif", "-t"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const auto oriented = oriented_on(helix_bundle(50), expected(std::string(50, 'A')));
  for (int k = 0; k < 3; ++k) EXPECT_LT(oriented_nsse(written("x_A", k), oriented[k], {}), 1e-4);
  for (const char* file : {"x_A.nmd", "x_A.bild", "x_A_pymol.py", "x_A_mode_2.pdb"}) {
    EXPECT_TRUE(exists(folder / "out" / file)) << file;
  }
  const Matrix3 moment =
      outer(to_field(read_motion(folder / "out/x_A_mode_2_rot_3.txt")), helix_bundle(50));
  EXPECT_NEAR(moment[0][1], moment[1][0], 0.02);  // no torque, to the file's 0.001 Å
}

TEST_F(Predict, OrientsTenThousandResiduesInLittleMemory) {
  write_structure(bundle_protein("", 10000));
  write_safetensors(folder / "e.safetensors",
                    {{{"x_A", normal_tensor({10002, kWidth}, 1).to(DType::f32)}}});
  const Outcome outcome = predict({"x.cif", "--embeddings", "e.safetensors"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_LT(outcome.peak_megabytes, 1000);
  EXPECT_NEAR(inner(written("x_A", 2), written("x_A", 2)), 10000, 0.1);
}

TEST_F(Predict, ContinuesAStoppedRun) {
  ASSERT_EQ(predict({"in.fasta"}).status, 0);
  const std::string page = read_text(folder / "out/index.html");
  const auto first_written = last_write_time(folder / "out/first_mode_0.txt");
  // What a run leaves if it is killed among the second protein's files.
  for (const char* file : {".receipts/second", "second_mode_2.txt", "index.html"}) {
    ASSERT_TRUE(remove(folder / "out" / file));
  }
  EXPECT_THAT(predict({"in.fasta"}).err, HasSubstr("1 kept from an earlier run"));
  EXPECT_EQ(last_write_time(folder / "out/first_mode_0.txt"), first_written);
  EXPECT_LT(largest_difference(written("second", 2), expected("GSHMWYF")[2]), 1e-3);
  EXPECT_EQ(read_text(folder / "out/index.html").size(), page.size());
  EXPECT_THAT(predict({"in.fasta"}).err, HasSubstr("2 kept"));
}

TEST_F(Predict, ReusesNothingMadeFromSomethingElse) {
  Protein protein = bundle_protein("", 20);
  write_structure(protein);
  const auto again = [&] { return predict({"in.fasta", "x.cif"}).err; };
  const auto all_anew = AllOf(HasSubstr("3 of 3"), Not(HasSubstr("kept")));
  ASSERT_THAT(again(), all_anew);

  write_file(folder / "in.fasta", ">first\nMKVLAAGIDD\n>second\nGSHMWYF\n");
  EXPECT_THAT(again(), HasSubstr("2 kept"));
  EXPECT_LT(largest_difference(written("first", 0), expected("MKVLAAGIDD")[0]), 1e-3);
  if (protein.structure) protein.structure->residues[3].position[0] += 0.01;
  write_structure(protein);
  EXPECT_THAT(again(), HasSubstr("2 kept"));
  remove(folder / "out/x_A.nmd");
  EXPECT_THAT(again(), HasSubstr("2 kept"));
  write_network(2);
  EXPECT_THAT(again(), all_anew);
  write_language_model(folder / "encoder", language::Family::prost_t5, kWidth);
  EXPECT_THAT(again(), all_anew);

  write_file(folder / "in.fasta", ">x_A\n" + protein.sequence + '\n');
  EXPECT_THAT(predict({"in.fasta"}).err, Not(HasSubstr("kept")));
  EXPECT_FALSE(exists(folder / "out/x_A.nmd"));
}

TEST_F(Predict, TakesStoredEmbeddingsAndReportsSubstitutedRows) {
  const auto with_embeddings = [&](std::uint64_t seed) {
    write_safetensors(folder / "e.safetensors",
                      {{{"first", normal_tensor({10, kWidth}, seed).to(DType::f32)},
                        {"second", normal_tensor({9, kWidth}, 5).to(DType::f32)}}});
    write_file(folder / "more.fasta", ">third\nMKVL\n");
    return predict({"in.fasta", "more.fasta", "--embeddings", "e.safetensors"});
  };
  const Outcome outcome = with_embeddings(1);
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err,
              AllOf(HasSubstr("1 of the embeddings lacked a start or an end row"),
                    HasSubstr("zeros were substituted"), HasSubstr("third"), HasSubstr("2 of 3")));
  EXPECT_THAT(with_embeddings(2).err, HasSubstr("1 kept"));
}

TEST_F(Predict, FailsOnCheapThingsBeforeLookingForAModel) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
      {{"absent.fasta", "-o", "out"}, "absent.fasta"},
      {{"in.fasta", "-o", "in.fasta/out"}, "cannot make the folder"},
      {{"in.fasta", "-o", "out", "--embeddings", "absent.h5"}, "absent.h5"},
      {{"in.fasta", "-o", "out", "--encoder", "absent"}, "absent"}};
  for (const auto& [arguments, cause] : cases) {
    const Outcome outcome = run(arguments);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, AllOf(HasSubstr(cause), Not(HasSubstr("best_model"))));
  }
  EXPECT_THAT(run({"in.fasta", "-o", "out"}).err, HasSubstr("best_model"));
  EXPECT_EQ(predict({"in.fasta", "--embeddings", "a", "--encoder", "b"}).status, 2);
}

TEST_F(Predict, LeavesAnotherIndexPageAlone) {
  make_directories(folder / "out");
  write_file(folder / "out/index.html", "<p>Our laboratory");
  EXPECT_THAT(predict({"in.fasta"}).err, HasSubstr("index.html is there already"));
  EXPECT_EQ(read_text(folder / "out/index.html"), "<p>Our laboratory");
}

TEST_F(Predict, SharesNoFolderWithNmaEvenAfterAStop) {
  write_structure(bundle_protein("x", 30));
  const auto nma = [&] { return run_seamoon({"nma", "x.cif", "-o", "out"}, folder.path()); };
  const auto network = [&] { return predict({"x.cif"}); };
  const auto expect_kept = [&](const auto& first, const auto& second) {
    const char* cause = "is there already";
    remove_all(folder / "out");
    ASSERT_EQ(first().status, 0);
    const std::string motion = read_text(folder / "out/x_A_mode_0.txt");
    EXPECT_THAT(second().err, HasSubstr(cause));
    remove(folder / "out/index.html");  // as a stopped run leaves it
    EXPECT_THAT(second().err, HasSubstr(cause));
    EXPECT_EQ(read_text(folder / "out/x_A_mode_0.txt"), motion);
    EXPECT_EQ(first().status, 0);
  };
  expect_kept(nma, network);
  expect_kept(network, nma);
}

TEST_F(Predict, TakesAnEncoderByNameAndDownloadsNoneByMistake) {
  const auto with = [&](const char* encoder) {
    return run({"in.fasta", "-o", "out", "-m", "net.safetensors", "--encoder", encoder});
  };
  EXPECT_THAT(with("lab/tuned").err, HasSubstr("`seamoon download` gets it"));
  EXPECT_THAT(run({"in.fasta", "-o", "out", "-m", "net.safetensors"}).err,
              HasSubstr("takes embeddings 32 wide, and the usual ProstT5's are 1024"));
  EXPECT_THAT(with("ESM").err, HasSubstr("this is ESM, and the network takes ProstT5"));
  for (const auto& [name, repository] :
       {std::pair{"lab/tuned", "lab/tuned"}, {"ProstT5", "Rostlab/ProstT5_fp16"}}) {
    write_language_model(folder / "cache/encoders" / repository, language::Family::prost_t5,
                         kWidth);
    const Outcome outcome = with(name);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
  }
}

TEST_F(Predict, RefusesAnotherLanguageModelOfTheSameWidth) {
  write_language_model(folder / "encoder", language::Family::prot_t5, kWidth);
  const Outcome outcome = predict({"in.fasta"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("ProtT5"), HasSubstr("ProstT5")));
}

TEST_F(Predict, ReproducesTheReferenceFromTheRealEmbeddings) {
  NEEDS_SHARED_DATA();
  std::string fasta;
  for (const std::string& name : published_names()) {
    fasta +=
        fmt::format(">{}\n{}\n", name, read_sample(published_samples().path_of(name)).sequence);
  }
  write_file(folder / "in.fasta", fasta);
  const Outcome outcome = run({"in.fasta", "-o", "out", "-m", published_weights("ProstT5_5ref"),
                               "--embeddings", published_samples().folder});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const TensorFile reference = read_tensor_file(shared_path("reference/predictions.safetensors"));
  for (const std::string& name : published_names()) {
    const auto motions = to_fields(reference.tensors.at("ProstT5_5ref/" + name));
    for (int k = 0; k < 3; ++k) EXPECT_LT(largest_difference(written(name, k), motions[k]), 1e-3);
  }
}

}  // namespace
}  // namespace seamoon::testing

// The rule of docs/commands.md, "Result folders", through each command. `collect` needs the
// aligners, and has its own tests.
#include <gmock/gmock.h>

#include <iterator>
#include <sstream>

#include "seamoon/evaluate/results.h"
#include "seamoon/model/network.h"
#include "seamoon/model/weights.h"
#include "seamoon/view/trajectory.h"
#include "tests/support/chains.h"
#include "tests/support/folding.h"
#include "tests/support/samples.h"
#include "tests/support/training.h"

namespace seamoon::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using Words = std::vector<std::string>;

Words words_of(const std::string& command) {
  std::istringstream text(command);
  return {std::istream_iterator<std::string>(text), {}};
}

class ResultFolders : public FoldingCommand {
 protected:
  ResultFolders() : config(small_training_set(folder.path(), 3)) {
    make_directories(folder / "net");
    write_network(1);
    write_language_model(folder / "t5", language::Family::prost_t5, kWidth);
    write_file(folder / "other.fasta", ">q\nMKVW\n");
    write_file(folder / "one.txt", "check1\n");
    for (const char* file : {"x.pdb", "y.pdb"}) {
      write_file(folder / file, pdb_trajectory(bundle_protein("", 30).structure.value_or(Chain{}),
                                               VectorField(30, Vector3{})));
    }
    write_file(folder / "pairs.csv", "prot,pred,gt,err\na,1,1,0.5\nb,1,1,0.7\n");
    std::string stats = "name_file,nb_members,ref_len,rmsd_max,ref_%var_1st,ref_col_1st\n";
    for (int i = 0; i < 20; ++i) stats += fmt::format("P{}_R,5,100,3,1,1\n", i);
    write_file(folder / "stats.csv", stats);
  }

  // One for the samples' width, and one for the encoder's.
  void write_network(std::uint64_t seed) const {
    Config own = config;
    for (const int width : {config.model.embedding_width, kWidth}) {
      own.model.embedding_width = width;
      const Network network(own.model, Device::cpu(1));
      network.initialise(seed);
      write_weights(folder / (width == kWidth ? "net/t5.safetensors" : "net/a.safetensors"),
                    {network.state_dict(), own});
    }
  }

  // `file` is one of its results, below `out`.
  void expect_the_rule(const std::string& command, const std::string& file) const {
    SCOPED_TRACE(command);
    const Path result = folder / "out" / file;
    const auto expect_refusal = [&] {
      write_file(result, "mine");
      const Outcome outcome = run(words_of(command));
      EXPECT_EQ(outcome.status, 1);
      EXPECT_THAT(outcome.err, HasSubstr(file + " is there already"));
      EXPECT_EQ(read_text(result), "mine");
      remove(result);
    };
    remove_all(folder / "out");
    make_directories(result.parent_path());
    expect_refusal();
    for (int time = 0; time < 2; ++time) {
      const Outcome outcome = run(words_of(command));
      ASSERT_EQ(outcome.status, 0) << outcome.err;
      EXPECT_THAT(outcome.err, Not(HasSubstr("also has")));
    }
    ASSERT_TRUE(exists(result));
    expect_refusal();
  }

  // `change` makes the results of `first` differ. `second` covers fewer or other proteins.
  void expect_a_remark(const std::string& first, const std::string& second,
                       const std::string& change) const {
    SCOPED_TRACE(first);
    remove_all(folder / "out");
    const auto remarks = [&](const std::string& command) {
      const Outcome outcome = run(words_of(command));
      EXPECT_EQ(outcome.status, 0) << outcome.err;
      return outcome.err.find("files from another model") != std::string::npos;
    };
    EXPECT_FALSE(remarks(first));
    EXPECT_FALSE(remarks(second));
    EXPECT_TRUE(remarks(second + change));
    EXPECT_FALSE(remarks(first + change));
  }

  const Config config;
  const std::string samples = " -m net/a.safetensors -p samples -o out -l ";
  const std::string predict = "predict -m net/t5.safetensors --encoder t5 -o out ";
  const std::string precompute = "precompute-from-fasta --encoder ./t5 -o out -i ";
  const std::string folding = " -m w.model --encoder encoder --no-distance-map -o out ";
};

TEST_F(ResultFolders, NoCommandReplacesAForeignOrAnEditedFile) {
  for (const auto& [command, file] : std::vector<std::pair<std::string, std::string>>{
           {"infer" + samples + "one.txt", "net/check1_mode_1.txt"},
           {"infer --format safetensors" + samples + "one.txt", "net/motions.safetensors"},
           {"evaluate" + samples + "one.txt", "net/check1_losses.csv"},
           {"evaluate -t" + samples + "one.txt", "net_torque/pairs.csv"},
           {predict + "in.fasta", "p_mode_1.txt"},
           {predict + "x.pdb", "index.html"},
           {"nma x.pdb -o out", "x_A_pymol.py"},
           {"nma x.pdb -o out", "eigenvalues.csv"},
           {precompute + "in.fasta", "p_ProstT5_data.safetensors"},
           {"fold" + folding + "in.fasta", "pdb/p.pdb"},
           {"mutate --no-pdb" + folding + "in.fasta", "p/p_mutation_log.txt"},
           {"split stats.csv -o out", "val_1ref.txt"},
           {"report A=pairs.csv -o out", "success.csv"},
           {"convert net/a.safetensors out/a.pt", "a.pt"}}) {
    expect_the_rule(command, file);
  }
}

TEST_F(ResultFolders, CommandsThatGoTogetherShareOneInAnyOrder) {
  write_file(folder / "odd.fasta", ">a|1\nMKVL\n>p\nMKVW\n");
  const std::string backbones = " --fold --fold-model w.model --fold-encoder encoder";
  const Words commands{predict + "in.fasta",
                       predict + "in.fasta" + backbones,
                       predict + "odd.fasta x.pdb -t" + backbones,
                       "fold" + folding + "odd.fasta",
                       "mutate --no-pdb" + folding + "other.fasta",
                       precompute + "odd.fasta",
                       "precompute-from-pdb --encoder ./t5 -o out/ -i x.pdb",
                       "infer" + samples + "one.txt",
                       "infer --format safetensors" + samples + "one.txt",
                       "evaluate" + samples + "one.txt"};
  Words there_and_back = commands;
  there_and_back.insert(there_and_back.end(), commands.rbegin(), commands.rend());
  for (const std::string& command : there_and_back) {
    const Outcome outcome = run(words_of(command));
    EXPECT_EQ(outcome.status, 0) << command << '\n' << outcome.err;
    EXPECT_THAT(outcome.err, Not(HasSubstr("also has"))) << command;
  }
}

TEST_F(ResultFolders, ResultsOfTwoModelsAreNeverMixedSilently) {
  const std::string bf16 = " --precision bf16";
  for (const std::string command : {"infer", "evaluate"}) {
    expect_a_remark(command + samples + "validation.txt", command + samples + "one.txt", bf16);
  }
  expect_a_remark(predict + "in.fasta", predict + "other.fasta", bf16);
  expect_a_remark(precompute + "in.fasta", precompute + "other.fasta", bf16);
  expect_a_remark("fold" + folding + "in.fasta", "fold" + folding + "other.fasta", bf16);
  expect_a_remark("nma -o out x.pdb", "nma -o out y.pdb", " --cutoff 12");
}

TEST_F(ResultFolders, NewWeightsReplaceAllOfAProteinsFilesOrNone) {
  const Words infer = words_of("infer" + samples + "validation.txt");
  ASSERT_EQ(run(infer).status, 0);
  const auto motion = [&](const char* name) {
    return read_text(folder / fmt::format("out/net/{}_mode_0.txt", name));
  };
  const std::string kept = motion("check1"), replaced = motion("check0");
  write_file(folder / "out/net/check1_mode_2.txt", "edited");
  write_network(2);
  EXPECT_THAT(run(infer).err, HasSubstr("also has 3 files from another model"));
  EXPECT_EQ(motion("check1"), kept);
  EXPECT_NE(motion("check0"), replaced);
  EXPECT_THAT(run(words_of("evaluate" + samples + "one.txt")).err, HasSubstr("also has 3 files"));
}

TEST_F(ResultFolders, AStoppedEvaluationLeavesNoEarlierTableBesideItsFiles) {
  ASSERT_EQ(run(words_of("evaluate" + samples + "one.txt")).status, 0);
  const auto stopped = score_writer({.folder = folder / "out/net", .names = {"check1"}});
  EXPECT_TRUE(exists(folder / "out/net/pairs.csv"));
  stopped->add(0, made_up_sample("check1", 6), normal_tensor({3, 6, 3}, 1).to(DType::f32));
  for (const char* table : {"pairs.csv", "summary.csv"})
    EXPECT_FALSE(exists(folder / "out/net" / table)) << table;
}

TEST_F(ResultFolders, NamesWithOneSafeStemKeepTheirOwnBackbones) {
  for (const char* name : {"a|1", "a:1"}) {
    write_file(folder / "in.fasta", fmt::format(">{}\nMKVL\n", name));
    const Outcome outcome =
        run(words_of(predict + "in.fasta --fold --fold-model w.model --fold-encoder encoder"));
    ASSERT_EQ(outcome.status, 0) << outcome.err;
  }
  EXPECT_THAT(read_text(folder / "out/pdb/a_1.pdb"), HasSubstr("a|1"));
  EXPECT_THAT(read_text(folder / "out/pdb/a_1_2.pdb"), HasSubstr("a:1"));
}

}  // namespace
}  // namespace seamoon::testing

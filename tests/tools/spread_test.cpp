// The commands that share a list of proteins among ranks.

#include <gmock/gmock.h>

#include <atomic>
#include <thread>

#include "engine/io/text.h"
#include "seamoon/data/sharing.h"
#include "seamoon/model/network.h"
#include "seamoon/model/weights.h"
#include "tests/support/language.h"
#include "tests/support/ranks.h"
#include "tests/support/training.h"

namespace seamoon::testing {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(Sharing, RanksGetWholeBatchesWithEvenResidues) {
  std::vector<std::int64_t> lengths(300, 30);
  std::fill_n(lengths.begin(), 30, 900);  // an even count of proteins would be far from even
  std::vector<int> turns(lengths.size());
  on_ranks(3, [&](const Ranks& ranks) {
    const auto batches = batches_of(lengths, ranks.is_first() ? 1000 : 4000, ranks);
    const std::vector<Stretch> own = own_batches(batches, lengths, ranks);
    EXPECT_NEAR(residues_in(own, lengths), (30 * 900 + 270 * 30) / 3.0, 1000);
    for (const auto& [first, end] : own) {
      for (std::size_t index = first; index < end; ++index) ++turns[index];
    }
  });
  EXPECT_THAT(turns, Each(1));
}

TEST(Sharing, RanksThatReadDifferentInputsAreRefused) {
  const auto errors = errors_on_ranks(2, [](const Ranks& ranks) {
    agreed_lengths({"a", ranks.is_first() ? "b" : "c"}, [](std::size_t) { return 1; }, ranks);
  });
  EXPECT_THAT(errors, Each(HasSubstr("different proteins")));
}

TEST(Sharing, TheFirstRankFinishesBeforeTheOthersStart) {
  std::atomic<bool> cached = false;
  std::atomic<int> downloads = 0, served = 0;
  on_ranks(3, [&](const Ranks& ranks) {
    first_rank_first(ranks, [&] {
      downloads += cached ? 0 : 1;
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      cached = true;
      ++served;
    });
  });
  EXPECT_EQ(downloads, 1);
  EXPECT_EQ(served, 3);
}

class Spread : public ::testing::Test {
 protected:
  void SetUp() override {
    NEEDS_MPIRUN();
    Config config = small_training_set(folder.path(), 14);
    make_directories(folder / "net");
    for (const int width : {32, config.model.embedding_width}) {  // the encoder's, the samples'
      config.model.embedding_width = width;
      const Network network(config.model, Device::cpu(1));
      network.initialise(1);
      write_weights(folder / fmt::format("net/{}.safetensors", width),
                    {network.state_dict(), config});
    }
    write_language_model(folder / "encoder", language::Family::prost_t5, 32);
    std::string fasta = ">stop\nMK*V\n";
    for (int i = 0; i < 20; ++i)
      fasta += fmt::format(">p|{}\n{}\n", i, seeded_sequence(200 + 17 * i));
    write_file(folder / "in.fasta", fasta);
    write_file(folder / "list.txt", "absent\n" + read_text(config.data.training_list) + "gone\n");
  }

  struct Result {
    int status;
    std::string out;
    std::vector<std::string> failures;
    std::map<Path, std::string> files;

    bool operator==(const Result&) const = default;
  };

  Result run(int ranks, std::vector<std::string> arguments) {
    arguments.insert(arguments.end(), {"-o", "out", "-d", "cpu", "--threads", "1"});
    const Outcome outcome = ranks == 1 ? run_seamoon(arguments, folder.path())
                                       : run_seamoon_on_ranks(ranks, arguments, folder.path());
    messages = outcome.err;
    Result result{outcome.status, outcome.out, {}, {}};
    for (const std::string_view line : lines_of(outcome.err)) {
      if (line.starts_with("seamoon: ")) result.failures.emplace_back(line);
    }
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder / "out")) {
      if (entry.is_regular_file()) result.files[entry.path()] = map_file(entry.path()).bytes();
    }
    return result;
  }

  // `obstacle` is a result's name that a folder has taken. Returns one rank's result.
  Result expect_the_same_on_any_ranks(const std::vector<std::string>& arguments,
                                      const Path& obstacle = "") {
    std::vector<Result> results;
    for (const int ranks : {1, 2, 3}) {
      remove_all(folder / "out");
      make_directories(folder / "out" / obstacle);
      results.push_back(run(ranks, arguments));
      EXPECT_TRUE(results.back() == results.front()) << ranks << " ranks: " << messages;
    }
    EXPECT_EQ(results.front().status, 1);
    return results.front();
  }

  Scratch folder;
  std::string messages;
};

TEST_F(Spread, PredictWritesWhatOneRankDoesAndContinuesOnAnotherNumber) {
  const std::vector<std::string> command{"predict",   "in.fasta", "-m", "net/32.safetensors",
                                         "--encoder", "encoder"};
  const Result whole = expect_the_same_on_any_ranks(command, "p_9_mode_0.txt");
  EXPECT_THAT(whole.failures, ElementsAre(HasSubstr("stop"), HasSubstr("p|9")));
  EXPECT_EQ(whole.files.size(), 19 * 4 + 2 + 2);

  for (const char* file : {"p_0_mode_1.txt", ".receipts/p_19", "index.html"})
    remove(folder / "out" / file);
  EXPECT_EQ(run(2, command).files.size(), whole.files.size());
  EXPECT_THAT(messages, AllOf(HasSubstr("17 kept"), HasSubstr("19 of 21")));
}

TEST_F(Spread, PrecomputeWritesWhatOneRankDoesAndContinuesOnAnotherNumber) {
  const std::vector<std::string> command{"precompute-from-fasta", "-i", "in.fasta", "--encoder",
                                         "./encoder"};
  const Result whole = expect_the_same_on_any_ranks(command, "p_9_ProstT5_data.safetensors");
  EXPECT_THAT(whole.failures, ElementsAre(HasSubstr("stop"), HasSubstr("p|9")));
  EXPECT_EQ(whole.files.size(), 19 + 1 + 2);

  remove(folder / "out/p_3_ProstT5_data.safetensors");
  EXPECT_TRUE(run(2, command) == whole);
  EXPECT_THAT(messages, HasSubstr("18 kept"));
}

TEST_F(Spread, InferAndEvaluateWriteWhatOneRankDoes) {
  for (std::vector<std::string> command :
       {std::vector<std::string>{"infer", "--format", "safetensors"}, {"evaluate"}}) {
    command.insert(command.end(),
                   {"-m", "net/40.safetensors", "-l", "list.txt", "-p", "samples", "-b", "2"});
    const Result whole = expect_the_same_on_any_ranks(command);
    EXPECT_THAT(whole.failures, ElementsAre(HasSubstr("absent"), HasSubstr("gone")));
    EXPECT_EQ(whole.out.starts_with("total samples: 14,"), command[0] == "evaluate");
    EXPECT_TRUE(whole.files.contains(
        folder / "out/net" / (command[0] == "infer" ? "motions.safetensors" : "summary.csv")));
  }
}

TEST_F(Spread, APipeIsRefusedByName) {
  make_directories(folder / "out");
  EXPECT_THAT(
      run(2, {"precompute-from-fasta", "-i", "/dev/stdin", "--encoder", "./encoder"}).failures,
      ElementsAre(HasSubstr("/dev/stdin is a pipe")));
}

}  // namespace
}  // namespace seamoon::testing

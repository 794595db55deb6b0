#include "seamoon/train/sweep.h"
#include <fmt/ranges.h>

#include <atomic>
#include <cmath>
#include <set>

#include "tests/seamoon/train/runs.h"
#include "tests/support/ranks.h"

namespace seamoon::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Sweep : public ::testing::Test {
 protected:
  void SetUp() override {
    Config config = small_training_set(folder.path());
    config.training.epochs = 2;
    write_file(folder / "small.json", to_json(config));
  }

  // `rest` is the file's other entries.
  [[nodiscard]] std::vector<SweepRun> read(const std::string& rest,
                                           const std::vector<std::string>& overrides = {}) const {
    write_file(folder / "sweep.json", R"({"configurations": ["small.json"], )" + rest + "}");
    return read_sweep(folder / "sweep.json", overrides);
  }

  Scratch folder;
  Device cpu = Device::cpu(1);
};

constexpr const char* kRates =
    R"("grid": {"Training_Configuration.learning_rate": [1e-9, 0.01]}, "seeds": [1, 2, 3])";

TEST_F(Sweep, AFileGivesEachPointWithEachSeed) {
  const auto runs = read(R"("set": {"Training_Configuration.optimizer": "SGD"}, "seeds": [4, 5],
      "grid": {"Head.hidden_sizes": [[9, 8, 7]], "Data.precomputed_path": ["../a b", "c"]})",
                         {"Head.use_bn=true"});
  ASSERT_EQ(runs.size(), 4);
  EXPECT_EQ(runs[1].folder(), "small,hidden_sizes=9-8-7,precomputed_path=..-a-b/seed-5");
  EXPECT_EQ(runs[1].config.data.samples, "../a b");
  EXPECT_THAT(runs[3].config.model.widths, ElementsAre(9, 8, 7));
  EXPECT_EQ(runs[3].config.training.optimiser, OptimiserKind::sgd);
  EXPECT_TRUE(runs[3].config.model.batch_norm);
}

TEST_F(Sweep, TheOrderOfTheGridsKeysDoesNotRenameTheRuns) {
  for (const char* grid : {R"("grid": {"Head.use_bn": [true], "Data.noise": [1]})",
                           R"("grid": {"Data.noise": [1], "Head.use_bn": [true]})"}) {
    EXPECT_EQ(read(grid).at(0).variant, "small,noise=1,use_bn=true");
  }
}

TEST_F(Sweep, ThePapersAblationsAreOneFile) {
  std::set<std::string> variants, wanted{"ProstT5"};
  for (const Path& file : files_in(source_file("configs/ablations"))) wanted.insert(file.stem());
  const auto runs = read_sweep(source_file("configs/sweeps/ablations.json"));
  for (const SweepRun& run : runs) variants.insert(run.variant);
  EXPECT_EQ(variants, wanted);
  EXPECT_EQ(runs.size(), 3 * wanted.size());
}

TEST_F(Sweep, OnlyOtherInputsAreLoadedAgain) {
  SweepJob job{read(R"("grid": {"Model_Configuration.input": ["embedding", "random", "positions"]},
                       "seeds": [1, 2])"),
               folder / "sweep"};
  int loadings = 0;
  job.loading = [&](const SweepRun&) { ++loadings; };
  EXPECT_EQ(sweep(job, cpu).unfinished, 0);
  EXPECT_EQ(loadings, 4);  // random inputs differ from seed to seed
  const SweepRun& second_random = job.runs[3];
  train({{second_random.config}, folder / "alone"}, cpu);
  expect_same_run(job.folder / second_random.folder(), folder / "alone");
}

TEST_F(Sweep, AWrongFileIsRefusedWithTheCause) {
  const std::string many = fmt::format("[{}]", fmt::join(std::vector(101, 1), ","));
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"("seed": [1])", "unknown key 'seed'"},
      {R"("seeds": 3)", "'seeds' must be a list"},
      {R"("seeds": [1, 1])", "two runs would both be small/seed-1"},
      {R"("seeds": [1], "seeds": [2])", R"("seeds" is given twice)"},
      {R"("grid": {"Data.precomputed_path": ["a", "A"]})", "two runs would both be"},
      {R"("seeds": [-1])", "Misc.seed"},
      {R"("seeds": [1)", "not valid JSON"},
      {R"("grid": [])", "'grid' must hold entries"},
      {R"("grid": {"Head.use_bn": []})", "'Head.use_bn' must be a list"},
      {R"("grid": {"dropout": [0.1]})", "did you mean 'Training_Configuration.dropout'"},
      {R"("set": {"Misc.seed": 1}, "seeds": [2])", "Misc.seed is both set and swept"},
      {fmt::format(R"("seeds": {0}, "grid": {{"Data.noise": {0}}})", many), "at most 10000 runs"}};
  for (const auto& wrong : cases) {
    EXPECT_THAT(error_of([&] { static_cast<void>(read(wrong.first)); }),
                AllOf(HasSubstr("sweep.json: "), HasSubstr(wrong.second)));
  }
}

TEST_F(Sweep, RunsThatShareOneLoadingAreThoseOfTrain) {
  SweepJob job{read(R"("grid": {"Training_Configuration.batch_size": [2, 5],
                                "Model_Configuration.num_modes_pred": [1, 3]})"),
               folder / "sweep"};
  int loadings = 0;
  std::map<std::string, double> errors;
  job.loading = [&](const SweepRun&) { ++loadings; };
  job.run_done = [&](const SweepRun& run, double error) { errors[run.variant] = error; };
  EXPECT_EQ(sweep(job, cpu).unfinished, 0);
  EXPECT_EQ(loadings, 1);
  for (const SweepRun& run : job.runs) {
    const History history = train({{run.config}, folder / run.variant}, cpu);
    expect_same_run(job.folder / run.folder(), folder / run.variant);
    EXPECT_DOUBLE_EQ(errors.at(run.variant) * run.config.model.motions,
                     history.epochs[history.best_epoch() - 1].validation_loss);
  }
}

TEST_F(Sweep, RunsOnOtherLossesAreScoredOnThePapers) {
  // At this rate both keep the weights that they start with.
  const SweepResult result = sweep({read(R"("grid": {"Loss.allow_permutations": [true, false]},
      "set": {"Training_Configuration.learning_rate": 1e-12})"),
                                    folder / "sweep"},
                                   cpu);
  const auto own_loss = [&](const Standing& row) {
    const Path run = (folder / "sweep" / row.best).parent_path();
    return read_checkpoint(run / "checkpoint.safetensors").history.epochs[0].validation_loss;
  };
  EXPECT_GT(std::abs(own_loss(result.ranking[0]) - own_loss(result.ranking[1])), 1e-3);
  EXPECT_NEAR(result.ranking[0].mean, result.ranking[1].mean, 1e-6);
}

TEST_F(Sweep, FewerEpochsRankNoWeightsThatWereTrainedLonger) {
  SweepJob job{read(R"("seeds": [1])", {"Training_Configuration.nb_epochs=6"}), folder / "sweep"};
  const Path best = job.folder / sweep(job, cpu).ranking.front().best;
  const History history = read_checkpoint(best.parent_path() / "checkpoint.safetensors").history;
  ASSERT_GT(history.best_epoch(), 1);
  const std::string table = read_text(job.folder / "ranking.csv");
  job.resume = true;
  job.runs[0].config.training.epochs = history.best_epoch() - 1;
  EXPECT_THAT(error_of([&] { sweep(job, cpu); }), HasSubstr("cannot be ranked"));
  EXPECT_EQ(read_text(job.folder / "ranking.csv"), table);
  job.runs[0].config.training.epochs = history.best_epoch();
  EXPECT_EQ(sweep(job, cpu).unfinished, 0);
}

TEST_F(Sweep, AnyNumberOfRanksAndStopsGiveOneTable) {
  SweepJob job{read(kRates), folder / "alone"};
  std::vector<double> errors;
  job.run_done = [&](const SweepRun&, double error) { errors.push_back(error); };
  const Standing best = sweep(job, cpu).ranking.front();
  EXPECT_EQ(best.variant, "small,learning_rate=0.01");
  const double mean = (errors[3] + errors[4] + errors[5]) / 3;
  EXPECT_DOUBLE_EQ(best.mean, mean);
  EXPECT_DOUBLE_EQ(best.least, std::min({errors[3], errors[4], errors[5]}));
  EXPECT_NEAR(best.deviation.value_or(0),
              std::hypot(errors[3] - mean, errors[4] - mean, errors[5] - mean) / std::sqrt(2),
              1e-12);
  EXPECT_THAT(error_of([&] { sweep(job, cpu); }), HasSubstr("holds an earlier sweep"));

  job.folder = folder / "shared";
  job.resume = true;
  std::atomic<int> done = 0;
  for (const int count : {2, 3}) {
    on_ranks(count, [&](const Ranks& ranks) {
      SweepJob own = job;
      own.ranks = ranks;
      int finished = 0, asked = 0;
      own.run_done = [&](const SweepRun&, double) { ++done, ++finished; };
      // Two ranks each stop in the middle of their second run.
      own.should_stop = [&] { return count == 2 && finished > 0 && ++asked > 3; };
      EXPECT_EQ(sweep(own, Device::cpu(1)).unfinished, count == 2 ? 4 : 0);
    });
  }
  EXPECT_EQ(done, 6);
  EXPECT_EQ(read_text(folder / "shared/ranking.csv"), read_text(folder / "alone/ranking.csv"));
}

TEST_F(Sweep, FinishedRunsAreNotLoadedAgainUnlessTheyGetMoreEpochs) {
  SweepJob job{.runs = read(kRates), .folder = folder / "sweep", .resume = true};
  int loadings = 0;
  job.loading = [&](const SweepRun&) { ++loadings; };
  const double first = sweep(job, cpu).ranking[0].mean;
  EXPECT_EQ(sweep(job, cpu).ranking[0].mean, first);
  EXPECT_EQ(loadings, 1);
  job.runs = read(kRates, {"Training_Configuration.nb_epochs=8"});
  EXPECT_LT(sweep(job, cpu).ranking[0].mean, first);
}

TEST_F(Sweep, RunsThatFailLeaveTheOthersRanked) {
  const SweepResult result =
      sweep({read(R"("grid": {"Model_Configuration.emb_model": ["ESM", "ProstT5"],
      "Training_Configuration.learning_rate": [1e9, 0.01]}, "set": {"Head.in_features": 40})"),
             folder / "sweep"},
            cpu);
  EXPECT_THAT(result.failures, ElementsAre(AllOf(HasSubstr("=ESM"), HasSubstr("samples cannot be")),
                                           AllOf(HasSubstr("seed-8: "), HasSubstr("not finite"))));
  EXPECT_EQ(result.unfinished, 3);
  EXPECT_EQ(result.ranking[0].variant, "small,emb_model=ProstT5,learning_rate=0.01");
  EXPECT_THAT(read_text(folder / "sweep/ranking.csv"),
              HasSubstr("\n,\"small,emb_model=ESM,learning_rate=0.01\",1,0,,,,\n"));
}

TEST_F(Sweep, AnyKindOfExceptionFailsOnlyItsOwnRuns) {
  SweepJob job{read(R"("grid": {"Model_Configuration.input": ["embedding", "random"]})"),
               folder / "sweep"};
  job.loading = [](const SweepRun& run) {
    if (run.config.model.reads_embeddings()) throw std::bad_alloc();
  };
  const SweepResult result = sweep(job, cpu);
  EXPECT_THAT(result.failures, ElementsAre(HasSubstr("input=embedding: ")));
  EXPECT_EQ(result.ranking[0].finished, 1);
}

}  // namespace
}  // namespace seamoon::testing

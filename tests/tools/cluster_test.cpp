// `train` and `sweep` under signals and under mpirun.
#include <chrono>
#include <csignal>
#include <random>
#include <thread>

#include "engine/io/process.h"
#include "kernels/cpu/parallel.h"
#include "tests/seamoon/train/runs.h"
#include "tests/support/ranks.h"

namespace seamoon::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using Words = std::vector<std::string>;
using namespace std::chrono_literals;

Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

constexpr const char* kEndless = "Training_Configuration.nb_epochs=100000000";

class Cluster : public ::testing::Test {
 protected:
  void SetUp() override {
    config = with_every_option(small_training_set(folder.path(), 24));
    config.training.optimiser = OptimiserKind::sgd;
    write_file(folder / "small.json", to_json(config));
  }

  static Words training(const std::string& run) {
    return {"train", "-c", "small.json", "-o", run, "--threads", "1", "--precision", "fp32"};
  }
  [[nodiscard]] Invocation invocation(const Words& words) const {
    return {.program = words[0],
            .arguments = {words.begin() + 1, words.end()},
            .folder = folder.path()};
  }
  [[nodiscard]] History history_of(const std::string& run) const {
    return read_checkpoint(folder / run / "checkpoint.safetensors").history;
  }
  // Returns the exit status.
  static int signal_in_training(Process& process, int signal) {
    for (int i = 0; i < 6000 && process.messages().find("epoch 2/") == std::string::npos; ++i) {
      std::this_thread::sleep_for(10ms);
    }
    kill(process.id(), signal);
    return process.wait();
  }

  const Words seamoon{std::filesystem::read_symlink("/proc/self/exe").replace_filename("seamoon")};
  const Words on_cpu{"-d", "cpu"};
  Scratch folder;
  Config config;
};

TEST_F(Cluster, KilledAtFiftyRandomMomentsARunEndsAsAnUnbrokenOne) {
  const Words settings = on_cpu + Words{"--set", "Training_Configuration.optimizer=Adam",
                                        "Training_Configuration.nb_epochs=8", "--resume"};
  const Outcome whole =
      run_seamoon(training("whole") + settings + Words{"--checkpoint-every", "0"}, folder.path());
  ASSERT_EQ(whole.status, 0) << whole.err;
  std::chrono::duration<double> span(whole.seconds);
  int kills = 0;
  for (int seed = 0; kills < 50; ++seed) {
    std::mt19937 random(seed);
    const std::string run = std::to_string(seed);
    // After each epoch, or as often as the disk allows, which is mostly within epochs.
    const Words command = seamoon + training(run) + settings +
                          Words{"--checkpoint-every", seed % 2 == 0 ? "0" : "0.0001"};
    const int before = kills;
    for (int status = -1; status != 0;) {
      Process process(invocation(command));
      if (kills < std::min(50, before + 5)) {
        std::this_thread::sleep_for(span * std::uniform_real_distribution()(random));
        kill(process.id(), SIGKILL);
      }
      status = process.wait();
      ASSERT_THAT(status, ::testing::AnyOf(0, 128 + SIGKILL)) << process.messages();
      kills += status != 0 ? 1 : 0;
    }
    if (kills == before) span *= 0.8;  // it had ended by then
    SCOPED_TRACE(run);
    expect_same_run(folder / run, folder / "whole");
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder / run), {}), 4);
  }
}

TEST_F(Cluster, EachStopSignalLeavesACheckpointOfAllThatWasDone) {
  for (const int signal : {SIGTERM, SIGINT, SIGUSR1}) {
    const std::string run = std::to_string(signal);
    Process process(invocation(seamoon + training(run) + on_cpu + Words{"--set", kEndless}));
    EXPECT_EQ(signal_in_training(process, signal), 128 + signal);
    const int done = history_of(run).count();
    EXPECT_THAT(process.messages(),
                AllOf(HasSubstr(fmt::format("epoch {}/", done)), HasSubstr("--resume"),
                      Not(HasSubstr(fmt::format("epoch {}/", done + 1)))));
    const Words rest{"--resume", "--set",
                     fmt::format("Training_Configuration.nb_epochs={}", done + 1)};
    for (const std::string& name : {run, run + "-whole"}) {
      ASSERT_EQ(run_seamoon(training(name) + on_cpu + rest, folder.path()).status, 0);
    }
    EXPECT_EQ(losses_of(history_of(run)), losses_of(history_of(run + "-whole")));
  }
}

TEST_F(Cluster, OneTwoAndThreeRanksOfMpiGiveTheSameLosses) {
  NEEDS_MPIRUN();
  ASSERT_EQ(run_seamoon(training("1") + on_cpu, folder.path()).status, 0);
  for (const int count : {2, 3}) {
    const std::string run = std::to_string(count);
    const Outcome outcome = run_seamoon_on_ranks(count, training(run) + on_cpu, folder.path());
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_EQ(outcome.err.find("epoch 1/3"), outcome.err.rfind("epoch 1/3"));
    EXPECT_EQ(read_checkpoint(folder / run / "checkpoint.safetensors").notes.at("ranks"), run);
    EXPECT_THAT(losses_of(history_of(run)), are_near(losses_of(history_of("1"))));
  }
}

TEST_F(Cluster, UnboundRanksShareTheCores) {
  NEEDS_MPIRUN();
  if (std::getenv("OMP_NUM_THREADS") != nullptr) GTEST_SKIP() << "OMP_NUM_THREADS decides";
  const Outcome outcome =
      run_seamoon_on_ranks(2, Words{"train", "-c", "small.json"} + on_cpu, folder.path());
  const int share = std::max(kernels::cpu::available_threads() / 2, 1);
  EXPECT_THAT(outcome.err, HasSubstr(fmt::format(", {} thread", share)));
}

TEST_F(Cluster, ASignalToTheLauncherStopsAllRanksAtACheckpoint) {
  NEEDS_MPIRUN();
  Process process(invocation(mpirun_command(2) + seamoon + training("run") + on_cpu +
                             Words{"--set", kEndless}));
  EXPECT_EQ(signal_in_training(process, SIGUSR1), 128 + SIGUSR1) << process.messages();
  EXPECT_GE(history_of("run").count(), 2);
}

TEST_F(Cluster, ARankThatFailsByItselfEndsTheJobWithItsMessage) {
  NEEDS_MPIRUN();
  const Words command = seamoon + training("run");
  Process process(invocation(mpirun_command(1) + command + on_cpu + Words{":", "-n", "1"} +
                             command + Words{"-d", "cuda:99"}));
  EXPECT_EQ(process.wait(), 1);
  EXPECT_THAT(process.messages(), HasSubstr("seamoon: rank 1: cuda:99: "));
}

TEST_F(Cluster, AFailureOfAllRanksIsToldOnce) {
  NEEDS_MPIRUN();
  std::filesystem::remove(config.data.validation_list);
  const Outcome outcome = run_seamoon_on_ranks(3, training("run") + on_cpu, folder.path());
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err,
              AllOf(HasSubstr("Data.validation_split_path="), Not(HasSubstr("rank 1:"))));
}

TEST_F(Cluster, ASweepPrintsOneTableOnAnyNumberOfRanks) {
  write_file(folder / "grid.json", R"({"configurations": ["small.json"], "seeds": [1, 2],
                                       "grid": {"Head.use_bn": [true, false]}})");
  const Words command{"sweep", "grid.json", "-d", "cpu", "--threads", "1"};
  EXPECT_THAT(run_seamoon(command + Words{"--list"}, folder.path()).out,
              ::testing::EndsWith("small,use_bn=false/seed-2\n"));
  const Outcome alone = run_seamoon(command, folder.path());
  ASSERT_EQ(alone.status, 0) << alone.err;
  EXPECT_THAT(alone.out, ::testing::ContainsRegex("\n +2 .* 2 of 2  small,use_bn="));
  NEEDS_MPIRUN();
  const Outcome shared = run_seamoon_on_ranks(3, command + Words{"-o", "three"}, folder.path());
  EXPECT_EQ(shared.out, alone.out) << shared.err;
  EXPECT_EQ(read_text(folder / "three/ranking.csv"),
            read_text(folder / "weights/grid/ranking.csv"));
}

}  // namespace
}  // namespace seamoon::testing

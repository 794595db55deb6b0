#include <gmock/gmock.h>

#include "tests/support/environment.h"
#include "tests/support/files.h"
#include "tests/support/ranks.h"

namespace seamoon::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

int occurrences(const std::string& text, const std::string& part) {
  int count = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

TEST(Launch, APlainRunLoadsNoMpi) {
  Environment environment;
  environment.set("LD_DEBUG", "files");
  environment.set("SLURM_NTASKS", "8");  // as in a batch script
  const Outcome outcome = run_seamoon({"inspect", source_file("configs/ProstT5.json")});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("libc.so"), Not(HasSubstr("libmpi"))));
}

TEST(Launch, IdleThreadsSpinBrieflyUnlessTheUserChooses) {
  Environment environment;
  environment.set("OMP_DISPLAY_ENV", "verbose");
  const auto settings = [] { return run_seamoon({"--version"}).err; };
  if (occurrences(settings(), "GOMP_SPINCOUNT") == 0) GTEST_SKIP() << "another OpenMP than GNU's";
  EXPECT_THAT(settings(), HasSubstr("GOMP_SPINCOUNT = '1000'"));
  environment.set("OMP_WAIT_POLICY", "passive");
  EXPECT_THAT(settings(), HasSubstr("GOMP_SPINCOUNT = '0'"));
  environment.set("GOMP_SPINCOUNT", "7");
  EXPECT_THAT(settings(), HasSubstr("GOMP_SPINCOUNT = '7'"));
}

TEST(Launch, AloneIgnoresTheLauncher) {
  Environment environment;
  environment.set("SLURM_STEP_NUM_TASKS", "4");
  const Outcome outcome = run_seamoon({"doctor", "-d", "cpu", "--alone"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, HasSubstr("processor:"));
}

// No launcher is there, so a process that takes itself for a rank complains that it is alone.
TEST(Launch, OnlyTheShellOfAnInteractiveJobIsOneProcess) {
  Environment environment;
  environment.set("SLURM_STEP_NUM_TASKS", "4");
  environment.set("SLURM_PTY_PORT", "1");
  environment.set("OMPI_MCA_ess_singleton_isolated", "1");
  environment.set("OMPI_MCA_pml", "ob1");
  environment.set("OMPI_MCA_btl", "self");
  environment.set("SHELL", "/bin/sh");
  const std::string program =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("seamoon");
  environment.set("PROGRAM", program);
  const auto on_a_terminal = [](const std::string& start) {
    const std::string line = start + R"( "$PROGRAM" doctor -d cpu)";
    return run_program("script", {"-qec", line, "/dev/null"}, ".").out;
  };
  const auto is_a_rank = HasSubstr("the launcher started 4 processes");
  EXPECT_THAT(on_a_terminal(""), HasSubstr("processor:"));
  EXPECT_THAT(on_a_terminal("export SLURM_TASK_PID=$$; exec"), is_a_rank);  // srun --pty seamoon
  EXPECT_THAT(run_program("setsid", {"-w", program, "doctor", "-d", "cpu"}, ".").err, is_a_rank);
}

TEST(Launch, ABuildWithoutMpiSaysSoToALauncher) {
  if (error_of([] { mpi_ranks(0); }) != "this build has no MPI") GTEST_SKIP() << "it has MPI";
  Environment environment;
  environment.set("SLURM_STEP_NUM_TASKS", "4");
  const Outcome outcome = run_seamoon({"doctor", "-d", "cpu"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("this build has no MPI"), HasSubstr("--alone")));
}

TEST(Launch, ACommandThatDoesNotSpreadRunsOnce) {
  NEEDS_MPIRUN();
  const Outcome outcome = run_seamoon_on_ranks(3, {"doctor", "-d", "cpu"});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(occurrences(outcome.out, "processor:"), 1);
  EXPECT_EQ(occurrences(outcome.err, "first of the 3 ranks only"), 1);
}

TEST(Launch, RanksWithDifferentCommandsEachRunTheirOwn) {
  NEEDS_MPIRUN();
  const std::string program =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("seamoon");
  std::vector<std::string> words = mpirun_command(1);
  words.insert(words.end(),
               {program, "inspect", "a.pt", ":", "-n", "1", program, "inspect", "b.pt"});
  const Outcome outcome = run_program(words[0], {words.begin() + 1, words.end()}, Scratch().path());
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("a.pt: cannot open"), HasSubstr("b.pt: cannot open"),
                                 HasSubstr("each runs by itself")));
}

TEST(Launch, AFailureInOneOfSeveralJobsLetsTheOthersEnd) {
  NEEDS_MPIRUN();
  const std::string program =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("seamoon");
  std::vector<std::string> words = mpirun_command(1);
  // The second job outlasts the time that the ranks of one job give each other to fail.
  words.insert(words.end(), {program, "inspect", "a.pt", ":", "-n", "1", "sh", "-c",
                             R"((sleep 3.5; echo []) | "$0" sweep /dev/stdin)", program});
  const Outcome outcome = run_program(words[0], {words.begin() + 1, words.end()}, Scratch().path());
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("a.pt: cannot open"), HasSubstr("a JSON object")));
}

}  // namespace
}  // namespace seamoon::testing

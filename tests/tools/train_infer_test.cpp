#include <gmock/gmock.h>

#include "engine/io/safetensors.h"
#include "tests/support/close.h"
#include "tests/support/files.h"
#include "tests/support/program.h"
#include "tests/support/tables.h"
#include "tests/support/training.h"

namespace seamoon::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

// A folder with samples, and a network that the program has trained on them.
class Trained : public ::testing::Test {
 protected:
  void SetUp() override {
    write_file(folder / "small.json", to_json(small_training_set(folder.path())));
    training = run(
        {"train", "-c", "small.json", "-o", "run", "--set", "Training_Configuration.nb_epochs=5"});
    ASSERT_EQ(training.status, 0) << training.err;
  }

  [[nodiscard]] Outcome run(const std::vector<std::string>& arguments) const {
    return run_seamoon(arguments, folder.path());
  }
  [[nodiscard]] Outcome predict(std::vector<std::string> arguments) const {
    arguments.insert(arguments.end(),
                     {"-m", "run/best.safetensors", "-l", "validation.txt", "-p", "samples"});
    return run(arguments);
  }

  Scratch folder;
  Outcome training;
};

TEST_F(Trained, TrainLeavesItsFilesAndReportsOnStandardError) {
  EXPECT_EQ(training.out, "");
  EXPECT_THAT(training.err, HasSubstr("epoch 5/5"));
  EXPECT_THAT(read_text(folder / "run/history.csv"),
              ::testing::StartsWith(
                  "epoch,train_loss,validation_loss,learning_rate,seconds,residues_per_second"));
  const std::vector<Record> history = read_records(folder / "run/history.csv");
  ASSERT_EQ(history.size(), 5);
  EXPECT_EQ(read_config(folder / "run/config.json").training.epochs, 5);
  EXPECT_EQ(run({"inspect", "run/checkpoint.safetensors"}).status, 0);
}

TEST_F(Trained, InitStartsFromTheGivenWeights) {
  ASSERT_EQ(run({"convert", "run/best.safetensors", "best.pt"}).status, 0);
  const Outcome tuning =
      run({"train", "-c", "small.json", "-o", "tuned", "--init", "best.pt", "--quiet", "--set",
           "Training_Configuration.learning_rate=1e-12", "Misc.seed=1"});
  ASSERT_EQ(tuning.status, 0) << tuning.err;
  EXPECT_EQ(tuning.err, "");
  const TensorMap tuned = read_safetensors(folder / "tuned/best.safetensors").tensors;
  for (const auto& [name, tensor] : read_safetensors(folder / "run/best.safetensors").tensors) {
    EXPECT_TRUE(close(tuned.at(name), tensor, 1e-6)) << name;
  }
  EXPECT_THAT(run({"train", "-c", "small.json", "-o", "x", "--init", "best.pt", "--set",
                   "Head.use_bn=true"})
                  .err,
              HasSubstr("do not fit the configuration"));
}

TEST_F(Trained, InferNeedsNoConfigurationAndWritesBothFormatsAlike) {
  ASSERT_EQ(predict({"infer"}).status, 0);
  ASSERT_EQ(predict({"infer", "--format", "safetensors", "-b", "1"}).status, 0);
  ASSERT_EQ(predict({"infer", "-t"}).status, 0);
  const Tensor motions =
      read_safetensors(folder / "prediction/run/motions.safetensors").tensors.at("check1");
  ASSERT_EQ(motions.shape(), (Shape{3, 49, 3}));
  EXPECT_TRUE(close(read_motion(folder / "prediction/run/check1_mode_2.txt"),
                    motions.slice(2, 1).reshape({49, 3}), 1e-5));
  EXPECT_EQ(read_motion(folder / "prediction/run_torque/check1_mode_2_rot_3.txt").shape(),
            (Shape{49, 3}));
}

TEST_F(Trained, OneBadSampleDoesNotLoseTheOthers) {
  std::filesystem::resize_file(folder / "samples/check1_ProstT5_data.safetensors", 3000);
  const Outcome outcome = predict({"evaluate", "--quiet"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("check1_ProstT5_data.safetensors"));
  EXPECT_THAT(outcome.out, ::testing::StartsWith("total samples: 2, success: "));
  EXPECT_EQ(read_records(folder / "prediction/run/summary.csv").size(), 2);
}

TEST_F(Trained, ARunInWhichAllFailLeavesEarlierResultsAlone) {
  ASSERT_EQ(predict({"evaluate"}).status, 0);
  std::filesystem::remove_all(folder / "samples");
  EXPECT_EQ(predict({"evaluate"}).status, 1);
  EXPECT_EQ(read_records(folder / "prediction/run/summary.csv").size(), 3);
}

TEST_F(Trained, WeightsOfAnotherConfigurationAreRefused) {
  write_file(folder / "other.json", "{}");
  const Outcome outcome = predict({"infer", "-c", "other.json"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err,
              AllOf(HasSubstr("best.safetensors"), HasSubstr("do not fit the configuration")));
}

TEST_F(Trained, AMistypedFolderOfSamplesIsToldOnce) {
  const Outcome outcome = run({"evaluate", "-m", "run/best.safetensors", "-l", "validation.txt",
                               "-p", "smaples", "--quiet"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.err, "seamoon: smaples: no such folder of samples\n");
}

TEST(Program, WrongUsageExitsWithTwo) {
  for (const std::vector<std::string>& arguments :
       std::vector<std::vector<std::string>>{{},
                                             {"fly"},
                                             {"infer", "--precision", "fp16"},
                                             {"infer", "-d", "tpu"},
                                             {"infer", "-b", "0"},
                                             {"train", "--resume"}}) {
    EXPECT_EQ(run_seamoon(arguments).status, 2) << ::testing::PrintToString(arguments);
  }
  EXPECT_THAT(run_seamoon({"train", "--help"}).out, HasSubstr("Example:"));
  EXPECT_THAT(run_seamoon({}).err, HasSubstr("Train a network"));
  EXPECT_THAT(run_seamoon({"trian", "-o", "run"}).err,
              AllOf(HasSubstr("'trian' is not a command"), HasSubstr("Train a network")));
}

TEST(Program, EvaluateJustRunsInThePublishedFolder) {
  NEEDS_SHARED_DATA();
  const Scratch out;
  const Outcome outcome = run_seamoon({"evaluate", "-o", out.path()}, shared_path("published"));
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(outcome.out, "total samples: 7, success: 3\n");
  expect_reference_scores(out / "ProstT5_5ref_2024-06-18_22-46-27", "ProstT5_5ref", false);
  EXPECT_EQ(run_seamoon({"evaluate", "-t", "-o", out.path()}, shared_path("published")).status, 0);
  expect_reference_scores(out / "ProstT5_5ref_2024-06-18_22-46-27_torque", "ProstT5_5ref", true);
}

}  // namespace
}  // namespace seamoon::testing

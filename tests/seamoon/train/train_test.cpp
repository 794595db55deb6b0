#include "seamoon/train/train.h"

#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "seamoon/data/name_list.h"
#include "seamoon/model/weights.h"
#include "tests/seamoon/train/runs.h"
#include "tests/support/close.h"
#include "tests/support/devices.h"
#include "tests/support/files.h"
#include "tests/support/samples.h"
#include "tests/support/training.h"

namespace seamoon::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

struct Result {
  std::vector<double> losses;
  TensorFile weights;
};

Result run_epochs(const Dataset::Options& options, const Device& device) {
  Trainer trainer(options, device);
  EXPECT_EQ(trainer.training_data().streams(), options.most_bytes > 0);
  Result run;
  for (int epoch = 0; epoch < options.config.training.epochs; ++epoch) {
    const EpochRecord& record = trainer.run_epoch();
    run.losses.insert(run.losses.end(), {record.training_loss, record.validation_loss});
  }
  run.weights.tensors = trainer.network().state_dict();
  return run;
}

TEST(Training, TheBestWeightsCarryTheTrainingSetsMeanSpecialRows) {
  const Scratch folder;
  Config config = small_training_set(folder.path());
  config.training.epochs = 1;
  train({.options = {config}, .folder = folder / "run"}, Device::cpu());
  const int width = config.model.embedding_width;
  const std::vector<std::string> names = read_name_list(config.data.training_list);
  std::vector<double> mean(2 * width);
  for (const std::string& name : names) {
    const SampleFolder samples{config.data.samples, config.model.embedding_model};
    const Tensor rows = samples.load(name, {}).embedding.to(DType::f64);
    for (int i = 0; i < width; ++i) {
      mean[i] += rows.data<double>()[i] / names.size();
      mean[width + i] += rows.data<double>()[rows.size() - width + i] / names.size();
    }
  }
  EXPECT_TRUE(close(read_weights(folder / "run/best.safetensors").special_rows,
                    Tensor::from(mean, {2, width}), 1e-6));
}

TEST_P(EveryBackend, ASeededRunRepeatsBitForBitResidentOrStreamed) {
  const Scratch folder;
  const Config plain = small_training_set(folder.path(), 22);
  for (Config config : {plain, with_every_option(plain)}) {
    for (const DType precision : {DType::f32, DType::bf16}) {
      const Result first = run_epochs({config, precision}, device());
      for (const std::size_t most_bytes : {0, 1}) {
        const Result again = run_epochs({config, precision, most_bytes}, device());
        EXPECT_EQ(again.losses, first.losses);
        EXPECT_TRUE(identical(again.weights, first.weights));
      }
      ++config.training.seed;
      EXPECT_NE(run_epochs({config, precision}, device()).losses, first.losses);
    }
  }
}

TEST_P(EveryBackend, TrainingWithDropoutAgreesAcrossBackEnds) {
  const Scratch folder;
  Config plain = small_training_set(folder.path());
  plain.training.optimiser =
      OptimiserKind::sgd;  // Adam would turn rounding errors into whole steps
  for (const Config& config : {plain, with_every_option(plain)}) {
    EXPECT_THAT(run_epochs({config}, device()).losses,
                ::testing::Pointwise(::testing::DoubleNear(1e-4),
                                     run_epochs({config}, Device::cpu(1)).losses));
  }
}

TEST_P(EveryBackend, StepsAllocateNothingAndFitTwentyGraphNodes) {
  const Scratch folder;
  const Config config = small_training_set(folder.path(), 30);
  const Network network(config.model, device());
  network.initialise(1);
  const Optimiser optimiser(OptimiserKind::adam, network.parameters(), 0.01F);
  Dataset data(read_name_list(config.data.training_list), {config, DType::bf16}, device());
  Stepper stepper(network, &optimiser, data, config, DType::bf16, 8);
  const std::int64_t allocations = device().allocations();
  for (int epoch = 0; epoch < 2; ++epoch)
    stepper.run(batches_by_length(data.lengths(), 4, epoch), 8 * epoch);
  EXPECT_EQ(device().allocations(), allocations);
  EXPECT_LE(stepper.graph_nodes(), 20);
  EXPECT_EQ(stepper.graph_nodes() > 0, device().is_gpu());
}

TEST_P(EveryBackend, AResumedRunEndsAsAnUnbrokenOne) {
  const Scratch folder;
  Config config = with_every_option(small_training_set(folder.path()));
  config.training.epochs = 4;
  config.training.decay_every = 3;
  config.training.decay = 0.5;
  const History whole = train({{config}, folder / "whole"}, device());
  EXPECT_EQ(whole.epochs[2].learning_rate, 0.01);
  EXPECT_EQ(whole.epochs[3].learning_rate, 0.005);
  for (const int epochs : {2, 4}) {
    config.training.epochs = epochs;
    const History parts =
        train({.options = {config}, .folder = folder / "parts", .resume = true}, device());
    EXPECT_EQ(parts.epochs.back().validation_loss, whole.epochs[epochs - 1].validation_loss);
  }
  EXPECT_EQ(read_text(folder / "parts/config.json"), to_json(config));
  EXPECT_TRUE(identical(read_tensor_file(folder / "parts/best.safetensors"),
                        read_tensor_file(folder / "whole/best.safetensors")));
}

TEST_P(EveryBackend, ALossThatIsNotFiniteEndsTheRunWithTheBestWeightsIntact) {
  const Scratch folder;
  Config config = small_training_set(folder.path());
  config.training.epochs = 1;
  config.training.learning_rate = 1;
  train({{config}, folder / "sound"}, device());
  config.training.epochs = 3;
  config.training.decay_every = 1;
  config.training.decay = 1e9;
  EXPECT_THAT(error_of([&] { train({{config}, folder / "spoilt"}, device()); }),
              ::testing::ContainsRegex(
                  "epoch 2: the loss of train[0-9] is not finite; the weights of epoch 1 are in"));
  EXPECT_TRUE(identical(TensorFile{read_weights(folder / "spoilt/best.safetensors").state},
                        TensorFile{read_weights(folder / "sound/best.safetensors").state}));
}

TEST(Train, KeepsTheWeightsOfTheBestEpochNotTheLast) {
  const Scratch folder;
  TrainingJob job{{small_training_set(folder.path())}, folder / "run"};
  job.options.config.training.epochs = 12;
  job.options.config.training.learning_rate = 0.3;
  std::vector<TensorMap> weights;
  job.epoch_done = [&](const Trainer& trainer) {
    weights.push_back(trainer.network().state_dict());
  };
  const History history = train(job, Device::cpu(1));
  ASSERT_LT(history.best_epoch(), 12);
  EXPECT_TRUE(identical(TensorFile{read_weights(folder / "run/best.safetensors").state},
                        TensorFile{weights[history.best_epoch() - 1]}));
}

TEST(Train, ListsEveryBadSampleBeforeItsFirstStep) {
  const Scratch folder;
  const Config config = small_training_set(folder.path());
  const SampleFolder samples{config.data.samples, "ProstT5"};
  std::filesystem::remove(samples.path_of("train1"));
  std::filesystem::resize_file(samples.path_of("train4"), 2000);
  write_sample(samples.path_of("train7"), made_up_sample("train7", 20, 41));
  const Sample spoilt = made_up_sample("check2", 20, 40);
  std::memset(spoilt.embedding.slice(3, 1).raw(), 0xFF, 8);
  write_sample(samples.path_of("check2"), spoilt);

  for (const std::size_t most_bytes : {0, 1}) {
    TrainingJob job{{config, DType::f32, most_bytes}, folder / "run"};
    job.batch_done = [](std::int64_t) { ADD_FAILURE() << "a step was taken"; };
    EXPECT_THAT(error_of([&] { train(job, Device::cpu(2)); }),
                AllOf(HasSubstr("4 samples cannot be used"), HasSubstr("train1_"),
                      HasSubstr("train4_"), HasSubstr("train7_"), HasSubstr("41"),
                      HasSubstr("check2_"), HasSubstr("NaN or infinity in row 3")));
    EXPECT_FALSE(exists(job.folder));
  }
}

TEST(Train, NamesTheKeysOfMissingPathsAndNotEverySample) {
  const Scratch folder;
  Config config = small_training_set(folder.path());
  config.data.samples = "no/samples";
  config.data.validation_list = "no/list.txt";
  EXPECT_THAT(error_of([&] { train({{config}, folder / "run"}, Device::cpu(1)); }),
              HasSubstr("folder:\n  Data.validation_split_path=no/list.txt\n"
                        "  Data.precomputed_path=no/samples\nGive your own paths with --set"));
}

TEST(Train, NeverSpoilsAnEarlierRun) {
  const Scratch folder;
  TrainingJob job{{small_training_set(folder.path())}, folder / "run"};
  const auto error = [](const TrainingJob& other) {
    return error_of([&] { train(other, Device::cpu(1)); });
  };
  TrainingJob second = job;
  second.resume = true;
  job.started = [&](const Trainer&) {
    EXPECT_THAT(error(second), HasSubstr("another run is using"));
  };
  train(job, Device::cpu(1));
  const std::string history = read_text(folder / "run/history.csv");

  EXPECT_THAT(error(job), HasSubstr("holds an earlier run"));
  TrainingJob changed = second;
  changed.options.config.training.dropout = 0.5;
  EXPECT_THAT(error(changed), AllOf(HasSubstr("\"dropout\": 0.5"), HasSubstr("\"dropout\": 0.7")));
  changed = second;
  changed.options.config.data.training_list = changed.options.config.data.validation_list;
  EXPECT_THAT(error(changed), HasSubstr("other lists of samples"));
  std::filesystem::resize_file(folder / "run/checkpoint.safetensors", 5000);
  EXPECT_THAT(error(second), HasSubstr("checkpoint.safetensors"));
  EXPECT_EQ(read_text(folder / "run/history.csv"), history);
}

TEST(Train, ResumingFromAnOldCheckpointKeepsBetterWeights) {
  const Scratch folder;
  TrainingJob job{
      .options = {small_training_set(folder.path())}, .folder = folder / "run", .resume = true};
  int& epochs = job.options.config.training.epochs;
  epochs = 1;
  train(job, Device::cpu(1));
  std::filesystem::copy(folder / "run/checkpoint.safetensors", folder / "old");
  epochs = 20;
  ASSERT_GT(train(job, Device::cpu(1)).best_epoch(), 2);
  const TensorFile best = read_tensor_file(folder / "run/best.safetensors");

  // As a crash would leave the folder.
  std::filesystem::rename(folder / "old", folder / "run/checkpoint.safetensors");
  write_file(folder / "run/.seamoon-1-0.tmp", "part of a file");
  epochs = 2;
  train(job, Device::cpu(1));
  EXPECT_TRUE(identical(read_tensor_file(folder / "run/best.safetensors"), best));
  EXPECT_FALSE(exists(folder / "run/.seamoon-1-0.tmp"));
}

TEST(Train, AFineTuningThatStopsAtOnceResumesFromItsInitialWeights) {
  const Scratch folder;
  TrainingJob job{{small_training_set(folder.path())}, folder / "first"};
  train(job, Device::cpu(1));
  job.initial_weights = folder / "first/best.safetensors";
  job.folder = folder / "whole";
  const double unbroken = train(job, Device::cpu(1)).epochs.back().training_loss;

  job.folder = folder / "stopped";
  job.started = [](const Trainer&) { fail("stop"); };
  EXPECT_EQ(error_of([&] { train(job, Device::cpu(1)); }), "stop");
  const History resumed =
      train({.options = job.options, .folder = job.folder, .resume = true}, Device::cpu(1));
  EXPECT_EQ(resumed.epochs.back().training_loss, unbroken);
}

TEST(Train, AFailedWriteIsReportedAndNoWeightsAreClaimed) {
  const Scratch folder;
  TrainingJob job{{small_training_set(folder.path())}, folder / "run"};
  job.started = [&](const Trainer&) {
    make_directories(folder / "run/best.safetensors/in-the-way");
  };
  EXPECT_THAT(
      error_of([&] { train(job, Device::cpu(1)); }),
      AllOf(HasSubstr("best.safetensors: cannot write"), ::testing::Not(HasSubstr("are in"))));
}

TEST(Batching, GroupsSimilarLengthsAndUsesEachProteinOnce) {
  std::vector<int> lengths(1000);
  for (int i = 0; i < 1000; ++i) lengths[i] = 30 + i * 7 % 500;
  const std::vector<Proteins> batches = batches_by_length(lengths, 64, 1);
  ASSERT_EQ(batches.size(), 16);
  std::vector<int> uses(1000), shortest;
  for (const Proteins& batch : batches) {
    const auto [first, last] =
        std::ranges::minmax(batch, {}, [&](int protein) { return lengths[protein]; });
    EXPECT_LT(lengths[last] - lengths[first], 32 + 8);
    shortest.push_back(lengths[first]);
    for (const int protein : batch) ++uses[protein];
  }
  EXPECT_EQ(uses, std::vector(1000, 1));
  EXPECT_FALSE(std::ranges::is_sorted(shortest));
  EXPECT_NE(batches, batches_by_length(lengths, 64, 2));
}

}  // namespace
}  // namespace seamoon::testing

// Training on several ranks, which here are threads.
#include <fmt/ranges.h>
#include <numeric>

#include "seamoon/data/name_list.h"
#include "seamoon/data/synthetic.h"
#include "tests/emulator/emulator.h"
#include "tests/seamoon/train/runs.h"
#include "tests/support/close.h"
#include "tests/support/devices.h"
#include "tests/support/intercepted.h"
#include "tests/support/ranks.h"

namespace seamoon::testing {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::HasSubstr;

// Adam would turn rounding errors into whole steps, and hide a gradient of the wrong scale.
Config with_sgd(Config config) {
  config.training.optimiser = OptimiserKind::sgd;
  config.training.learning_rate = 0.05;
  config.training.epochs = 2;
  return config;
}

// `adjust` changes each rank's copy of the job. All ranks must return the same losses.
std::vector<double> train_on(int count, const TrainingJob& job, const Device& device,
                             const std::function<void(TrainingJob&)>& adjust = {}) {
  std::vector<std::vector<double>> losses(count);
  on_ranks(count, [&](const Ranks& ranks) {
    TrainingJob own = job;
    own.ranks = ranks;
    if (adjust) adjust(own);
    losses[ranks.rank()] = losses_of(train(own, device.new_stream()));
  });
  EXPECT_THAT(losses, Each(losses.front()));
  return losses.front();
}

std::vector<std::string> errors_on_three(const TrainingJob& job, const Device& device,
                                         const std::function<void(TrainingJob&)>& on_last) {
  return errors_on_ranks(3, [&](const Ranks& ranks) {
    TrainingJob own = job;
    own.ranks = ranks;
    if (ranks.rank() == 2) on_last(own);
    train(own, device.new_stream());
  });
}

// End to end, since a bias that the loss ignores holds nothing but rounding errors.
Tensor last_weights(const Path& run) {
  std::vector<float> values;
  for (const auto& [name, tensor] : read_checkpoint(run / "checkpoint.safetensors").state) {
    if (!name.starts_with("network.")) continue;
    values.insert(values.end(), tensor.data<float>(), tensor.data<float>() + tensor.size());
  }
  return Tensor::from(values, {std::ssize(values)});
}

TEST_P(EverySharedBackend, OneTwoAndThreeRanksTrainAlike) {
  const Scratch folder;
  // The last batch has one protein, so the other ranks take that step with none.
  const Config plain = with_sgd(small_training_set(folder.path(), 9));
  const Config transformer = parse_config(
      to_json({plain.data, {.embedding_width = 40}, {}, plain.training}),
      {"Head.head_selection=Transformer", "Transformer.layers=1", "Transformer.width=16",
       "Transformer.heads=2", "Transformer.feed_forward_width=16"});
  for (const Config& config : {plain, with_every_option(plain), transformer}) {
    const Scratch runs;
    const std::vector<double> alone = train_on(1, {{config}, runs / "1"}, device());
    for (const int count : {2, 3}) {
      const Path run = runs / std::to_string(count);
      EXPECT_THAT(train_on(count, {{config}, run}, device()), are_near(alone));
      EXPECT_TRUE(close(last_weights(run), last_weights(runs / "1"), 1e-4)) << count;
    }
  }
}

TEST_P(EverySharedBackend, RanksRepeatBitForBitStreamedOrStopped) {
  const Scratch folder;
  Config config = with_every_option(small_training_set(folder.path(), 30));
  config.training = {.batch_size = 2, .dropout = 0.7, .epochs = 1};
  train_on(2, {{config, DType::bf16}, folder / "whole"}, device());

  TrainingJob job{.options = {config, DType::bf16, 1}, .folder = folder / "parts", .resume = true};
  job.started = [](const Trainer& trainer) { EXPECT_TRUE(trainer.training_data().streams()); };
  train_on(2, job, device(), [](TrainingJob& own) {
    if (!own.ranks.is_first()) stop_after(own, 7);
  });
  EXPECT_EQ(read_checkpoint(folder / "parts/checkpoint.safetensors").history.next.training.batches,
            7);
  train_on(2, job, device());
  expect_same_run(folder / "parts", folder / "whole");
}

TEST_P(EverySharedBackend, ARunContinuesOnOtherHardwareAndOtherRanks) {
  const Scratch folder;
  const Config config = with_every_option(with_sgd(small_training_set(folder.path())));
  const std::vector<double> whole = train_on(1, {{config}, folder / "whole"}, Device::cpu(1));
  TrainingJob job{.options = {config}, .folder = folder / "parts", .resume = true};
  std::string remark;
  job.remark = [&](const std::string& text) { remark = text; };
  const auto for_two_batches = [](TrainingJob& own) { stop_after(own, 2); };
  train_on(3, job, Device::cpu(1), for_two_batches);
  EXPECT_EQ(remark, "");
  train_on(2, job, device(), for_two_batches);
  EXPECT_THAT(remark, AllOf(HasSubstr("from 3 x cpu"), HasSubstr("on 2 x ")));
  EXPECT_THAT(train_on(1, job, Device::cpu(1)), are_near(whole));
}

TEST_P(EverySharedBackend, WhatFailsOnOneRankIsThrownOnAll) {
  const Scratch folder;
  const Config config = small_training_set(folder.path(), 40);
  int run = 0;
  const auto errors = [&](const std::function<void(TrainingJob&)>& on_last) {
    return errors_on_three({{config}, folder / std::to_string(++run)}, device(), on_last);
  };
  EXPECT_THAT(errors([](TrainingJob& job) { job.initial_weights = "absent.pt"; }),
              Each(HasSubstr("rank 2: absent.pt: cannot open")));
  EXPECT_THAT(errors([](TrainingJob& job) { job.options.config.training.seed = 1; }),
              Each(HasSubstr("different configurations")));
  EXPECT_THAT(errors([](TrainingJob& job) { job.options.precision = DType::bf16; }),
              Each(HasSubstr("different precisions")));
  EXPECT_THAT(errors([](TrainingJob& job) { job.started = [](auto&) { fail("no"); }; }),
              Each("rank 2: no"));
  EXPECT_THAT(errors([](TrainingJob& job) { job.batch_done = [](auto) { fail("no"); }; }),
              Each("epoch 1: rank 2: no"));

  const SampleFolder samples{config.data.samples, "ProstT5"};
  const auto lose_a_streamed_file = [&](TrainingJob& job) {
    job.options.most_bytes = 1;
    job.started = [&](const Trainer& trainer) {
      const Dataset& data = trainer.training_data();
      ASSERT_TRUE(data.streams());
      int protein = 0;
      while (!data.holds(protein)) ++protein;
      std::filesystem::remove(samples.path_of(data.names()[protein]));
    };
  };
  EXPECT_THAT(errors(lose_a_streamed_file),
              Each(AllOf(HasSubstr("epoch 1: "), HasSubstr("_ProstT5_data"))));
  EXPECT_THAT(errors([](TrainingJob&) {}), Each(HasSubstr("1 sample cannot be used")));
}

// Calls `tick` before each kernel, copy and allocation.
class Ticking : public Intercepted {
 public:
  explicit Ticking(const std::function<void()>& tick)
      : Intercepted(Device::cpu(1).backend().new_stream(1),
                    [tick](Backend& inner, const kernels::Kernel& kernel) {
                      tick();
                      inner.run(kernel);
                    }),
        tick_(tick) {}

  kernels::Memory allocate(std::size_t bytes) override {
    tick_();
    return Intercepted::allocate(bytes);
  }
  void copy(void* to, const void* from, std::size_t bytes, Copy direction) override {
    tick_();
    Intercepted::copy(to, from, bytes, direction);
  }

 private:
  std::function<void()> tick_;
};

TEST(Parallel, ARankThatRunsOutOfMemoryAtAnyPointLeavesNoneWaiting) {
  const Scratch folder;
  const Config config = with_every_option(with_sgd(small_training_set(folder.path(), 6)));
  int ticks = 0;
  const auto errors_with_failure_at = [&](int tick) {
    const Scratch run;
    ticks = 0;
    return errors_on_ranks(3, [&](const Ranks& ranks) {
      const Device device(std::make_unique<Ticking>([&] {
        if (ranks.rank() == tick % 3 && ticks++ == tick) throw std::bad_alloc();
      }));
      train({.options = {config}, .folder = run / "run", .ranks = ranks}, device);
    });
  };
  ASSERT_THAT(errors_with_failure_at(INT_MAX), Each(""));
  const int all = ticks, stride = all / 150 * 3 + 1;  // so that the ranks take turns to fail
  for (int tick = 0; tick < all; tick += stride) {
    const auto errors = errors_with_failure_at(tick);
    EXPECT_THAT(errors, Each(AllOf(errors[0], HasSubstr("out of memory")))) << tick;
  }
}

#ifdef SEAMOON_HAS_EMULATOR
TEST(Parallel, AGraphThatOneRankCannotMakeIsReplayedByNone) {
  const Device device(kernels::cuda::emulated::open({}));
  if (const std::string reason = why_no_nccl(device); !reason.empty()) GTEST_SKIP() << reason;
  const Scratch folder;
  const Config config = with_sgd(small_training_set(folder.path(), 4));
  for (const int graph : {2, 5}) {
    const kernels::cuda::emulator::Configured short_of_memory({.refused_graph = graph});
    EXPECT_THAT(errors_on_three({{config}, folder / std::to_string(graph)}, device, [](auto&) {}),
                Each(HasSubstr("prepare a graph")));
  }
}
#endif

TEST(Parallel, ALossThatIsNotFiniteEndsAllRanks) {
  const Scratch folder;
  Config config = small_training_set(folder.path());
  config.training.learning_rate = 1e20;
  EXPECT_THAT(errors_on_three({{config}, folder / "run"}, Device::cpu(1), [](TrainingJob&) {}),
              Each(HasSubstr("is not finite")));
}

TEST(Parallel, EachRankHoldsOnlyItsShareOfTheSamples) {
  const Scratch folder;
  const Config config = small_training_set(folder.path(), 30);
  const auto names = read_name_list(config.data.training_list);
  const Dataset whole(names, {config}, Device::cpu(1));
  std::vector<std::size_t> bytes(3);
  on_ranks(3, [&](const Ranks& ranks) {
    const Dataset share(names, {config}, Device::cpu(1), {ranks});
    EXPECT_EQ(share.lengths(), whole.lengths());
    bytes[ranks.rank()] = share.bytes();
  });
  // Each also has room to borrow a third of the largest batch.
  const std::size_t row_bytes = whole.bytes() / whole.tables().sites.extent(0),
                    to_borrow = whole.most_rows() / 3 * row_bytes;
  EXPECT_EQ(std::accumulate(bytes.begin(), bytes.end(), std::size_t{0}),
            whole.bytes() + 3 * to_borrow);
  EXPECT_THAT(bytes, Each(::testing::Lt(whole.bytes() * 36 / 100 + to_borrow)));
}

TEST(Parallel, CpuRanksEvenOutABatchByBorrowing) {
  const Scratch folder;
  Config config = with_every_option(with_sgd(small_training_set(folder.path())));
  config.training.batch_size = 12;
  const auto names =
      write_synthetic_samples({config.data.samples, "ProstT5"}, "same", std::vector(48, 18), 40, 1);
  on_ranks(3, [&](const Ranks& ranks) {
    Dataset data(names, {config}, Device::cpu(1), {ranks});
    const std::vector<Proteins> batches = batches_by_length(data.lengths(), 12, 1);
    int borrowed = 0;
    for (const Batch& batch : data.begin(batches, 0)) {
      EXPECT_EQ(batch.sequences.size(), 4);
      for (const auto& sequence : batch.sequences) borrowed += data.holds(sequence.id) ? 0 : 1;
    }
    EXPECT_TRUE(ranks.any(borrowed > 0));
  });
  write_file(config.data.training_list, fmt::format("{}\n", fmt::join(names, "\n")));
  EXPECT_THAT(train_on(3, {{config}, folder / "three"}, Device::cpu(1)),
              are_near(train_on(1, {{config}, folder / "one"}, Device::cpu(1))));
  train_on(3, {{config, DType::f32, 1}, folder / "streamed"}, Device::cpu(1));
  expect_same_run(folder / "streamed", folder / "three");
}

TEST(Parallel, ThereMayBeMoreRanksThanProteins) {
  const Scratch folder;
  const Config config = with_every_option(with_sgd(small_training_set(folder.path(), 2)));
  EXPECT_THAT(train_on(4, {{config}, folder / "four"}, Device::cpu(1)),
              are_near(train_on(1, {{config}, folder / "one"}, Device::cpu(1))));
}

}  // namespace
}  // namespace seamoon::testing

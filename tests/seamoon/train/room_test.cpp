#include "seamoon/train/room.h"

#include "tests/emulator/emulator.h"
#include "tests/seamoon/train/runs.h"
#include "tests/support/devices.h"
#include "tests/support/intercepted.h"
#include "tests/support/ranks.h"

namespace seamoon::testing {
namespace {

struct Account {
  std::size_t size, held = 0, most = 0;
};

// A device with little memory, which its streams share. It runs no kernels.
class Small : public Intercepted {
 public:
  Small(std::unique_ptr<Backend> inner, std::shared_ptr<Account> account)
      : Intercepted(std::move(inner), [](Backend&, const kernels::Kernel&) {}),
        account_(std::move(account)) {}

  [[nodiscard]] std::unique_ptr<Backend> new_stream(int threads) const override {
    return std::make_unique<Small>(Intercepted::new_stream(threads), account_);
  }
  [[nodiscard]] std::size_t free_bytes() const override { return account_->size - account_->held; }
  kernels::Memory allocate(std::size_t bytes) override {
    require(bytes <= free_bytes(), "out of memory");
    account_->most = std::max(account_->most, account_->held += bytes);
    const kernels::Memory memory = Intercepted::allocate(bytes);
    return {memory.get(),
            [memory, bytes, account = account_](std::byte*) { account->held -= bytes; }};
  }

 private:
  std::shared_ptr<Account> account_;
};

struct Outcome {
  std::size_t most_bytes, sample_bytes;
  bool streams;
};

Outcome prepare(const Config& config, const Device& device, std::size_t size) {
  const auto account = std::make_shared<Account>(Account{size});
  const Trainer trainer(
      {config},
      Device(std::make_unique<Small>(device.backend().new_stream(device.info().threads), account)));
  return {account->most, trainer.training_data().bytes() + trainer.validation_data().bytes(),
          trainer.training_data().streams()};
}

// Its steps need several times the memory of its samples.
Config with_a_transformer(Config config) {
  config.model.body = Body::transformer;
  config.model.transformer = {.layers = 4, .width = 64, .heads = 2, .feed_forward_width = 128};
  config.training.batch_size = 8;
  return config;
}

TEST_P(EveryBackend, TheStepsMemoryIsKnownBeforeItIsTaken) {
  const Scratch folder;
  Config convolutions = with_every_option(small_training_set(folder.path()));
  convolutions.model.widths = {256, 128, 64};
  for (Config config : {convolutions, with_a_transformer(convolutions)}) {
    config.model.batch_norm = config.model.body == Body::convolutions;
    config.training.batch_size = 10;
    const Outcome outcome = prepare(config, device(), 1U << 30U);
    std::vector<int> rows = TrainingData({config}, device()).training().lengths();
    for (int& length : rows) length += 2 * kSpecialRows;
    const std::int64_t before = device().allocations();
    const auto foreseen = static_cast<double>(
        bytes_for_steps({&config, 1}, {rows, DType::f32, DType::f32}, device()));
    EXPECT_EQ(device().allocations(), before);
    // The copy of the best weights is left to the margin.
    EXPECT_NEAR(foreseen / static_cast<double>(outcome.most_bytes - outcome.sample_bytes), 0.95,
                0.05);
  }
}

TEST(Room, SamplesAreStreamedIfTheStepsNeedTheirMemory) {
  const Scratch folder;
  const Config config = with_a_transformer(small_training_set(folder.path(), 200));
  const Device cpu = Device::cpu(1);
  const Outcome ample = prepare(config, cpu, 1U << 30U);
  ASSERT_FALSE(ample.streams);
  // The samples alone would fit in less than half of this.
  const std::size_t tight = ample.most_bytes - ample.sample_bytes / 2;
  ASSERT_LT(2 * ample.sample_bytes, tight);
  EXPECT_TRUE(prepare(config, cpu, tight).streams);
}

#ifdef SEAMOON_HAS_EMULATOR
TEST(Room, RanksOnOneCardDivideItsMemory) {
  namespace emulator = kernels::cuda::emulator;
  std::vector<Device> devices;
  for (const int ordinal : {emulator::kHopper, emulator::kAmpere, emulator::kHopper}) {
    devices.emplace_back(kernels::cuda::emulated::open({ordinal}));
  }
  std::vector<std::size_t> spare(devices.size());
  on_ranks(3, [&](const Ranks& ranks) {
    spare[ranks.rank()] = spare_bytes(devices[ranks.rank()], ranks);
  });
  EXPECT_EQ(spare[1], spare_bytes(devices[1], {}));
  EXPECT_EQ(spare[0], spare[2]);
  EXPECT_LE(spare[0] + spare[2], spare_bytes(devices[0], {}));
  EXPECT_GE(spare[0], devices[0].backend().free_bytes() / 4);  // the margin is half at most
}
#endif

TEST(Room, ASweepLeavesRoomForTheLargestOfItsRuns) {
  const Scratch folder;
  const Config small = small_training_set(folder.path(), 200);
  Config large = with_a_transformer(small);
  large.training.batch_size = small.training.batch_size;
  const Device cpu = Device::cpu(1);
  const auto streams_for = [&](const std::vector<Config>& runs) {
    const std::size_t spare = prepare(small, cpu, 1U << 30U).most_bytes + (1U << 18U);
    return TrainingData({small}, cpu, {.spare_bytes = spare, .runs = runs}).training().streams();
  };
  EXPECT_FALSE(streams_for({small, small}));
  EXPECT_TRUE(streams_for({small, large}));
}

}  // namespace
}  // namespace seamoon::testing

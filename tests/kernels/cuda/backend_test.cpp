#include <gmock/gmock.h>

#include <thread>

#include "engine/ops/transformer.h"
#include "engine/self_check.h"
#include "engine/step_graphs.h"
#include "tests/reference/values.h"
#include "tests/support/close.h"
#include "tests/support/conv_check.h"
#include "tests/support/devices.h"
#include "tests/support/files.h"

namespace seamoon::testing {
namespace {

using kernels::cuda::Pass;
using kernels::cuda::Tuning;
using ::testing::AllOf;
using ::testing::HasSubstr;

TEST_P(EveryGpu, RunningOutOfMemoryIsAnErrorThatLeavesTheDeviceUsable) {
  EXPECT_THAT(error_of([&] { gpu().allocate(std::size_t{1} << 42U); }),
              AllOf(HasSubstr("out of memory"), HasSubstr("4194304 MiB were asked for")));
  check_conv(device(), {3, 3, 3, {5}}, DType::f32);
}

TEST_P(EveryGpu, AMarkCanBeWaitedForOnAnotherThread) {
  const Tensor values = Tensor::from<float>({1, 2, 3}, {3}).to(device());
  const Tensor staged({3}, DType::f32, gpu().allocate_staging(values.bytes()));
  staged.copy_from(values);
  std::thread(gpu().mark()).join();
  EXPECT_THAT(staged.values<float>(), ::testing::ElementsAre(1, 2, 3));
}

TEST_P(EveryGpu, ThreadsCanEachUseAStreamWhileAnotherCaptures) {
  const Tensor cleared = Tensor::empty({4}, DType::f32, device());
  const kernels::Graph graph = gpu().capture([&] {
    device().zero(cleared.raw(), cleared.bytes());
    std::vector<std::jthread> threads;
    threads.reserve(3);
    for (int taps = 1; taps <= 3; ++taps) {
      threads.emplace_back(
          [&, taps] { check_conv(device().new_stream(), {20, 20, taps, {90}}, DType::bf16); });
    }
  });
  graph.replay();
  EXPECT_TRUE(same_bits(cleared, Tensor::zeros({4}, DType::f32)));
}

TEST_P(EveryGpu, AnErrorDuringACaptureEndsIt) {
  EXPECT_EQ(error_of([&] { gpu().capture([] { fail("stop"); }); }), "stop");
  EXPECT_THAT(error_of([&] { gpu().capture([&] { gpu().allocate(16); }); }), HasSubstr("captur"));
  EXPECT_THAT(error_of([&] { gpu().capture([&] { gpu().synchronize(); }); }), HasSubstr("captur"));
  check_conv(device(), {3, 3, 3, {5}}, DType::f32);
}

TEST_P(EveryGpu, AStreamsFirstDenseLayerCanBeCaptured) {
  Random random(1);
  const Tensor x = reference::random_values({5, 32}, random);
  const Tensor weight = reference::random_values({16, 32}, random);
  for (const Device& stream : {device(), Device(gpu().as_guest(0))}) {
    const Tensor input = x.to(stream), total = Tensor::zeros({5, 16}, DType::f32, stream);
    const Dense layer{weight.to(stream)};
    StepGraphs graphs(stream, [&](int /*rows*/) { add_linear(total, input, layer); });
    graphs.run(1);
    EXPECT_TRUE(close(total.to_host(), linear(x, {weight}), 1e-5));
  }
}

TEST_P(EveryGpu, AStreamThatIsBeingCapturedIsNotFollowed) {
  const auto other = gpu().retuned({});
  gpu().capture([&] {
    EXPECT_THAT(error_of([&] { other->follow(gpu().handle()); }),
                HasSubstr("cannot be part of a graph"));
  });
}

TEST_P(EveryGpu, EventsTimeTheQueuedWork) {
  const Tensor block = Tensor::empty({1 << 20}, DType::f32, device());
  EXPECT_GT(gpu().time([&] { device().zero(block.raw(), block.bytes()); }), 0);
}

TEST_P(EveryGpu, WrongOptionsAreRefused) {
  EXPECT_THAT(error_of([] { return open({.ordinal = 99}); }), HasSubstr("there is no cuda:99"));
  EXPECT_THAT(error_of([] { return open({.convolution = "fft"}); }), HasSubstr("not 'fft'"));
  EXPECT_THAT(error_of([] { return open({.tuning = {.name = "t.json", .card = "X100"}}); }),
              HasSubstr("t.json was made for an X100"));
  const kernels::ConvShape shape{5, 3, 3, 3, DType::f32};
  const auto tuned = gpu().retuned(Tuning::forcing(Pass::weight_gradient, shape, "1x1"));
  EXPECT_THAT(error_of([&] { return tuned->plan(shape); }), HasSubstr("names '1x1'"));
}

TEST_P(EveryGpu, ATuningTableDecidesOnlyWithinItsRows) {
  const Tuning table{
      "t.json", gpu().card().name, {{Pass::forward, DType::bf16, 128, 9, 31, 100, 200, "128x128"}}};
  const auto tuned = gpu().retuned(table);
  EXPECT_THAT(tuned->info().name, HasSubstr("tuning t.json"));
  for (const int rows : {99, 100, 200, 201}) {
    const kernels::ConvShape shape{rows, 128, 9, 31, DType::bf16};
    EXPECT_EQ(tuned->choice(Pass::forward, shape) == "128x128", rows == 100 || rows == 200);
  }
}

TEST_P(EveryGpu, OurSvdAgreesWithCusolver) {
  if (!gpu().libraries().at(2).found && !is_required("gpu")) GTEST_SKIP() << "there is no cuSOLVER";
  const KernelCheck check = check_svd_against_cusolver(device());
  EXPECT_TRUE(check.passed()) << check.error;
}

}  // namespace
}  // namespace seamoon::testing

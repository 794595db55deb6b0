// What the emulator refuses, and what only it can show about the back end.
#include "tests/emulator/emulator.h"

#include <dlfcn.h>
#include <gmock/gmock.h>

#include <thread>

#include "engine/autograd.h"
#include "kernels/cuda/launch.h"
#include "kernels/cuda/on_card.h"
#include "tests/emulator/libraries.h"
#include "tests/reference/values.h"
#include "tests/support/close.h"
#include "tests/support/conv_check.h"
#include "tests/support/files.h"

namespace seamoon::kernels::cuda::emulated {
namespace {

using testing::error_of;
using ::testing::HasSubstr;

class Emulator : public ::testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(runtime::cudaStreamCreateWithFlags(&stream.handle, cudaStreamNonBlocking),
              cudaSuccess);
  }
  void TearDown() override { runtime::cudaStreamDestroy(stream.handle); }

  // The error of a kernel that is given `memory`.
  std::string run(const Grid& grid, void (*kernel)(std::byte*), std::byte* memory = nullptr) const {
    return error_of([&] {
      launch(kernel, grid, stream, memory);
      check(runtime::cudaStreamSynchronize(stream.handle), "finish");
    });
  }

  Stream stream{nullptr, 227 * 1024};
  Device device{open({})};
  Tensor buffer = Tensor::empty({64}, DType::f32, device);
};

using EmulatorDeathTest = Emulator;

void idle(std::byte* /*memory*/) {}

TEST_F(Emulator, RefusesLaunchesThatHardwareWould) {
  const auto bare = [&](unsigned blocks, int shared_bytes) {
    const auto kernel = +[](int) {};
    return error_of([&] {
      check(runtime::launch(kernel, blocks, 32, shared_bytes, stream.handle, 0), "launch");
    });
  };
  EXPECT_EQ(run({1, 1024, 227 * 1024}, idle), "");
  EXPECT_THAT(run({1, 1025}, idle), HasSubstr("over 1024 threads"));
  EXPECT_THAT(run({1, 32, 228 * 1024}, idle), HasSubstr("that much shared memory"));
  EXPECT_EQ(bare(1, 48 * 1024), "");
  EXPECT_THAT(bare(1, 48 * 1024 + 1), HasSubstr("has not opted in"));
  EXPECT_THAT(bare(0, 0), HasSubstr("the grid is empty"));

  attach_card(emulator::kAmpere);
  const OnCard other(emulator::kAmpere);
  EXPECT_THAT(run({1, 32, 100 * 1024}, idle), HasSubstr("the card has less shared memory"));
  EXPECT_THAT(run({1, 32}, idle), HasSubstr("not the current one"));
}

#if __has_builtin(__builtin_clear_padding)
TEST_F(Emulator, RefusesAHostPointerInAKernel) {
  std::vector<std::byte> host(16);
  EXPECT_THAT(run({1, 32}, idle, host.data()), HasSubstr("host pointer"));
  EXPECT_EQ(run({1, 32}, idle, buffer.raw()), "");
}
#endif

TEST_F(Emulator, ReportsFaultsInKernels) {
  const auto fault = [&](void (*kernel)(std::byte*)) {
    return run({1, 32, 64}, kernel, buffer.raw());
  };
  EXPECT_THAT(fault([](std::byte*) { ptx::load_shared<float>(64); }),
              HasSubstr("left its shared memory"));
  EXPECT_THAT(fault([](std::byte*) { ptx::load_shared<double>(4); }),
              HasSubstr("misaligned access"));
  EXPECT_THAT(fault([](std::byte* from) { ptx::copy_async(true, 0, from + 8, true); }),
              HasSubstr("misaligned address"));
  EXPECT_THAT(fault([](std::byte* from) { ptx::copy_async(true, 0, from + 256, true); }),
              HasSubstr("outside any allocation"));
  EXPECT_THAT(fault([](std::byte*) {
                if (ptx::thread() > 0) ptx::shuffle_down(1, 1);
              }),
              HasSubstr("not all 32 lanes"));
}

TEST_F(Emulator, PoisonsFreshMemoryAndUnfinishedCopies) {
  EXPECT_TRUE(std::isnan(buffer.to_host().data<float>()[0]));
  device.zero(buffer.raw(), buffer.bytes());
  device.synchronize();
  const auto kernel = [](std::byte* memory) {
    auto* seen = reinterpret_cast<float*>(memory);
    seen[0] = ptx::load_shared<float>(0);
    ptx::store_shared(0, 1.0F);
    ptx::copy_async(true, 0, memory + 128, true);
    ptx::commit_copies();
    seen[1] = ptx::load_shared<float>(0);
    ptx::wait_for_copies<0>();
    seen[2] = ptx::load_shared<float>(0) + 5;
  };
  ASSERT_EQ(run({1, 1, 16}, kernel, buffer.raw()), "");
  const Tensor seen = buffer.slice(0, 3).to_host();
  EXPECT_THAT(seen.values<float>(),
              ::testing::ElementsAre(::testing::IsNan(), ::testing::IsNan(), 5));
}

TEST_F(Emulator, CountsBankConflicts) {
  const emulator::Configured configured({.count_bank_conflicts = true});
  const auto kernel = [](std::byte*) {
    ptx::load_shared<float>(ptx::thread() * 4);   // one wavefront
    ptx::load_shared<float>(0);                   // one, as a broadcast
    ptx::load_shared<double>(ptx::thread() * 8);  // two, and no fewer could do
    ptx::load_shared<float>(ptx::thread() * 16);  // four, where one could do
  };
  ASSERT_EQ(run({1, 32, 512}, kernel), "");
  EXPECT_EQ(emulator::counts().shared_wavefronts, 8);
  EXPECT_EQ(emulator::counts().bank_conflicts, 3);
}

TEST_F(Emulator, RunsNothingUntilItIsWaitedFor) {
  const Tensor host = Tensor::from(std::vector<float>(64, 1), {64});
  device.zero(buffer.raw(), buffer.bytes());
  host.copy_from(buffer);
  EXPECT_EQ(host.data<float>()[0], 1);
  device.synchronize();
  EXPECT_EQ(host.data<float>()[0], 0);
}

TEST_F(Emulator, RefusesWrongCopies) {
  using Copy = Backend::Copy;
  std::vector<std::byte> host(512);
  const auto copy = [&](std::size_t bytes, Copy direction) {
    device.copy(buffer.raw(), host.data(), bytes, direction);
  };
  EXPECT_THAT(error_of([&] { copy(16, Copy::to_host); }), HasSubstr("wrong direction"));
  EXPECT_THAT(error_of([&] { copy(257, Copy::to_device); }), HasSubstr("leaves its allocation"));
  EXPECT_THAT(error_of([&] { device.zero(host.data(), 16); }), HasSubstr("not within a device"));
  EXPECT_THAT(error_of([&] { device.backend().capture([&] { copy(16, Copy::to_device); }); }),
              HasSubstr("pageable memory was copied during a capture"));
}

TEST_F(EmulatorDeathTest, TheHostCannotReadDeviceMemoryNorAKernelPassItsEnd) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_DEATH(std::exit(*reinterpret_cast<volatile int*>(buffer.raw())), "");
  EXPECT_DEATH(run({1, 1}, [](std::byte* memory) { memory[256] = {}; }, buffer.raw()), "");
}

TEST(EmulatedBackend, SaysWhyACardCannotBeUsed) {
  EXPECT_THAT(error_of([] { open({.ordinal = emulator::kTuring}); }),
              HasSubstr("is sm_75, and the kernels need sm_80"));
  const emulator::Configured old({.driver = emulator::Driver::old});
  EXPECT_THAT(error_of([] { open({}); }), HasSubstr("driver runs CUDA up to 11.4"));
  EXPECT_TRUE(is_present());
  const emulator::Configured none({.driver = emulator::Driver::none});
  EXPECT_EQ(error_of([] { open({}); }), "there is no NVIDIA driver");
  EXPECT_FALSE(is_present());
}

TEST(EmulatedBackend, WorksOnASmallerCardAndLeavesTheCurrentOneAsItWas) {
  const Device small(open({.ordinal = emulator::kAmpere}));
  for (const DType dtype : {DType::f32, DType::bf16}) {
    testing::check_conv(small, {256, 128, 1, {570}}, dtype);
    testing::check_conv(small, {64, 128, 4, {570}}, dtype);
  }
  EXPECT_EQ(current_card(), emulator::kHopper);
}

TEST(EmulatedBackend, StartsNoContextOnAnotherCard) {
  const emulator::Configured afresh({});
  {
    const auto plain = open({.ordinal = emulator::kAmpere, .convolution = "cublas"});
    const auto guest = plain->as_guest(0);
    for (Gpu* gpu : {plain.get(), guest.get()}) {
      const Memory memory = gpu->allocate(16), staging = gpu->allocate_staging(16);
      gpu->capture([&] { gpu->zero(memory.get(), 16); }).replay();
      std::thread(gpu->mark()).join();
      gpu->synchronize();
    }
  }
  EXPECT_EQ(emulator::counts().cards_used, 1U << emulator::kAmpere);
}

void use_memory(Gpu& gpu) {
  const Memory memory = gpu.allocate(16), staging = gpu.allocate_staging(16);
  gpu.zero(memory.get(), 16);
  gpu.mark()();
  gpu.synchronize();
}

TEST(EmulatedBackend, KeepsToThePrimaryContextWhereTheProgramHasItsOwn) {
  const auto before = open({});
  const emulator::ProgramsContext own;
  const auto within = open({});
  EXPECT_EQ(error_of([&] { use_memory(*before); }), "");
  std::thread([&] { EXPECT_EQ(error_of([&] { use_memory(*within); }), ""); }).join();
  // And the thread is back in the program's.
  EXPECT_EQ(emulator::enqueue(static_cast<cudaStream_t>(before->handle()), [] { return ""; }),
            cudaErrorInvalidResourceHandle);
}

TEST(EmulatedBackend, WorksWhileTheProgramCapturesOnAnotherThread) {
  const emulator::Configured capturing({.program_is_capturing = true});
  EXPECT_EQ(error_of([] { use_memory(*open({})); }), "");
  EXPECT_EQ(error_of([] { use_memory(*open({})->as_guest(0)); }), "");
  void* data = nullptr;  // and the thread has its own mode back
  EXPECT_EQ(runtime::cudaMalloc(&data, 16), cudaErrorStreamCaptureUnsupported);
}

// The back end finds only what the stand-ins offer. The sanitizers would report the libraries'
// leaks.
#ifndef __SANITIZE_ADDRESS__
TEST(StandIns, HaveTheFileNamesAndSymbolsOfNvidiasLibraries) {
  std::string missing;
  for (const auto& [file, exports] : emulator::stand_ins()) {
    if (file == "libcuda.so.1") continue;  // it comes with the driver, which the `cuda` tests load
    void* library = ::dlopen(file.c_str(), RTLD_NOW);
    if (library == nullptr) {
      missing += " " + file;
      continue;
    }
    for (const auto& entry : exports)
      EXPECT_NE(::dlsym(library, entry.first.c_str()), nullptr) << entry.first;
  }
  if (!missing.empty()) GTEST_SKIP() << "not installed:" << missing;
}
#endif

// A convolution and its three gradients, on the host.
std::vector<Tensor> convolve(const Device& device, const ConvShape& shape) {
  Random random(1);
  const Batch batch = reference::batch_of({shape.rows}, shape.taps / 2);
  const Filter filter = testing::trainable_on(
      device, testing::random_filter({shape.in, shape.out, shape.taps, {}}, random, shape.dtype));
  const Tensor x =
      trainable(reference::random_packed(batch, shape.in, random, shape.dtype).to(device));
  Tape tape;
  const Tensor y = conv1d(x, Rows(batch, device), filter, testing::kSparse);
  tape.backward(y, y.detach());
  return {y.to_host(), gradient_of(x).to_host(), gradient_of(filter.weight).to_host(),
          gradient_of(filter.bias).to_host()};
}

TEST(EmulatedBackend, TheBitsDoNotDependOnTheOrderOfBlocksAndWarps) {
  for (const DType dtype : {DType::f32, DType::bf16}) {
    const auto with_seed = [&](std::uint32_t seed) {
      const emulator::Configured configured({.seed = seed});
      return convolve(Device(open({})), {300, 80, 72, 5, dtype});
    };
    const auto first = with_seed(1);
    for (const std::uint32_t seed : {2, 3}) {
      const auto other = with_seed(seed);
      for (std::size_t i = 0; i < first.size(); ++i)
        EXPECT_TRUE(testing::same_bits(other[i], first[i]));
    }
  }
}

TEST(EmulatedBackend, NoTileHasABankConflict) {
  const auto gpu = open({});
  for (const DType dtype : {DType::f32, DType::bf16}) {
    const ConvShape shape{150, 64, 128, 9, dtype};  // the taps shift the rows by every remainder
    for (const Pass pass : {Pass::forward, Pass::weight_gradient}) {
      for (const Tiling& tiling : tilings(pass, shape, gpu->card())) {
        const emulator::Configured configured({.count_bank_conflicts = true});
        convolve(Device(gpu->retuned(Tuning::forcing(pass, shape, tiling.name))), shape);
        EXPECT_GT(emulator::counts().shared_wavefronts, 0);
        EXPECT_EQ(emulator::counts().bank_conflicts, 0) << tiling.name << ", " << name_of(dtype);
      }
    }
  }
}

TEST(EmulatedBackend, ThePapersShapesHaveNoBankConflictsInTheTilesOfAFullBatch) {
  const auto gpu = open({});
  for (const DType dtype : {DType::f32, DType::bf16}) {
    for (ConvShape shape :
         {ConvShape{18'000, 1024, 256, 1, dtype}, ConvShape{18'000, 256, 128, 15, dtype},
          ConvShape{18'000, 128, 9, 31, dtype}}) {
      Tuning full_batch;
      for (const Pass pass : kPasses) {
        full_batch.entries.push_back(
            Tuning::forcing(pass, shape, gpu->choice(pass, shape)).entries[0]);
      }
      shape.rows = 144;
      const emulator::Configured configured({.count_bank_conflicts = true});
      convolve(Device(gpu->retuned(full_batch)), shape);
      EXPECT_GT(emulator::counts().shared_wavefronts, 0);
      EXPECT_EQ(emulator::counts().bank_conflicts, 0) << shape.taps << " taps, " << name_of(dtype);
    }
  }
}

}  // namespace
}  // namespace seamoon::kernels::cuda::emulated

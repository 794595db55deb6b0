// Compiled once for each bug, which SEAMOON_BUG names.
#include "tests/emulator/planted.h"

#include <algorithm>

#include "kernels/cuda/conv_forward.h"

namespace seamoon::kernels::cuda::SEAMOON_TARGET {
namespace {

constexpr int kTile = 3;
static_assert(kForwardTiles[kTile].name == "64x64");

void run(const ConvForward& kernel, const Card& card) {
  Stream stream{nullptr, card.shared_limit};
  check(runtime::cudaStreamCreateWithFlags(&stream.handle, cudaStreamNonBlocking),
        "create a stream");
  const Owned<cudaStream_t> owned(stream.handle, runtime::cudaStreamDestroy);
  const auto all = tilings(Pass::forward, kernel.shape, card);
  launch_forward<bf16, kTile>(ForwardProduct::of(kernel),
                              *std::ranges::find(all, kTile, &Tiling::tile), stream);
  check(runtime::cudaStreamSynchronize(stream.handle), "finish its work");
}

[[maybe_unused]] const bool kListed = emulator::planted_kernels().emplace(SEAMOON_BUG, run).second;

}  // namespace
}  // namespace seamoon::kernels::cuda::SEAMOON_TARGET

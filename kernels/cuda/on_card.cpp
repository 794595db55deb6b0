// The runtime works on the driver's current context, so a card's is pushed and popped. Going back
// by cudaSetDevice would itself start a context on the former card.
#include "kernels/cuda/on_card.h"

#include <cuda.h>

#include <array>
#include <atomic>
#include <utility>

#include "kernels/cuda/nvidia_library.h"
#include "kernels/error.h"

namespace seamoon::kernels::cuda::SEAMOON_TARGET {
namespace {

struct Driver : SharedLibrary {
  Driver() : SharedLibrary(nvidia_library("cuda", 1)) {}

  SEAMOON_SYMBOL(cuCtxPopCurrent_v2);
  SEAMOON_SYMBOL(cuCtxPushCurrent_v2);
  SEAMOON_SYMBOL(cuDeviceGet);
  SEAMOON_SYMBOL(cuDevicePrimaryCtxRetain);
};

// It outlives every static model.
std::atomic<const Driver*> driver;
// Each card's primary context, which is the runtime's too. They are kept until the exit.
std::array<std::atomic<CUcontext>, 256> contexts;
// The card of this thread's innermost OnCard.
thread_local int entered = -1;

}  // namespace

void attach_card(int ordinal) {
  static const auto* const loaded = new Driver;
  driver = loaded;
  if (contexts.at(ordinal) != nullptr) return;
  CUdevice card = 0;
  CUcontext context = nullptr;
  CUresult status = loaded->cuDeviceGet(&card, ordinal);
  if (status == CUDA_SUCCESS) status = loaded->cuDevicePrimaryCtxRetain(&context, card);
  require(status == CUDA_SUCCESS,
          "cuda:{} could not be opened (driver error {}): is it full, or held by another process?",
          ordinal, static_cast<int>(status));
  contexts.at(ordinal) = context;
}

int current_card() {
  int card = 0;
  check(runtime::cudaGetDevice(&card), "tell the current card");
  return card;
}

// These fail only while the process exits. In a thread's default mode, allocating or waiting would
// fail while any other thread captures in the global mode, and would spoil that capture.
OnCard::OnCard(int ordinal) noexcept : former_(std::exchange(entered, ordinal)) {
  if (former_ == ordinal) return;
  pushed_ = driver.load()->cuCtxPushCurrent_v2(contexts[ordinal]) == CUDA_SUCCESS;
  if (pushed_) runtime::cudaThreadExchangeStreamCaptureMode(&mode_);
}

OnCard::~OnCard() {
  entered = former_;
  if (!pushed_) return;
  runtime::cudaThreadExchangeStreamCaptureMode(&mode_);
  CUcontext ours = nullptr;
  driver.load()->cuCtxPopCurrent_v2(&ours);
}

}  // namespace seamoon::kernels::cuda::SEAMOON_TARGET

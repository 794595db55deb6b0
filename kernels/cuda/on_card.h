// Most calls of the CUDA runtime start a context on the thread's current card, which is card 0
// unless the host program chose another. That takes hundreds of MB, and fails if another rank has
// the card to itself. So every call, in destructors too, is made with our own card current.
#pragma once

#include "kernels/cuda/stream.h"

namespace seamoon::kernels::cuda::SEAMOON_TARGET {

// Once for each card, before any OnCard.
void attach_card(int ordinal);
int current_card();

// Until the end of the scope, the thread works in a card's primary context, even if the host
// program has another on that card, and ignores the captures of the program's other threads.
class OnCard {
 public:
  explicit OnCard(int ordinal) noexcept;
  OnCard(const OnCard&) = delete;
  OnCard& operator=(const OnCard&) = delete;
  ~OnCard();

 private:
  int former_;
  bool pushed_ = false;
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeThreadLocal;
};

// Takes over a handle of the current card.
template <class Handle, class Destroy>
Owned<Handle> own(Handle handle, Destroy destroy) {
  return {handle, [destroy, card = current_card()](Handle used) {
            const OnCard current(card);
            destroy(used);
          }};
}

}  // namespace seamoon::kernels::cuda::SEAMOON_TARGET

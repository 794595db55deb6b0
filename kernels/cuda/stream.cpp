#include "kernels/cuda/stream.h"

#include "kernels/error.h"

namespace seamoon::kernels::cuda::SEAMOON_TARGET {

void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  runtime::cudaGetLastError();  // or the host program's next check would find our error
  fail("CUDA could not {}: {}", action, runtime::cudaGetErrorString(status));
}

OnCard::OnCard(int ordinal) {
  int current = 0;
  check(runtime::cudaGetDevice(&current), "tell the current card");
  if (current == ordinal) return;
  check(runtime::cudaSetDevice(ordinal), "select the card");
  restore_ = current;
}

OnCard::~OnCard() {
  if (restore_ >= 0) runtime::cudaSetDevice(restore_);
}

}  // namespace seamoon::kernels::cuda::SEAMOON_TARGET

// cuSOLVER's batched Jacobi SVD, which ours is checked and raced against.
#include <cusolverDn.h>

#include "kernels/cuda/library.h"
#include "kernels/cuda/nvidia_library.h"
#include "kernels/cuda/on_card.h"
#include "kernels/error.h"

namespace seamoon::kernels::cuda::SEAMOON_TARGET {
namespace {

struct Cusolver : SharedLibrary {
  Cusolver() : SharedLibrary(nvidia_library("cusolver", CUSOLVER_VER_MAJOR)) {}

  SEAMOON_SYMBOL(cusolverDnCreate);
  SEAMOON_SYMBOL(cusolverDnDestroy);
  SEAMOON_SYMBOL(cusolverDnSetStream);
  SEAMOON_SYMBOL(cusolverDnCreateGesvdjInfo);
  SEAMOON_SYMBOL(cusolverDnDestroyGesvdjInfo);
  SEAMOON_SYMBOL(cusolverDnSgesvdjBatched_bufferSize);
  SEAMOON_SYMBOL(cusolverDnSgesvdjBatched);
};

const Cusolver& api() {
  static const Cusolver table;
  return table;
}

void check(cusolverStatus_t status, const char* action) {
  require(status == CUSOLVER_STATUS_SUCCESS, "cuSOLVER could not {}: status {}", action,
          static_cast<int>(status));
}

}  // namespace

std::string load_cusolver() { return api().file(); }

LibraryCall cusolver_svd_call(const SvdBuffers& b, Backend& memory, const Stream& stream) {
  cusolverDnHandle_t new_handle = nullptr;
  check(api().cusolverDnCreate(&new_handle), "start");
  const Owned<cusolverDnHandle_t> handle = own(new_handle, api().cusolverDnDestroy);
  check(api().cusolverDnSetStream(handle.get(), stream.handle), "take the stream");
  // The defaults are machine accuracy, and singular values in descending order.
  gesvdjInfo_t new_settings = nullptr;
  check(api().cusolverDnCreateGesvdjInfo(&new_settings), "make its settings");
  const Owned<gesvdjInfo_t> settings(new_settings, api().cusolverDnDestroyGesvdjInfo);

  int floats = 0;
  check(api().cusolverDnSgesvdjBatched_bufferSize(handle.get(), CUSOLVER_EIG_MODE_VECTOR, 3, 3, b.a,
                                                  3, b.s, b.u, 3, b.v, 3, &floats, settings.get(),
                                                  b.count),
        "size its workspace");
  const Memory workspace = memory.allocate(floats * sizeof(float));
  const Memory outcomes = memory.allocate(b.count * sizeof(int));
  return {"gesvdjBatched", [=] {
            check(api().cusolverDnSgesvdjBatched(
                      handle.get(), CUSOLVER_EIG_MODE_VECTOR, 3, 3, b.a, 3, b.s, b.u, 3, b.v, 3,
                      reinterpret_cast<float*>(workspace.get()), floats,
                      reinterpret_cast<int*>(outcomes.get()), settings.get(), b.count),
                  "decompose");
          }};
}

}  // namespace seamoon::kernels::cuda::SEAMOON_TARGET

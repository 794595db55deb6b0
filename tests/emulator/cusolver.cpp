#include <cusolverDn.h>

#include <Eigen/SVD>

#include "tests/emulator/libraries.h"

namespace seamoon::kernels::cuda::emulator {
namespace {

constexpr int kWorkspaceFloats = 64;

cusolverStatus_t size_workspace(cusolverDnHandle_t, cusolverEigMode_t, int, int, const float*, int,
                                const float*, const float*, int, const float*, int, int* floats,
                                gesvdjInfo_t, int /*count*/) {
  *floats = kWorkspaceFloats;
  return CUSOLVER_STATUS_SUCCESS;
}

// Only for 3 x 3 matrices. Matrix i starts at value i * lda * n, and likewise for u and v.
cusolverStatus_t decompose(cusolverDnHandle_t handle, cusolverEigMode_t mode, int m, int n,
                           float* a, int lda, float* s, float* u, int ldu, float* v, int ldv,
                           float* workspace, int floats, int* outcomes, gesvdjInfo_t settings,
                           int count) {
  const auto holds = [&](const void* data, int each) { return on_device(data, 4 * each * count); };
  if (mode != CUSOLVER_EIG_MODE_VECTOR || m != 3 || n != 3 || std::min({lda, ldu, ldv}) < 3 ||
      !settings || floats < kWorkspaceFloats || !on_device(workspace, 4 * floats) ||
      !holds(a, 3 * lda) || !holds(u, 3 * ldu) || !holds(v, 3 * ldv) || !holds(s, 3) ||
      !holds(outcomes, 1)) {
    return CUSOLVER_STATUS_INVALID_VALUE;
  }
  const bool queued = enqueue_on(handle, [=] {
    for (int i = 0; i < count; ++i) {
      const auto matrix = [i](float* batch, int leading) {
        return Eigen::Map<Eigen::Matrix3f, 0, Eigen::OuterStride<>>(batch + 3 * leading * i,
                                                                    Eigen::OuterStride<>(leading));
      };
      const Eigen::JacobiSVD<Eigen::Matrix3f> svd(matrix(a, lda),
                                                  Eigen::ComputeFullU | Eigen::ComputeFullV);
      if (svd.info() != Eigen::Success) continue;
      matrix(u, ldu) = svd.matrixU();
      matrix(v, ldv) = svd.matrixV();
      std::ranges::copy(svd.singularValues(), s + 3 * i);
      matrix(a, lda).fill(NAN);
      outcomes[i] = 0;
    }
  });
  return queued ? CUSOLVER_STATUS_SUCCESS : CUSOLVER_STATUS_EXECUTION_FAILED;
}

}  // namespace

void add_cusolver(Libraries& libraries) {
  libraries["libcusolver.so." + std::to_string(CUSOLVER_VER_MAJOR)] = {
      SEAMOON_EXPORT(cusolverDnCreate, start),
      SEAMOON_EXPORT(cusolverDnDestroy, destroy<Handle>),
      SEAMOON_EXPORT(cusolverDnSetStream, set_stream),
      SEAMOON_EXPORT(cusolverDnCreateGesvdjInfo, create<int>),
      SEAMOON_EXPORT(cusolverDnDestroyGesvdjInfo, destroy<int>),
      SEAMOON_EXPORT(cusolverDnSgesvdjBatched_bufferSize, size_workspace),
      SEAMOON_EXPORT(cusolverDnSgesvdjBatched, decompose)};
}

}  // namespace seamoon::kernels::cuda::emulator

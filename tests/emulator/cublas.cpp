#include <cublas_v2.h>

#include <algorithm>

#include "tests/emulator/libraries.h"

namespace seamoon::kernels::cuda::emulator {
namespace {

// A batch of column-major matrices, each [rows, columns] once `operation` has been applied.
struct Matrices {
  Values values;
  bool transposed;
  int stored_rows;
  std::int64_t leading, stride;

  Matrices(const void* data, cudaDataType type, cublasOperation_t operation, int rows, int columns,
           std::int64_t column_stride, std::int64_t batch_stride, int batches)
      : values{data, type == CUDA_R_16BF ? DType::bf16 : DType::f32, 0},
        transposed(operation != CUBLAS_OP_N),
        stored_rows(transposed ? columns : rows),
        leading(column_stride),
        stride(batch_stride) {
    values.count = index(batches - 1, rows - 1, columns - 1) + 1;
  }

  [[nodiscard]] bool valid() const { return leading >= std::max(stored_rows, 1) && values.valid(); }
  [[nodiscard]] std::int64_t index(int batch, int row, int column) const {
    return batch * stride + (transposed ? row * leading + column : column * leading + row);
  }
};

cublasStatus_t batched_product(cublasHandle_t handle, cublasOperation_t a_operation,
                               cublasOperation_t b_operation, int m, int n, int k,
                               const void* alpha, const void* a_data, cudaDataType a_type, int lda,
                               long long a_stride, const void* b_data, cudaDataType b_type, int ldb,
                               long long b_stride, const void* beta, void* c_data,
                               cudaDataType c_type, int ldc, long long c_stride, int batches,
                               cublasComputeType_t compute, cublasGemmAlgo_t /*algorithm*/) {
  if (compute != CUBLAS_COMPUTE_32F || a_type != b_type ||
      (a_type != CUDA_R_32F && a_type != CUDA_R_16BF) ||
      (c_type != CUDA_R_32F && c_type != a_type)) {
    return CUBLAS_STATUS_NOT_SUPPORTED;
  }
  // cuBLAS would allow it, but may then add the parts of a sum in bf16.
  const Handle& own = *reinterpret_cast<Handle*>(handle);
  if (c_type != CUDA_R_32F && !own.sums_in_fp32) return CUBLAS_STATUS_NOT_SUPPORTED;
  // It would allow this too, but may then allocate at each replay.
  if (own.workspace.empty() && is_capturing(own.stream)) return CUBLAS_STATUS_NOT_SUPPORTED;
  const Matrices a(a_data, a_type, a_operation, m, k, lda, a_stride, batches);
  const Matrices b(b_data, b_type, b_operation, k, n, ldb, b_stride, batches);
  const Matrices c(c_data, c_type, CUBLAS_OP_N, m, n, ldc, c_stride, batches);
  // The results must not overlap: they follow one another, or interleave within each column.
  const bool apart = batches == 1 || c_stride >= c.index(0, m - 1, n - 1) + 1 ||
                     (c_stride >= m && (batches - 1) * c_stride + m <= ldc);
  if (m < 0 || n < 0 || k < 0 || !a.valid() || !b.valid() || !c.valid() || !apart) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  const float scale = *static_cast<const float*>(alpha), keep = *static_cast<const float*>(beta);
  const bool queued = enqueue_on(handle, [=, workspace = own.workspace] {
    if (!workspace.empty()) workspace.front() = workspace.back() = std::byte{kPoison};
    for (int batch = 0; batch < batches; ++batch) {
      for (int at = 0; at < m * n; ++at) {
        const int row = at % m, column = at / m;
        double sum = 0;
        for (int i = 0; i < k; ++i) {
          sum += a.values[a.index(batch, row, i)] * b.values[b.index(batch, i, column)];
        }
        c.values.blend(c.index(batch, row, column), scale * sum, keep);
      }
    }
  });
  return queued ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}

cublasStatus_t set_workspace(cublasHandle_t handle, void* workspace, size_t bytes) {
  reinterpret_cast<Handle*>(handle)->workspace = {static_cast<std::byte*>(workspace), bytes};
  const bool aligned = reinterpret_cast<std::uintptr_t>(workspace) % 256 == 0;
  return aligned && on_device(workspace, bytes) ? CUBLAS_STATUS_SUCCESS
                                                : CUBLAS_STATUS_INVALID_VALUE;
}

cublasStatus_t set_math_mode(cublasHandle_t handle, cublasMath_t mode) {
  reinterpret_cast<Handle*>(handle)->sums_in_fp32 =
      mode == CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
  return CUBLAS_STATUS_SUCCESS;
}

const char* describe(cublasStatus_t status) {
  return status == CUBLAS_STATUS_INVALID_VALUE ? "an invalid value" : "not supported";
}

}  // namespace

void add_cublas(Libraries& libraries) {
  libraries["libcublas.so." + std::to_string(CUBLAS_VER_MAJOR)] = {
      SEAMOON_EXPORT(cublasCreate_v2, start),
      SEAMOON_EXPORT(cublasGetStatusString, describe),
      SEAMOON_EXPORT(cublasSetMathMode, set_math_mode),
      SEAMOON_EXPORT(cublasSetStream_v2, set_stream),
      SEAMOON_EXPORT(cublasSetWorkspace_v2, set_workspace),
      {"cublasGemmStridedBatchedEx", reinterpret_cast<void*>(batched_product)}};
}

}  // namespace seamoon::kernels::cuda::emulator

// Dense layers, and convolutions as batched matrix products. cuBLAS is column-major, so it sees
// each of our matrices transposed.
#include <cublas_v2.h>

#include <map>
#include <mutex>

#include "kernels/cuda/library.h"
#include "kernels/cuda/nvidia_library.h"
#include "kernels/cuda/on_card.h"
#include "kernels/error.h"

namespace seamoon::kernels::cuda::SEAMOON_TARGET {
namespace {

// The header overloads this name for C++; the compiler checks that ours is one of its types.
using BatchedProduct =
    decltype(static_cast<cublasStatus_t (*)(
                 cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int, const void*,
                 const void*, cudaDataType, int, long long, const void*, cudaDataType, int,
                 long long, const void*, void*, cudaDataType, int, long long, int,
                 cublasComputeType_t, cublasGemmAlgo_t)>(::cublasGemmStridedBatchedEx));

struct Cublas : SharedLibrary {
  Cublas() : SharedLibrary(nvidia_library("cublas", CUBLAS_VER_MAJOR)) {}

  SEAMOON_SYMBOL(cublasCreate_v2);
  SEAMOON_SYMBOL(cublasGetStatusString);
  SEAMOON_SYMBOL(cublasSetMathMode);
  SEAMOON_SYMBOL(cublasSetStream_v2);
  SEAMOON_SYMBOL(cublasSetWorkspace_v2);
  BatchedProduct batched_product = find<BatchedProduct>("cublasGemmStridedBatchedEx");
};

const Cublas& api() {
  static const Cublas table;
  return table;
}

void check(cublasStatus_t status, const char* action) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  fail("cuBLAS could not {}: {}", action, api().cublasGetStatusString(status));
}

// cublasDestroy waits for the whole card, so handles are kept for the next stream instead.
Owned<cublasHandle_t> create_handle(const Stream& stream) {
  struct Idle {
    std::mutex mutex;
    std::multimap<int, cublasHandle_t> by_card;
  };
  static Idle& idle = *new Idle;  // a static model may outlive any other static
  const int card = current_card();
  cublasHandle_t handle = nullptr;
  if (const std::scoped_lock lock(idle.mutex); const auto kept = idle.by_card.extract(card))
    handle = kept.mapped();
  if (handle == nullptr) check(api().cublasCreate_v2(&handle), "start");
  Owned<cublasHandle_t> owned = own(handle, [card, queue = stream.handle](cublasHandle_t used) {
    runtime::cudaStreamSynchronize(queue);  // its work may be using the handle's workspace
    const std::scoped_lock lock(idle.mutex);
    idle.by_card.emplace(card, used);
  });
  // By default, the parts of a split sum may be rounded to the result's type before they are added.
  check(api().cublasSetMathMode(handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION),
        "set the precision");
  check(api().cublasSetStream_v2(handle, stream.handle), "take the stream");
  return owned;
}

// As much as cuBLAS recommends for Hopper and Blackwell. Without a workspace of ours, it would put
// allocations into a captured graph.
constexpr std::size_t kWorkspaceBytes = std::size_t{32} << 20U;

void set_workspace(const Owned<cublasHandle_t>& handle, std::byte* workspace) {
  check(api().cublasSetWorkspace_v2(handle.get(), workspace, kWorkspaceBytes),
        "take its workspace");
}

cudaDataType type_of(DType dtype) { return dtype == DType::bf16 ? CUDA_R_16BF : CUDA_R_32F; }

// One side of a batched product; strides are in values.
struct Operand {
  std::byte* data;
  int column_stride;
  int batch_stride;
  cublasOperation_t operation = CUBLAS_OP_N;
};

class CublasProducts : public ProductLibrary {
 public:
  explicit CublasProducts(const Stream& stream) : handle_(create_handle(stream)) {}

  [[nodiscard]] DType result_type(DType /*operands*/) const override { return DType::f32; }
  [[nodiscard]] int row_multiple(const Product& product) const override { return product.taps; }
  [[nodiscard]] std::size_t workspace_bytes(Pass, const Product&) const override {
    return kWorkspaceBytes;
  }

  void multiply(Pass pass, const Product& p, const ConvBuffers& buffers,
                std::byte* workspace) const override {
    set_workspace(handle_, workspace);
    const int window = p.taps * p.in;
    if (pass == Pass::forward) {
      // The windows of every taps-th row do not overlap, so each phase is a plain product.
      run(p, p.out, p.rows / p.taps, window, {buffers.filter, window, 0, CUBLAS_OP_T},
          {buffers.x, window, p.in}, {buffers.y, p.taps * p.out, p.out});
    } else {
      run(p, p.in, p.out, p.rows, {buffers.x, p.in, p.in}, {buffers.y, p.out, 0, CUBLAS_OP_T},
          {buffers.filter, window, p.in});
    }
  }

 private:
  // c [m, n] = a [m, k] b [k, n], once for each tap. CUBLAS_COMPUTE_32F never rounds to TF32.
  void run(const Product& p, int m, int n, int k, Operand a, Operand b, Operand c) const {
    const float one = 1, zero = 0;
    const cudaDataType type = type_of(p.dtype);
    check(
        api().batched_product(handle_.get(), a.operation, b.operation, m, n, k, &one, a.data, type,
                              a.column_stride, a.batch_stride, b.data, type, b.column_stride,
                              b.batch_stride, &zero, c.data, CUDA_R_32F, c.column_stride,
                              c.batch_stride, p.taps, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT),
        "multiply");
  }

  Owned<cublasHandle_t> handle_;
};

}  // namespace

std::string load_cublas() { return api().file(); }

RowProduct cublas_row_product(Backend& memory, const Stream& stream) {
  const Memory workspace = memory.allocate(kWorkspaceBytes);
  const Owned<cublasHandle_t> handle = create_handle(stream);
  set_workspace(handle, workspace.get());
  return [handle, workspace](int rows, const Matrix& x, const Matrix& weight, const Matrix& y,
                             bool accumulate) {
    const float one = 1, kept = accumulate ? 1 : 0;
    check(api().batched_product(handle.get(), CUBLAS_OP_T, CUBLAS_OP_N, y.width, rows, x.width,
                                &one, weight.data, type_of(weight.dtype), x.width, 0, x.data,
                                type_of(x.dtype), x.width, 0, &kept, y.data, type_of(y.dtype),
                                y.width, 0, 1, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT),
          "multiply");
  };
}

std::unique_ptr<ProductLibrary> cublas_products(const Stream& stream) {
  return std::make_unique<CublasProducts>(stream);
}

}  // namespace seamoon::kernels::cuda::SEAMOON_TARGET

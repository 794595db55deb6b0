// Convolutions by cuDNN, which sees a batch as one image, one pixel high and `rows` wide.
#include "kernels/cuda/library.h"
#include "kernels/cuda/nvidia_library.h"
#include "kernels/cuda/on_card.h"
#include "kernels/error.h"

#ifdef SEAMOON_HAS_CUDNN
#include <cudnn.h>

#include <optional>

namespace seamoon::kernels::cuda::SEAMOON_TARGET {
namespace {

struct Cudnn : SharedLibrary {
  Cudnn() : SharedLibrary(nvidia_library("cudnn", CUDNN_MAJOR)) {}

  SEAMOON_SYMBOL(cudnnCreate);
  SEAMOON_SYMBOL(cudnnDestroy);
  SEAMOON_SYMBOL(cudnnGetErrorString);
  SEAMOON_SYMBOL(cudnnSetStream);
  SEAMOON_SYMBOL(cudnnCreateTensorDescriptor);
  SEAMOON_SYMBOL(cudnnSetTensor4dDescriptor);
  SEAMOON_SYMBOL(cudnnDestroyTensorDescriptor);
  SEAMOON_SYMBOL(cudnnCreateFilterDescriptor);
  SEAMOON_SYMBOL(cudnnSetFilter4dDescriptor);
  SEAMOON_SYMBOL(cudnnDestroyFilterDescriptor);
  SEAMOON_SYMBOL(cudnnCreateConvolutionDescriptor);
  SEAMOON_SYMBOL(cudnnSetConvolution2dDescriptor);
  SEAMOON_SYMBOL(cudnnSetConvolutionMathType);
  SEAMOON_SYMBOL(cudnnDestroyConvolutionDescriptor);
  SEAMOON_SYMBOL(cudnnGetConvolutionForwardWorkspaceSize);
  SEAMOON_SYMBOL(cudnnGetConvolutionBackwardDataWorkspaceSize);
  SEAMOON_SYMBOL(cudnnGetConvolutionBackwardFilterWorkspaceSize);
  SEAMOON_SYMBOL(cudnnConvolutionForward);
  SEAMOON_SYMBOL(cudnnConvolutionBackwardData);
  SEAMOON_SYMBOL(cudnnConvolutionBackwardFilter);
};

const Cudnn& api() {
  static const Cudnn table;
  return table;
}

void check(cudnnStatus_t status, const char* action) {
  if (status == CUDNN_STATUS_SUCCESS) return;
  fail("cuDNN could not {}: {}", action, api().cudnnGetErrorString(status));
}

template <class Handle>
Owned<Handle> create(cudnnStatus_t (*make)(Handle*), cudnnStatus_t (*destroy)(Handle)) {
  Handle handle = nullptr;
  check(make(&handle), "start");
  return own(handle, destroy);
}

Owned<cudnnHandle_t> handle_on(const Stream& stream) {
  auto handle = create(api().cudnnCreate, api().cudnnDestroy);
  check(api().cudnnSetStream(handle.get(), stream.handle), "take the stream");
  return handle;
}

// One pass over one shape. x has `x_rows`, and is padded with p.left zeros on both sides.
class Convolution {
 public:
  Convolution(Owned<cudnnHandle_t> handle, Pass pass, const Product& p, int x_rows,
              cudnnTensorFormat_t layout)
      : handle_(std::move(handle)), pass_(pass) {
    const bool is_bf16 = p.dtype == DType::bf16;
    const cudnnDataType_t type = is_bf16 ? CUDNN_DATA_BFLOAT16 : CUDNN_DATA_FLOAT;
    const int y_rows = x_rows + 2 * p.left - p.taps + 1;
    check(api().cudnnSetTensor4dDescriptor(x_.get(), layout, type, 1, p.in, 1, x_rows),
          "describe the input");
    check(api().cudnnSetTensor4dDescriptor(y_.get(), layout, type, 1, p.out, 1, y_rows),
          "describe the output");
    check(api().cudnnSetFilter4dDescriptor(filter_.get(), type, layout, p.out, p.in, 1, p.taps),
          "describe the filter");
    check(api().cudnnSetConvolution2dDescriptor(settings_.get(), 0, p.left, 1, 1, 1, 1,
                                                CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT),
          "describe the convolution");
    // The default would let cuDNN round fp32 operands to TF32.
    check(api().cudnnSetConvolutionMathType(settings_.get(),
                                            is_bf16 ? CUDNN_TENSOR_OP_MATH : CUDNN_FMA_MATH),
          "set the precision");
  }

  // Nothing if the algorithm does not support the shape.
  [[nodiscard]] std::optional<std::size_t> workspace_bytes(int algorithm) const {
    std::size_t bytes = 0;
    const cudnnStatus_t status =
        pass_ == Pass::forward
            ? api().cudnnGetConvolutionForwardWorkspaceSize(
                  handle_.get(), x_.get(), filter_.get(), settings_.get(), y_.get(),
                  static_cast<cudnnConvolutionFwdAlgo_t>(algorithm), &bytes)
        : pass_ == Pass::data_gradient
            ? api().cudnnGetConvolutionBackwardDataWorkspaceSize(
                  handle_.get(), filter_.get(), y_.get(), settings_.get(), x_.get(),
                  static_cast<cudnnConvolutionBwdDataAlgo_t>(algorithm), &bytes)
            : api().cudnnGetConvolutionBackwardFilterWorkspaceSize(
                  handle_.get(), x_.get(), y_.get(), settings_.get(), filter_.get(),
                  static_cast<cudnnConvolutionBwdFilterAlgo_t>(algorithm), &bytes);
    return status == CUDNN_STATUS_SUCCESS ? std::optional(bytes) : std::nullopt;
  }

  [[nodiscard]] cudnnStatus_t run(int algorithm, const ConvBuffers& b, std::byte* workspace,
                                  std::size_t bytes) const {
    const float one = 1, zero = 0;
    if (pass_ == Pass::forward) {
      return api().cudnnConvolutionForward(handle_.get(), &one, x_.get(), b.x, filter_.get(),
                                           b.filter, settings_.get(),
                                           static_cast<cudnnConvolutionFwdAlgo_t>(algorithm),
                                           workspace, bytes, &zero, y_.get(), b.y);
    }
    if (pass_ == Pass::data_gradient) {
      return api().cudnnConvolutionBackwardData(
          handle_.get(), &one, filter_.get(), b.filter, y_.get(), b.y, settings_.get(),
          static_cast<cudnnConvolutionBwdDataAlgo_t>(algorithm), workspace, bytes, &zero, x_.get(),
          b.x);
    }
    return api().cudnnConvolutionBackwardFilter(
        handle_.get(), &one, x_.get(), b.x, y_.get(), b.y, settings_.get(),
        static_cast<cudnnConvolutionBwdFilterAlgo_t>(algorithm), workspace, bytes, &zero,
        filter_.get(), b.filter);
  }

 private:
  Owned<cudnnHandle_t> handle_;
  Pass pass_;
  Owned<cudnnTensorDescriptor_t> x_ =
      create(api().cudnnCreateTensorDescriptor, api().cudnnDestroyTensorDescriptor);
  Owned<cudnnTensorDescriptor_t> y_ =
      create(api().cudnnCreateTensorDescriptor, api().cudnnDestroyTensorDescriptor);
  Owned<cudnnFilterDescriptor_t> filter_ =
      create(api().cudnnCreateFilterDescriptor, api().cudnnDestroyFilterDescriptor);
  Owned<cudnnConvolutionDescriptor_t> settings_ =
      create(api().cudnnCreateConvolutionDescriptor, api().cudnnDestroyConvolutionDescriptor);
};

class CudnnProducts : public ProductLibrary {
 public:
  explicit CudnnProducts(const Stream& stream) : handle_(handle_on(stream)) {}

  [[nodiscard]] DType result_type(DType operands) const override { return operands; }
  [[nodiscard]] int row_multiple(const Product& /*product*/) const override { return 1; }
  [[nodiscard]] std::size_t workspace_bytes(Pass pass, const Product& product) const override {
    return choose(pass, product).bytes;
  }

  void multiply(Pass pass, const Product& product, const ConvBuffers& buffers,
                std::byte* workspace) const override {
    const auto [convolution, algorithm, bytes] = choose(pass, product);
    check(convolution.run(algorithm, buffers, workspace, bytes), "run a convolution");
  }

 private:
  struct Choice {
    Convolution convolution;
    int algorithm;
    std::size_t bytes;
  };

  // The first deterministic algorithm that supports the shape. A race would change a run's bits.
  [[nodiscard]] Choice choose(Pass pass, Product product) const {
    product.left = 0;
    const Convolution convolution(handle_, pass, product, product.rows + product.taps - 1,
                                  CUDNN_TENSOR_NHWC);
    const auto algorithms = pass == Pass::forward
                                ? std::vector<int>{CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM,
                                                   CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM}
                                : std::vector<int>{CUDNN_CONVOLUTION_BWD_FILTER_ALGO_1};
    for (const int algorithm : algorithms) {
      if (const auto bytes = convolution.workspace_bytes(algorithm)) {
        return {convolution, algorithm, *bytes};
      }
    }
    fail("cuDNN has no deterministic algorithm for {} rows, {} to {} channels and {} taps in {}",
         product.rows, product.in, product.out, product.taps, name_of(product.dtype));
  }

  Owned<cudnnHandle_t> handle_;
};

}  // namespace

std::string load_cudnn() { return api().file(); }

std::unique_ptr<ProductLibrary> cudnn_products(const Stream& stream) {
  return std::make_unique<CudnnProducts>(stream);
}

std::vector<LibraryCall> cudnn_calls(Pass pass, const Product& product, const ConvBuffers& buffers,
                                     Backend& memory, const Stream& stream) {
  constexpr int kAlgorithms[] = {CUDNN_CONVOLUTION_FWD_ALGO_COUNT,
                                 CUDNN_CONVOLUTION_BWD_DATA_ALGO_COUNT,
                                 CUDNN_CONVOLUTION_BWD_FILTER_ALGO_COUNT};
  const auto handle = handle_on(stream);
  std::vector<LibraryCall> calls;
  for (const auto layout : {CUDNN_TENSOR_NHWC, CUDNN_TENSOR_NCHW}) {
    const Convolution convolution(handle, pass, product, product.rows, layout);
    for (int algorithm = 0; algorithm < kAlgorithms[static_cast<int>(pass)]; ++algorithm) {
      const auto bytes = convolution.workspace_bytes(algorithm);
      if (!bytes || *bytes > memory.free_bytes() / 2) continue;
      const auto run = [=, size = *bytes, workspace = memory.allocate(*bytes)] {
        return convolution.run(algorithm, buffers, workspace.get(), size);
      };
      if (run() != CUDNN_STATUS_SUCCESS) continue;  // some refuse a shape only now
      calls.push_back({fmt::format("{}, algorithm {}",
                                   layout == CUDNN_TENSOR_NHWC ? "NHWC" : "NCHW", algorithm),
                       [run] { check(run(), "run a convolution"); }});
    }
  }
  return calls;
}

}  // namespace seamoon::kernels::cuda::SEAMOON_TARGET

#else

namespace seamoon::kernels::cuda::SEAMOON_TARGET {
namespace {

[[noreturn]] void refuse() { fail("this build was made without cuDNN's headers"); }

}  // namespace

std::string load_cudnn() { refuse(); }
std::unique_ptr<ProductLibrary> cudnn_products(const Stream&) { refuse(); }
std::vector<LibraryCall> cudnn_calls(Pass, const Product&, const ConvBuffers&, Backend&,
                                     const Stream&) {
  refuse();
}

}  // namespace seamoon::kernels::cuda::SEAMOON_TARGET

#endif

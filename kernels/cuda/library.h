// NVIDIA's libraries, which are loaded when first used.
#pragma once

#include <string>
#include <vector>

#include "kernels/cuda/backend.h"
#include "kernels/cuda/stream.h"

namespace seamoon::kernels::cuda::SEAMOON_TARGET {

// A library may allocate when it first runs a kernel, which would otherwise spoil a capture.
class RelaxedCapture {
 public:
  RelaxedCapture() { runtime::cudaThreadExchangeStreamCaptureMode(&mode_); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;
  ~RelaxedCapture() { runtime::cudaThreadExchangeStreamCaptureMode(&mode_); }

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

// A library's way to multiply. x is staged with its zero margins, so `left` plays no part: x has
// taps - 1 rows more than y.
class ProductLibrary {
 public:
  virtual ~ProductLibrary() = default;

  [[nodiscard]] virtual DType result_type(DType operands) const = 0;
  // The forward pass needs a multiple of this many rows.
  [[nodiscard]] virtual int row_multiple(const Product& product) const = 0;
  // `pass` is forward or weight_gradient.
  [[nodiscard]] virtual std::size_t workspace_bytes(Pass pass, const Product& product) const = 0;
  virtual void multiply(Pass pass, const Product& product, const ConvBuffers& buffers,
                        std::byte* workspace) const = 0;
};

// y = x weight^T, or y += x weight^T, summed in fp32. x is [rows, in] and weight [out, in].
using RowProduct = std::function<void(int rows, const Matrix& x, const Matrix& weight,
                                      const Matrix& y, bool accumulate)>;

// Each loads its library, and returns the file's name.
std::string load_cublas();
std::string load_cudnn();
std::string load_cusolver();
std::string load_nccl();

// Handles belong to the card that is current, and queue their work on the stream.
std::unique_ptr<ProductLibrary> cublas_products(const Stream& stream);
RowProduct cublas_row_product(Backend& memory, const Stream& stream);
std::unique_ptr<ProductLibrary> cudnn_products(const Stream& stream);
std::vector<LibraryCall> cudnn_calls(Pass pass, const Product& product, const ConvBuffers& buffers,
                                     Backend& memory, const Stream& stream);
LibraryCall cusolver_svd_call(const SvdBuffers& buffers, Backend& memory, const Stream& stream);

struct Membership {
  std::string group;  // from new_nccl_group(), on one rank
  int rank, count;
};

std::string new_nccl_group();
std::unique_ptr<Communicator> join_nccl_group(const Membership& member, Owned<cudaStream_t> stream,
                                              int ordinal);

}  // namespace seamoon::kernels::cuda::SEAMOON_TARGET

// Only for single images one pixel high, with unit strides and dilations.
#include <cudnn.h>

#include <algorithm>
#include <array>
#include <vector>

#include "tests/emulator/libraries.h"

namespace seamoon::kernels::cuda::emulator {
namespace {

// Algorithm 1 is deterministic in all three passes, and is the only one here.
constexpr int kAlgorithm = 1;
constexpr std::size_t kWorkspaceBytes = 1000;

// A tensor, or a filter with its output channels as `images`.
struct Image {
  cudnnTensorFormat_t layout;
  cudnnDataType_t type;
  int images, channels, width;

  [[nodiscard]] int index(int image, int channel, int pixel) const {
    return image * channels * width +
           (layout == CUDNN_TENSOR_NHWC ? pixel * channels + channel : channel * width + pixel);
  }
  [[nodiscard]] Values over(const void* data) const {
    return {data, type == CUDNN_DATA_FLOAT ? DType::f32 : DType::bf16, images * channels * width};
  }
};

struct Geometry {
  int padding;
  cudnnMathType_t math;
};

cudnnStatus_t describe(void* image, cudnnTensorFormat_t layout, cudnnDataType_t type, int images,
                       int channels, int height, int width) {
  if (images <= 0 || channels <= 0 || height != 1 || width <= 0) return CUDNN_STATUS_BAD_PARAM;
  *static_cast<Image*>(image) = {layout, type, images, channels, width};
  return CUDNN_STATUS_SUCCESS;
}

struct Convolution {
  Image x, w, y;
  Geometry settings;

  Convolution(void* input, void* filter, void* convolution, void* output)
      : x(*static_cast<Image*>(input)),
        w(*static_cast<Image*>(filter)),
        y(*static_cast<Image*>(output)),
        settings(*static_cast<Geometry*>(convolution)) {}

  cudnnStatus_t size_workspace(int algorithm, size_t* bytes) const {
    if (x.images != 1 || y.images != 1 || x.channels != w.channels || y.channels != w.images ||
        y.width != x.width + 2 * settings.padding - w.width + 1 || x.type != w.type ||
        x.type != y.type) {
      return CUDNN_STATUS_BAD_PARAM;
    }
    // cuDNN would accept other maths for fp32, and round to TF32.
    if (x.type == CUDNN_DATA_FLOAT && settings.math != CUDNN_FMA_MATH)
      return CUDNN_STATUS_BAD_PARAM;
    *bytes = kWorkspaceBytes;
    return algorithm == kAlgorithm ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_NOT_SUPPORTED;
  }

  // Each pass sums, into one of x, w and y, the products of the other two.
  cudnnStatus_t run(cudnnHandle_t handle, int target, const std::array<const void*, 3>& data,
                    int algorithm, void* workspace, size_t bytes, const void* alpha,
                    const void* beta) const {
    size_t needed = 0;
    if (const auto status = size_workspace(algorithm, &needed)) return status;
    const std::array values{x.over(data[0]), w.over(data[1]), y.over(data[2])};
    if (bytes < needed || !on_device(workspace, bytes) ||
        !std::ranges::all_of(values, &Values::valid)) {
      return CUDNN_STATUS_BAD_PARAM;
    }
    const float scale = *static_cast<const float*>(alpha), keep = *static_cast<const float*>(beta);
    const int first = (target + 1) % 3, second = (target + 2) % 3;
    const bool queued = enqueue_on(handle, [=, *this] {
      std::vector<double> sums(values[target].count);
      for (int at = 0; at < y.width * y.channels * w.width; ++at) {
        const int tap = at % w.width, out = at / w.width % y.channels;
        const int pixel = at / w.width / y.channels, source = pixel + tap - settings.padding;
        for (int in = 0; in < x.channels && source >= 0 && source < x.width; ++in) {
          const int index[] = {x.index(0, in, source), w.index(out, in, tap),
                               y.index(0, out, pixel)};
          sums[index[target]] += values[first][index[first]] * values[second][index[second]];
        }
      }
      for (int i = 0; i < std::ssize(sums); ++i) values[target].blend(i, scale * sums[i], keep);
    });
    return queued ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_EXECUTION_FAILED;
  }
};

const auto set_tensor = [](auto tensor, auto layout, auto type, int n, int c, int h, int w) {
  return describe(tensor, layout, type, n, c, h, w);
};
const auto set_filter = [](auto filter, auto type, auto layout, int k, int c, int h, int w) {
  return describe(filter, layout, type, k, c, h, w);
};
const auto set_convolution = [](auto settings, int pad_h, int pad_w, int stride_h, int stride_w,
                                int dilation_h, int dilation_w, auto mode, auto compute) {
  *reinterpret_cast<Geometry*>(settings) = {pad_w, CUDNN_DEFAULT_MATH};
  const bool plain = pad_h == 0 && pad_w >= 0 && stride_h == 1 && stride_w == 1 &&
                     dilation_h == 1 && dilation_w == 1 && mode == CUDNN_CROSS_CORRELATION &&
                     compute == CUDNN_DATA_FLOAT;
  return plain ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_NOT_SUPPORTED;
};
const auto set_math = [](auto settings, auto math) {
  reinterpret_cast<Geometry*>(settings)->math = math;
  return CUDNN_STATUS_SUCCESS;
};
const auto error_string = [](cudnnStatus_t status) {
  return status == CUDNN_STATUS_BAD_PARAM ? "CUDNN_STATUS_BAD_PARAM" : "CUDNN_STATUS_NOT_SUPPORTED";
};

const auto forward_workspace = [](auto, auto x, auto w, auto settings, auto y, auto algorithm,
                                  size_t* bytes) {
  return Convolution(x, w, settings, y).size_workspace(algorithm, bytes);
};
const auto data_workspace = [](auto, auto w, auto dy, auto settings, auto dx, auto algorithm,
                               size_t* bytes) {
  return Convolution(dx, w, settings, dy).size_workspace(algorithm, bytes);
};
const auto filter_workspace = [](auto, auto x, auto dy, auto settings, auto dw, auto algorithm,
                                 size_t* bytes) {
  return Convolution(x, dw, settings, dy).size_workspace(algorithm, bytes);
};

const auto forward = [](auto handle, auto alpha, auto x, auto x_data, auto w, auto w_data,
                        auto settings, auto algorithm, auto workspace, size_t bytes, auto beta,
                        auto y, auto y_data) {
  return Convolution(x, w, settings, y)
      .run(handle, 2, {x_data, w_data, y_data}, algorithm, workspace, bytes, alpha, beta);
};
const auto backward_data = [](auto handle, auto alpha, auto w, auto w_data, auto dy, auto dy_data,
                              auto settings, auto algorithm, auto workspace, size_t bytes,
                              auto beta, auto dx, auto dx_data) {
  return Convolution(dx, w, settings, dy)
      .run(handle, 0, {dx_data, w_data, dy_data}, algorithm, workspace, bytes, alpha, beta);
};
const auto backward_filter = [](auto handle, auto alpha, auto x, auto x_data, auto dy, auto dy_data,
                                auto settings, auto algorithm, auto workspace, size_t bytes,
                                auto beta, auto dw, auto dw_data) {
  return Convolution(x, dw, settings, dy)
      .run(handle, 1, {x_data, dw_data, dy_data}, algorithm, workspace, bytes, alpha, beta);
};

}  // namespace

void add_cudnn(Libraries& libraries) {
  libraries["libcudnn.so." + std::to_string(CUDNN_MAJOR)] = {
      SEAMOON_EXPORT(cudnnCreate, start),
      SEAMOON_EXPORT(cudnnDestroy, destroy<Handle>),
      SEAMOON_EXPORT(cudnnGetErrorString, error_string),
      SEAMOON_EXPORT(cudnnSetStream, set_stream),
      SEAMOON_EXPORT(cudnnCreateTensorDescriptor, create<Image>),
      SEAMOON_EXPORT(cudnnSetTensor4dDescriptor, set_tensor),
      SEAMOON_EXPORT(cudnnDestroyTensorDescriptor, destroy<Image>),
      SEAMOON_EXPORT(cudnnCreateFilterDescriptor, create<Image>),
      SEAMOON_EXPORT(cudnnSetFilter4dDescriptor, set_filter),
      SEAMOON_EXPORT(cudnnDestroyFilterDescriptor, destroy<Image>),
      SEAMOON_EXPORT(cudnnCreateConvolutionDescriptor, create<Geometry>),
      SEAMOON_EXPORT(cudnnSetConvolution2dDescriptor, set_convolution),
      SEAMOON_EXPORT(cudnnSetConvolutionMathType, set_math),
      SEAMOON_EXPORT(cudnnDestroyConvolutionDescriptor, destroy<Geometry>),
      SEAMOON_EXPORT(cudnnGetConvolutionForwardWorkspaceSize, forward_workspace),
      SEAMOON_EXPORT(cudnnGetConvolutionBackwardDataWorkspaceSize, data_workspace),
      SEAMOON_EXPORT(cudnnGetConvolutionBackwardFilterWorkspaceSize, filter_workspace),
      SEAMOON_EXPORT(cudnnConvolutionForward, forward),
      SEAMOON_EXPORT(cudnnConvolutionBackwardData, backward_data),
      SEAMOON_EXPORT(cudnnConvolutionBackwardFilter, backward_filter)};
}

}  // namespace seamoon::kernels::cuda::emulator

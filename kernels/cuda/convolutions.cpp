#include "kernels/cuda/convolutions.h"

#include <algorithm>

#include "kernels/error.h"

namespace seamoon::kernels::cuda::SEAMOON_TARGET {
namespace {

constexpr int kBiasShares = 128;

// A library's scratch memory: x with its margins first, then these, by their offsets.
struct Staging {
  Product product;  // with the rows that the library wants
  int x_rows;
  DType result_type;
  std::size_t result, biases, workspace, end;

  Staging(const ProductLibrary& library, Pass pass, const Product& wanted)
      : product(wanted), result_type(library.result_type(wanted.dtype)) {
    const bool is_forward = pass == Pass::forward;
    if (is_forward) product.rows = round_up(product.rows, library.row_multiple(product));
    x_rows = product.rows + product.taps - 1;
    const auto aligned = [](std::size_t bytes) { return round_up(bytes, 256); };
    const auto values =
        is_forward ? std::int64_t{product.rows} * product.out : product.filter_size();
    result = aligned(size_of(product.dtype) * x_rows * product.in);
    biases = result + aligned(size_of(result_type) * values);
    workspace = biases + (is_forward ? 0 : aligned(sizeof(float) * kBiasShares * product.out));
    end = workspace + aligned(library.workspace_bytes(pass, product));
  }

  void stage(const RowSource& x, std::byte* scratch, const Stream& stream) const {
    stage_rows(x, product.left, {scratch, product.dtype, product.in}, x_rows, stream);
  }
};

void require_operand(const Matrix& matrix, DType dtype, int width) {
  require(matrix.dtype == dtype && matrix.width == width,
          "a convolution on the GPU needs rows of {} {} values, not of {} {} values", width,
          name_of(dtype), matrix.width, name_of(matrix.dtype));
}

}  // namespace

// Handles are made now, since making one during a capture is not allowed.
Convolutions::Convolutions(const Options& options, Card card, const Stream& stream)
    : preferred_(options.convolution),
      tuning_(options.tuning),
      card_(std::move(card)),
      stream_(stream) {
  require(tuning_.card.empty() || tuning_.card == card_.name,
          "the tuning table {} was made for an {}, and this card is an {}", tuning_.name,
          tuning_.card, card_.name);
  const auto is_used = [&](const std::string& name) {
    return preferred_ == name ||
           std::ranges::count(tuning_.entries, name, &Tuning::Entry::candidate) > 0;
  };
  if (is_used("cublas")) libraries_["cublas"] = cublas_products(stream);
  if (is_used("cudnn")) libraries_["cudnn"] = cudnn_products(stream);
  require(preferred_ == "own" || libraries_.contains(preferred_),
          "the convolution must be own, cudnn or cublas, not '{}'", preferred_);
}

std::string Convolutions::choice(Pass pass, const ConvShape& shape) const {
  if (shape.rows > 0) {  // the libraries refuse an empty batch
    if (const auto tuned = tuning_.find(pass, shape)) return *tuned;
    if (preferred_ != "own") return preferred_;
  }
  return std::string(tilings(pass, shape, card_).at(0).name);
}

const ProductLibrary* Convolutions::library(const std::string& candidate) const {
  const auto found = libraries_.find(candidate);
  return found == libraries_.end() ? nullptr : found->second.get();
}

Tiling Convolutions::tiling(const std::string& candidate, Pass pass, const ConvShape& shape) const {
  for (const Tiling& tiling : tilings(pass, shape, card_)) {
    if (tiling.name == candidate) return tiling;
  }
  fail("the tuning table {} names '{}', which cannot run {} to {} channels with {} taps here",
       tuning_.name, candidate, shape.in, shape.out, shape.taps);
}

std::size_t Convolutions::scratch_bytes(Pass pass, const ConvShape& shape) const {
  const Product product = Product::of(pass, shape);
  const std::string candidate = choice(pass, shape);
  const bool is_forward = pass != Pass::weight_gradient;
  if (const ProductLibrary* chosen = library(candidate)) {
    return Staging(*chosen, is_forward ? Pass::forward : pass, product).end;
  }
  return is_forward ? 0 : PartialGradients::bytes(product, tiling(candidate, pass, shape).splits);
}

ConvPlan Convolutions::plan(const ConvShape& shape) const {
  const int filters = shape.data_gradient ? 2 : 1;
  return {
      .filter_layout = filters,
      .filter_bytes =
          filters * Product::of(Pass::forward, shape).filter_size() * size_of(shape.dtype),
      .forward_bytes = scratch_bytes(Pass::forward, shape),
      .data_gradient_bytes = shape.data_gradient ? scratch_bytes(Pass::data_gradient, shape) : 0,
      .weight_gradient_bytes = scratch_bytes(Pass::weight_gradient, shape)};
}

void Convolutions::forward(Pass pass, const ConvShape& shape, const ForwardProduct& work,
                           std::byte* scratch) const {
  require_operand(work.x.matrix, shape.dtype, work.product.in);
  const std::string candidate = choice(pass, shape);
  const ProductLibrary* chosen = library(candidate);
  if (!chosen) return multiply_forward(work, tiling(candidate, pass, shape), stream_);

  const RelaxedCapture relaxed;
  const Staging staging(*chosen, Pass::forward, work.product);
  const Matrix sums{scratch + staging.result, staging.result_type, work.product.out};
  staging.stage(work.x, scratch, stream_);
  chosen->multiply(Pass::forward, staging.product, {scratch, work.filter, sums.data},
                   scratch + staging.workspace);
  finish_rows(sums, shape.rows, work.epilogue, stream_);
}

void Convolutions::run(const ConvForward& kernel) const {
  forward(Pass::forward, kernel.shape, ForwardProduct::of(kernel), kernel.scratch);
}

void Convolutions::run(const ConvDataGradient& kernel) const {
  forward(Pass::data_gradient, kernel.shape, ForwardProduct::of(kernel), kernel.scratch);
}

void Convolutions::run(const ConvWeightGradient& kernel) const {
  constexpr Pass kPass = Pass::weight_gradient;
  const Product product = Product::of(kPass, kernel.shape);
  require_operand(kernel.x.matrix, product.dtype, product.in);
  require_operand(kernel.dy, product.dtype, product.out);
  const std::string candidate = choice(kPass, kernel.shape);
  const ProductLibrary* chosen = library(candidate);
  if (!chosen) {
    const Tiling tiles = tiling(candidate, kPass, kernel.shape);
    return reduce(multiply_weight_gradient(kernel, tiles, stream_), kernel, stream_);
  }

  const RelaxedCapture relaxed;
  const Staging staging(*chosen, kPass, product);
  const PartialGradients partial{{kernel.scratch + staging.result, staging.result_type, product.in},
                                 1,
                                 reinterpret_cast<float*>(kernel.scratch + staging.biases),
                                 kBiasShares};
  staging.stage(RowSource::of(kernel.x, kernel.rows), kernel.scratch, stream_);
  chosen->multiply(kPass, product, {kernel.scratch, partial.weights.data, kernel.dy.data},
                   kernel.scratch + staging.workspace);
  sum_bias_shares(kernel.dy, product.rows, partial, stream_);
  reduce(partial, kernel, stream_);
}

}  // namespace seamoon::kernels::cuda::SEAMOON_TARGET

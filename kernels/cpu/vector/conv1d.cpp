// Chooses a method for each pass of a convolution, and runs it.

#include "kernels/cpu/vector/conv1d.h"

#include <vector>

#include "kernels/cpu/vector/pass.h"

HWY_BEFORE_NAMESPACE();
namespace seamoon::kernels::cpu::SEAMOON_ISA {
namespace {

std::unique_ptr<Method> method_for(const PassShape& shape) {
  if (shape.density <= kSparseDensity) return sampled_method(shape);
  if (auto method = overlap_save_method(shape)) return method;
  return dense_method(shape);
}

std::unique_ptr<Method> forward_method(const ConvShape& s, const Context& context) {
  return method_for(
      {s.rows, s.in, s.out, s.taps, s.left(), s.output_density, uses_pairs(s.dtype, context)});
}

std::unique_ptr<Method> backward_method(const ConvShape& s, const Context& context) {
  return method_for({s.rows, s.out, s.in, s.taps, s.taps - 1 - s.left(), s.input_density,
                     uses_pairs(s.dtype, context)});
}

struct PackedFilter {
  PackedFilter(const ConvShape& shape, const Context& context, const std::byte* memory) {
    Carver carver(const_cast<std::byte*>(memory));
    forward = carver.take<float>(forward_method(shape, context)->filter_bytes() / sizeof(float));
    if (shape.data_gradient) {
      backward =
          carver.take<float>(backward_method(shape, context)->filter_bytes() / sizeof(float));
      mirrored = carver.take<float>(std::int64_t{shape.in} * shape.taps * shape.out);
    }
    bytes = carver.bytes();
  }

  float *forward, *backward = nullptr;
  float* mirrored = nullptr;  // [in, taps, out], on the way to `backward`
  std::size_t bytes;
};

void mirror(float* to, const float* weight, const ConvShape& shape, int threads) {
  constexpr int kGroup = 16;
  const std::int64_t taps = shape.taps;
  parallel_for(threads, taps, [&](std::int64_t tap, int /*thread*/) {
    for (int first = 0; first < shape.out; first += kGroup) {
      const int count = std::min(kGroup, shape.out - first);
      for (int i = 0; i < shape.in; ++i) {
        float* target = to + (i * taps + taps - 1 - tap) * shape.out + first;
        for (int o = 0; o < count; ++o)
          target[o] = weight[((first + o) * taps + tap) * shape.in + i];
      }
    }
  });
}

}  // namespace

ConvPlan plan(const ConvShape& shape, const Context& context) {
  const auto forward = forward_method(shape, context);
  return {.filter_layout = forward->layout(),
          .filter_bytes = PackedFilter(shape, context, nullptr).bytes,
          .forward_bytes = context.threads * forward->scratch_bytes_per_thread(),
          .data_gradient_bytes =
              context.threads * backward_method(shape, context)->scratch_bytes_per_thread(),
          .weight_gradient_bytes = weight_gradient_bytes(shape, context),
          .converts_table = shape.dtype == DType::f32};
}

void run(const PackFilter& kernel, const Context& context) {
  const PackedFilter filter(kernel.shape, context, kernel.filter);
  forward_method(kernel.shape, context)->pack(filter.forward, kernel.weight, context.threads);
  if (!kernel.shape.data_gradient) return;
  mirror(filter.mirrored, kernel.weight, kernel.shape, context.threads);
  backward_method(kernel.shape, context)->pack(filter.backward, filter.mirrored, context.threads);
}

void run(const ConvForward& kernel, const Context& context) {
  std::vector<float> bias(kernel.y.width);
  std::copy_n(kernel.bias, kernel.shape.out, bias.begin());
  forward_method(kernel.shape, context)
      ->run({kernel.x, kernel.rows}, PackedFilter(kernel.shape, context, kernel.filter).forward,
            {kernel.rows, kernel.activation, bias.data(), {}, kernel.y}, kernel.scratch,
            context.threads);
}

void run(const ConvDataGradient& kernel, const Context& context) {
  backward_method(kernel.shape, context)
      ->run({{kernel.dy}, kernel.rows}, PackedFilter(kernel.shape, context, kernel.filter).backward,
            {kernel.rows, kernel.activation, nullptr, kernel.x, kernel.dx}, kernel.scratch,
            context.threads);
}

}  // namespace seamoon::kernels::cpu::SEAMOON_ISA
HWY_AFTER_NAMESPACE();

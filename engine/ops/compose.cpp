#include "engine/ops/compose.h"

#include "engine/autograd.h"
#include "kernels/kernel.h"

namespace seamoon {
namespace {

kernels::Affine affine(const Tensor& weight, const Tensor& bias) {
  return {weight.data<float>(), bias.data<float>()};
}

}  // namespace

Filter compose(const Filter& inner, const Filter& outer) {
  const int hidden = inner.weight.extent(0), outputs = outer.weight.extent(0);
  const int taps = inner.weight.extent(1), inputs = inner.weight.extent(2);
  if (outer.weight.shape() != Shape{outputs, 1, hidden}) {
    fail("compose: {} cannot follow {}", to_string(outer.weight.shape()),
         to_string(inner.weight.shape()));
  }
  const Device& device = inner.weight.device();
  const kernels::ComposeSizes size{taps * inputs, hidden, outputs};
  Filter result{Tensor::empty({outputs, taps, inputs}, DType::f32, device),
                Tensor::empty({outputs}, DType::f32, device)};
  device.run(kernels::Compose{size, affine(inner.weight, inner.bias),
                              affine(outer.weight, outer.bias),
                              affine(result.weight, result.bias)});

  record(
      {&result.weight, &result.bias}, {inner.weight, inner.bias, outer.weight, outer.bias},
      [=](const Gradients& d) {
        const auto& of = d.of_inputs;
        require(std::ranges::all_of(of, &Tensor::defined), "compose: both filters must be trained");
        inner.weight.device().run(kernels::ComposeGradient{
            size, affine(inner.weight, inner.bias), affine(outer.weight, outer.bias),
            affine(d.of_outputs[0], d.of_outputs[1]), affine(of[0], of[1]), affine(of[2], of[3])});
      });
  return result;
}

}  // namespace seamoon

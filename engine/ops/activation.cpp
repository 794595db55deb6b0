#include "engine/ops/activation.h"

#include <algorithm>
#include <cmath>

#include "engine/autograd.h"
#include "kernels/kernel.h"

namespace seamoon {

kernels::Activation Activation::for_kernels() const {
  require(slope >= 0, "the slope must be at least 0, not {}", slope);
  require(dropout >= 0 && dropout < 1, "dropout must be at least 0 and below 1, not {}", dropout);
  kernels::Activation activation{.slope = slope, .key = key};
  activation.drop_below =
      static_cast<std::uint32_t>(std::min(std::lround(dropout * 0x1p16), 0xFFFFL));
  activation.kept_scale = 1 / activation.kept_share();
  return activation;
}

Tensor activate(const Tensor& x, const Rows& rows, const Activation& activation) {
  rows.check("activate", x);
  const kernels::Activation rule = activation.for_kernels();
  Tensor y = rows.empty(x.extent(1), x.dtype());
  rows.device().run(kernels::Activate{rows.view(), rule, matrix_of(x), matrix_of(y)});
  record_activation(y, x, rule);
  return y;
}

void record_activation(Tensor& y, const Tensor& input, const kernels::Activation& activation) {
  record({&y}, {input}, [out = y.detach(), activation](const Gradients& d) {
    out.device().run(kernels::ActivateGradient{out.extent(0), activation, matrix_of(out),
                                               matrix_of(d.of_outputs[0]),
                                               matrix_of(d.of_inputs[0])});
  });
  if (y.gradient_slot) {
    y.gradient_slot->activation = activation;
    y.gradient_slot->before_activation = input.gradient_slot;
  }
}

}  // namespace seamoon

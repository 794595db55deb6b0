#include "engine/ops/svd3.h"

#include "kernels/kernel.h"

namespace seamoon {

Svd3Result svd3(const Tensor& matrices) {
  if (matrices.rank() != 3 || matrices.extent(1) != 3 || matrices.extent(2) != 3) {
    fail("svd3: the input is {}, not [count, 3, 3]", to_string(matrices.shape()));
  }
  const int count = matrices.extent(0);
  Svd3Result result{empty_like(matrices), Tensor::empty({count, 3}, DType::f32, matrices.device()),
                    empty_like(matrices)};
  matrices.device().run(kernels::Svd3{count, matrices.data<float>(), result.u.data<float>(),
                                      result.values.data<float>(), result.v.data<float>()});
  return result;
}

}  // namespace seamoon

#include "engine/ops/fields.h"

#include "engine/autograd.h"
#include "kernels/kernel.h"

namespace seamoon {
namespace {

kernels::FieldLayout layout_of(std::string_view op, const Tensor& x, const Rows& rows,
                               Fields fields) {
  rows.check(op, x);
  require(fields.count >= 1 && fields.count <= kMaxFields,
          "{}: there must be 1 to {} fields, not {}", op, kMaxFields, fields.count);
  require(x.extent(1) == kernels::kFieldChannels, "{}: fields have {} channels, not {}", op,
          kernels::kFieldChannels, x.extent(1));
  return {rows.view(), fields.count, fields.margin};
}

}  // namespace

Tensor orthogonalise(const Tensor& x, const Rows& rows, Fields fields) {
  const kernels::FieldLayout layout = layout_of("orthogonalise", x, rows, fields);
  Tensor y = rows.empty(x.extent(1), x.dtype());
  rows.device().run(kernels::Orthogonalise{layout, matrix_of(x), {}, matrix_of(y)});
  record({&y}, {x}, [layout, rows, x = x.detach()](const Gradients& d) {
    rows.device().run(kernels::Orthogonalise{layout, matrix_of(x), matrix_of(d.of_outputs[0]),
                                             matrix_of(d.of_inputs[0])});
  });
  return y;
}

Tensor normalise(const Tensor& x, const Rows& rows, Fields fields) {
  const kernels::FieldLayout layout = layout_of("normalise", x, rows, fields);
  Tensor y =
      Tensor::empty({std::int64_t{rows.count()} * fields.count * 3}, DType::f32, rows.device());
  rows.device().run(kernels::NormaliseFields{layout, matrix_of(x), y.data<float>()});
  return y;
}

void normalise(const Tensor& x, const Rows& rows, Fields fields, const Tensor& dense) {
  const kernels::FieldLayout layout = layout_of("normalise", x, rows, fields);
  require(dense.device().shares_memory_with(rows.device()),
          "normalise: the result is on another device");
  rows.device().run(kernels::NormaliseFields{layout, matrix_of(x), dense.data<float>(),
                                             rows.gap() + 2 * fields.margin});
}

Loss field_loss(const Tensor& prediction, const Rows& rows, Fields fields,
                const FieldTargets& targets, const LossSettings& settings) {
  const kernels::FieldLayout layout = layout_of("field_loss", prediction, rows, fields);
  const Tensor& table = targets.truth.values;
  targets.truth.check("field_loss", rows);
  require(table.dtype() == DType::f32 && table.extent(1) == kernels::kFieldChannels,
          "field_loss: the truth must be rows of {} fp32 values", kernels::kFieldChannels);
  require(targets.sites.bytes() == table.extent(0) * sizeof(kernels::Site),
          "field_loss: there must be one site for each row of the truth");
  const bool noisy = targets.truth.noise > 0;
  const Tensor truth = noisy ? gather(targets.truth, rows) : table;

  Loss loss{Tensor::empty({rows.slots(), 3}, DType::f32, rows.device()),
            needs_gradient(prediction) ? empty_like(prediction) : Tensor()};
  rows.device().run(kernels::FieldLoss{.layout = layout,
                                       .settings = settings,
                                       .prediction = matrix_of(prediction),
                                       .truth = matrix_of(truth),
                                       .truth_is_table = !noisy,
                                       .sites = structs_of<kernels::Site>(targets.sites),
                                       .terms = structs_of<kernels::LossTerms>(loss.terms),
                                       .gradient = matrix_of(loss.gradient)});
  return loss;
}

}  // namespace seamoon

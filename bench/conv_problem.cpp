#include "bench/conv_problem.h"

#include "bench/workload.h"
#include "kernels/kernel.h"
#include "tests/reference/conv1d.h"
#include "tests/reference/values.h"

namespace seamoon::bench {
namespace {

// Exactly `rows` rows, gaps included. A table has the same rows.
Batch batch_with(int rows, int gap) {
  const std::vector<int> lengths = typical_lengths(256);
  Batch batch(gap);
  for (int first = 0, id = 0; first < rows; first = batch.rows() + gap, ++id) {
    const int length = lengths[id % lengths.size()], left = rows - first;
    batch.add(left <= length + gap ? left : length, first, id);
  }
  return batch;
}

}  // namespace

Settings forcing(const Settings& settings, Pass pass, const kernels::ConvShape& shape,
                 std::string_view candidate) {
  Settings forced = settings;
  forced.device = Device(
      gpu_of(settings.device)->retuned(kernels::cuda::Tuning::forcing(pass, shape, candidate)));
  return forced;
}

std::vector<Pass> Layer::passes() const {
  if (is_first) return {Pass::forward, Pass::weight_gradient};
  return {Pass::forward, Pass::data_gradient, Pass::weight_gradient};
}

std::vector<Layer> paper_layers(double dropout) {
  return {
      {1024, 256, 1, 0, dropout, true}, {256, 128, 15, dropout, dropout}, {128, 9, 31, dropout, 0}};
}

ConvProblem::ConvProblem(const Layer& layer, Pass pass, int rows, DType dtype)
    : layer_(layer),
      pass_(pass),
      batch_(batch_with(rows, std::max(layer.taps / 2, 15))),
      before_{0.01F, layer.dropout_before, 1},
      after_{0.01F, layer.dropout, 2} {
  shape_ = {rows,
            layer.in,
            layer.out,
            layer.taps,
            dtype,
            before_.for_kernels().kept_share(),
            after_.for_kernels().kept_share(),
            pass == Pass::data_gradient};
  Random random(3);
  const Rows on_host(batch_, Device::host());
  filter_ = {reference::random_values({layer.out, layer.taps, layer.in}, random, dtype),
             reference::random_values({layer.out}, random)};
  x_ = reference::random_packed(batch_, layer.in, random, dtype);
  if (!layer.is_first) x_ = activate(x_, on_host, before_);
  dy_ = dropout(reference::random_packed(batch_, layer.out, random, dtype), on_host, layer.dropout,
                after_.key);
  work_out_answer();
}

// The plain loops would take minutes over it all, so they take the last protein or, for the weight
// gradient, the last output channel.
void ConvProblem::work_out_answer() {
  if (pass_ == Pass::weight_gradient) {
    const Tensor column = Tensor::empty({batch_.rows(), 1}, DType::f32);
    for (int row = 0; row < batch_.rows(); ++row)
      column.data<float>()[row] = matrix_of(dy_).load(row, layer_.out - 1);
    answer_ =
        reference::conv1d_gradients(x_, batch_, {sample_of(filter_.weight), {}}, column).weight;
    return;
  }
  Batch last(0);
  last.add(batch_.sequences.back().length, 0, batch_.sequences.back().id);
  const Tensor x = sample_of(x_);
  if (pass_ == Pass::forward) {
    const Tensor sums = reference::conv1d(x, last, filter_);
    answer_ = reference::through_activation(sums, sums, last, after_);
  } else {
    const Tensor dx = reference::conv1d_gradients(x, last, filter_, sample_of(dy_)).x;
    answer_ = reference::through_activation(dx, x, last, before_);
  }
}

Tensor ConvProblem::sample_of(const Tensor& result) const {
  if (pass_ == Pass::weight_gradient) return result.slice(layer_.out - 1, 1);
  return result.slice(batch_.sequences.back().first_row, batch_.sequences.back().length);
}

Result ConvProblem::measure(const Settings& settings) const {
  const Device& device = settings.device;
  const Rows rows(batch_, device);
  const kernels::ConvPlan plan = device.backend().plan(shape_);
  const kernels::Memory packed = device.allocate(plan.filter_bytes);
  const kernels::Memory scratch = device.allocate(
      std::max({plan.forward_bytes, plan.data_gradient_bytes, plan.weight_gradient_bytes}));
  const Tensor x = x_.to(device), dy = dy_.to(device);
  const Tensor weight = filter_.weight.to(device), bias = filter_.bias.to(device);
  device.run(kernels::PackFilter{shape_, weight.data<float>(), packed.get()});

  const kernels::ConvInput input{matrix_of(x), layer_.is_first};
  const Tensor out = empty_like(pass_ == Pass::forward         ? dy
                                : pass_ == Pass::data_gradient ? x
                                                               : weight);
  const Tensor bias_gradient = empty_like(bias);
  const auto run = [&] {
    if (pass_ == Pass::forward) {
      device.run(kernels::ConvForward{shape_, rows.view(), input, packed.get(), bias.data<float>(),
                                      after_.for_kernels(), matrix_of(out), scratch.get()});
    } else if (pass_ == Pass::data_gradient) {
      device.run(kernels::ConvDataGradient{shape_, rows.view(), matrix_of(dy), packed.get(),
                                           matrix_of(x), before_.for_kernels(), matrix_of(out),
                                           scratch.get()});
    } else {
      device.run(kernels::ConvWeightGradient{shape_, rows.view(), input, matrix_of(dy),
                                             out.data<float>(), bias_gradient.data<float>(),
                                             scratch.get()});
    }
  };

  const bool sparse = layer_.dropout + layer_.dropout_before > 0;
  const std::string name =
      fmt::format("{} {}>{} x{}, {} rows{}", kernels::cuda::name_of(pass_), layer_.in, layer_.out,
                  layer_.taps, shape_.rows, sparse ? ", dropout" : "");
  device.zero(out.raw(), out.bytes());
  run();
  // Libraries may round the weight gradient, or the sums before the epilogue, to bf16 as well.
  require_right(name, reference::worst_element(sample_of(out), answer_).error,
                shape_.dtype == DType::bf16 ? 0x1p-7 : 1e-4);
  return {
      .name = name,
      .time = time_kernels(settings, run),
      .flops = 2.0 * shape_.rows * static_cast<double>(weight.size()),
      .bytes = static_cast<double>(x.bytes() + dy.bytes() + weight.size() * size_of(shape_.dtype))};
}

}  // namespace seamoon::bench

#include "engine/ops/conv1d.h"

#include <map>
#include <mutex>

#include "engine/autograd.h"
#include "kernels/kernel.h"

namespace seamoon {

using kernels::ConvPlan;
using kernels::ConvShape;

struct FilterCache {
  std::mutex mutex;
  std::map<int, Tensor> by_layout;
};

namespace {

Tensor bytes(std::size_t count, const Device& device) {
  return Tensor::empty({static_cast<std::int64_t>(count)}, DType::u8, device);
}

Tensor pack(const Filter& filter, const ConvShape& shape, const ConvPlan& plan,
            const Device& device) {
  if (!filter.cache || shape.data_gradient) {
    Tensor packed = bytes(plan.filter_bytes, device);
    device.run(kernels::PackFilter{shape, filter.weight.data<float>(), packed.raw()});
    return packed;
  }
  const std::scoped_lock lock(filter.cache->mutex);
  Tensor& packed =
      filter.cache->by_layout[2 * plan.filter_layout + (shape.dtype == DType::bf16 ? 1 : 0)];
  if (!packed.defined()) {
    // Straight to the back end: this outlives the step, and must happen in a rehearsal too.
    kernels::Backend& backend = device.backend();
    const kernels::Memory memory = backend.allocate(plan.filter_bytes);
    backend.run(kernels::PackFilter{shape, filter.weight.data<float>(), memory.get()});
    backend.synchronize();
    packed = Tensor({static_cast<std::int64_t>(plan.filter_bytes)}, DType::u8, memory, device);
  }
  return packed;
}

ConvShape shape_of(const Tensor& x, DType dtype, const Rows& rows, const Filter& filter,
                   const Activation& activation) {
  const Tensor& weight = filter.weight;
  if (weight.rank() != 3 || weight.size() == 0 || filter.bias.shape() != Shape{weight.extent(0)} ||
      x.extent(1) != kernels::padded(weight.extent(2))) {
    fail("conv1d: weights {} and bias {} do not fit an input of {}", to_string(weight.shape()),
         to_string(filter.bias.shape()), to_string(x.shape()));
  }
  require(weight.device().shares_memory_with(rows.device()),
          "conv1d: the weights are on another device");
  require(rows.gap() >= weight.extent(1) / 2, "conv1d: {} taps reach across a gap of {} rows",
          weight.extent(1), rows.gap());
  return {.rows = rows.count(),
          .in = weight.extent(2),
          .out = weight.extent(0),
          .taps = weight.extent(1),
          .dtype = dtype,
          .input_density = x.gradient_slot ? x.gradient_slot->activation.kept_share() : 1,
          .output_density = activation.for_kernels().kept_share(),
          .data_gradient = needs_gradient(x)};
}

Tensor convolve(const Tensor& x, bool is_table, const ConvShape& shape, const Rows& rows,
                const Filter& filter, const kernels::Activation& activation) {
  const Device& device = rows.device();
  const ConvPlan plan = device.backend().plan(shape);
  const Tensor packed = pack(filter, shape, plan, device);
  Tensor y = rows.empty(shape.out, shape.dtype);
  device.run(kernels::ConvForward{shape,
                                  rows.view(),
                                  {matrix_of(x), is_table},
                                  packed.raw(),
                                  filter.bias.data<float>(),
                                  activation,
                                  matrix_of(y),
                                  bytes(plan.forward_bytes, device).raw()});

  // If x came out of an activation, the data gradient goes through it in the same kernel.
  Tensor source = x;
  const bool gated = x.gradient_slot && x.gradient_slot->before_activation;
  const kernels::Activation gate = gated ? x.gradient_slot->activation : kernels::Activation{};
  if (gated) source.gradient_slot = x.gradient_slot->before_activation;

  Tensor sums = y;  // stands for the values before the activation, which are never stored
  record({&sums}, {source, filter.weight, filter.bias}, [=, x = x.detach()](const Gradients& d) {
    const Device& stream = rows.device();
    const kernels::Matrix dy = matrix_of(d.of_outputs[0]);
    const Tensor &dx = d.of_inputs[0], &dw = d.of_inputs[1], &db = d.of_inputs[2];
    require(dw.defined() == db.defined(), "conv1d: weights and bias must be trained together");
    if (dw.defined()) {
      stream.run(kernels::ConvWeightGradient{shape,
                                             rows.view(),
                                             {matrix_of(x), is_table},
                                             dy,
                                             dw.data<float>(),
                                             db.data<float>(),
                                             bytes(plan.weight_gradient_bytes, stream).raw()});
    }
    if (dx.defined()) {
      stream.run(kernels::ConvDataGradient{
          shape, rows.view(), dy, packed.raw(), gated ? matrix_of(x) : kernels::Matrix{}, gate,
          matrix_of(dx), bytes(plan.data_gradient_bytes, stream).raw()});
    }
  });
  if (activation.is_identity()) return sums;
  record_activation(y, sums, activation);
  return y;
}

}  // namespace

Filter Filter::frozen() const {
  return {weight.detach(), bias.detach(), std::make_shared<FilterCache>()};
}

Tensor conv1d(const Tensor& x, const Rows& rows, const Filter& filter,
              const Activation& activation) {
  rows.check("conv1d", x);
  return convolve(x, false, shape_of(x, x.dtype(), rows, filter, activation), rows, filter,
                  activation.for_kernels());
}

Tensor conv1d(const Table& x, const Rows& rows, const Filter& filter,
              const Activation& activation) {
  x.check("conv1d", rows);
  const Tensor values = x.values.detach();
  const ConvShape shape = shape_of(values, x.dtype, rows, filter, activation);
  const bool readable =
      values.dtype() == x.dtype || rows.device().backend().plan(shape).converts_table;
  if (x.noise > 0 || !readable) return conv1d(gather(x, rows), rows, filter, activation);
  return convolve(values, true, shape, rows, filter, activation.for_kernels());
}

}  // namespace seamoon

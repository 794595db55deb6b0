#include "engine/autograd.h"

#include <algorithm>
#include <utility>

#include "kernels/kernel.h"

namespace seamoon {
namespace {

thread_local Tape* current_tape = nullptr;

// Enough of a tensor to make its gradient, without keeping its values alive.
struct Edge {
  explicit Edge(const Tensor& tensor)
      : slot(tensor.gradient_slot), shape(tensor.shape()), dtype(tensor.dtype()) {}

  std::shared_ptr<GradientSlot> slot;
  Shape shape;
  DType dtype;
};

// The first contribution to a gradient is written in place, and later ones to a temporary.
Tensor destination(const Edge& input, const Device& device) {
  if (!input.slot) return {};
  GradientSlot& slot = *input.slot;
  if (std::exchange(slot.written, true)) return Tensor::empty(input.shape, input.dtype, device);
  if (!slot.value.defined()) slot.value = Tensor::empty(input.shape, input.dtype, device);
  return slot.value;
}

void accumulate(const Tensor& total, const Tensor& part) {
  part.device().run(kernels::Accumulate{
      total.size(), {total.raw(), total.dtype(), 1}, {part.raw(), part.dtype(), 1}});
}

}  // namespace

struct Tape::Op {
  Device device;
  std::vector<Edge> outputs, inputs;
  std::function<void(const Gradients&)> backward;

  void propagate() const {
    if (std::ranges::none_of(outputs, [](const Edge& edge) { return edge.slot->written; })) return;
    Gradients gradients;
    for (const Edge& output : outputs) {
      gradients.of_outputs.push_back(output.slot->written
                                         ? std::exchange(output.slot->value, {})
                                         : Tensor::zeros(output.shape, output.dtype, device));
    }
    for (const Edge& input : inputs) gradients.of_inputs.push_back(destination(input, device));
    backward(gradients);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const Tensor& part = gradients.of_inputs[i];
      if (part.defined() && part.raw() != inputs[i].slot->value.raw()) {
        accumulate(inputs[i].slot->value, part);
      }
    }
  }
};

Tensor trainable(Tensor tensor) {
  tensor.gradient_slot = std::make_shared<GradientSlot>();
  return tensor;
}

Tensor gradient_of(const Tensor& tensor) {
  require(tensor.gradient_slot && tensor.gradient_slot->written, "this tensor has no gradient");
  return tensor.gradient_slot->value;
}

bool needs_gradient(const Tensor& input) { return current_tape != nullptr && input.gradient_slot; }

void record(const std::vector<Tensor*>& outputs, const std::vector<Tensor>& inputs,
            std::function<void(const Gradients&)> backward) {
  if (std::ranges::none_of(inputs, needs_gradient)) return;
  Tape::Op op{outputs.front()->device(), {}, {inputs.begin(), inputs.end()}, std::move(backward)};
  for (Tensor* output : outputs) op.outputs.emplace_back(*output = trainable(*output));
  current_tape->ops_.push_back(std::move(op));
}

Tape::Tape() : outer_(std::exchange(current_tape, this)) {}

Tape::~Tape() { current_tape = outer_; }

void Tape::backward(const Tensor& y, const Tensor& dy) {
  require(y.gradient_slot != nullptr,
          "backward: nothing trainable was used to compute this tensor");
  if (y.shape() != dy.shape() || y.dtype() != dy.dtype()) {
    fail("backward: a gradient of {} {} for a tensor of {} {}", name_of(dy.dtype()),
         to_string(dy.shape()), name_of(y.dtype()), to_string(y.shape()));
  }
  GradientSlot& slot = *y.gradient_slot;
  if (!slot.value.defined()) {
    slot.value = dy.detach();
  } else if (slot.written) {  // y is itself trainable, here and below
    accumulate(slot.value, dy);
  } else {
    slot.value.copy_from(dy);
  }
  slot.written = true;
  // Each op lets go of its tensors as soon as it is done, so the arena can reuse them.
  for (; !ops_.empty(); ops_.pop_back()) ops_.back().propagate();
}

}  // namespace seamoon

// Reverse-mode differentiation. While a Tape is alive, the ops of its thread record how to
// propagate gradients; without one, they record nothing.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "engine/tensor.h"
#include "kernels/math/activation.h"

namespace seamoon {

struct GradientSlot {
  Tensor value;  // an optimiser sets this ahead of time, to a part of its own buffer
  bool written = false;

  // Set if the tensor came out of an activation. Whoever uses the tensor may then apply the
  // activation's derivative in its own kernel, and send the result straight to `before_activation`.
  kernels::Activation activation{};
  std::shared_ptr<GradientSlot> before_activation{};
};

// Makes gradients flow to `tensor`, and returns it.
Tensor trainable(Tensor tensor);
// What Tape::backward left for a trainable tensor.
Tensor gradient_of(const Tensor& tensor);

// What an op's backward function reads and writes.
struct Gradients {
  std::vector<Tensor> of_outputs;
  // To be overwritten whole. Undefined for inputs that need no gradient.
  std::vector<Tensor> of_inputs;
};

// Whether an op that uses `input` has to provide its gradient.
bool needs_gradient(const Tensor& input);

// Records an op, if any of its inputs needs a gradient.
void record(const std::vector<Tensor*>& outputs, const std::vector<Tensor>& inputs,
            std::function<void(const Gradients&)> backward);

class Tape {
 public:
  Tape();
  Tape(const Tape&) = delete;
  Tape& operator=(const Tape&) = delete;
  ~Tape();

  // Adds the gradients of sum(y * dy) to the trainable tensors, and empties the tape. For packed
  // rows, dy must be zero in the gaps.
  void backward(const Tensor& y, const Tensor& dy);

 private:
  friend void record(const std::vector<Tensor*>&, const std::vector<Tensor>&,
                     std::function<void(const Gradients&)>);
  struct Op;

  std::vector<Op> ops_;
  Tape* outer_;
};

}  // namespace seamoon

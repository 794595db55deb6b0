#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/tensor.h"

namespace seamoon {

// Something with weights. Tensors are handles, so a module that registers its parts sees their
// values change.
class Module {
 public:
  // What an optimiser updates.
  [[nodiscard]] const std::vector<Tensor>& parameters() const { return parameters_; }
  // All that is saved, as it lies on the device.
  [[nodiscard]] const TensorMap& state() const { return state_; }

  // A copy on the host, in PyTorch's layouts.
  [[nodiscard]] TensorMap state_dict() const { return state_dict_of(state_); }
  // The same, from an earlier copy of state().
  [[nodiscard]] static TensorMap state_dict_of(const TensorMap& state);
  // Changes nothing unless all keys and shapes fit, and all values are finite.
  void load_state_dict(const TensorMap& state_dict) const;

 protected:
  // Tensors of rank 3 are filters: [out, taps, in] here, and [out, in, taps] in a state dict.
  void add_state(const std::string& name, const Tensor& tensor) { state_[name] = tensor.detach(); }
  void add_state(const std::string& name, const Module& part);
  void add_parameters(const Module& part);
  Tensor add_parameter(const std::string& name, const Tensor& tensor);
  void add_module(const std::string& name, const Module& part);

 private:
  std::vector<Tensor> parameters_;
  TensorMap state_;
};

}  // namespace seamoon

#include "engine/module.h"

#include "engine/autograd.h"

namespace seamoon {
namespace {

Shape swap_filter_axes(Shape shape) {
  if (shape.size() == 3) std::swap(shape[1], shape[2]);
  return shape;
}

// Of an fp32 host tensor. Always a copy.
Tensor swap_filter_axes(const Tensor& from) {
  Tensor to = Tensor::empty(swap_filter_axes(from.shape()), DType::f32);
  if (from.rank() != 3 || from.extent(1) == 1 || from.extent(2) == 1) {
    to.copy_from(from);
    return to;
  }
  const int rows = from.extent(1), columns = from.extent(2);
  const float* source = from.data<float>();
  auto* target = to.data<float>();
  for (int out = 0; out < from.extent(0); ++out, source += rows * columns) {
    for (int column = 0; column < columns; ++column) {
      for (int row = 0; row < rows; ++row) *target++ = source[row * columns + column];
    }
  }
  return to;
}

}  // namespace

TensorMap Module::state_dict_of(const TensorMap& state) {
  TensorMap state_dict;
  for (const auto& [name, tensor] : state) state_dict[name] = swap_filter_axes(tensor.to_host());
  return state_dict;
}

void Module::load_state_dict(const TensorMap& state_dict) const {
  for (const auto& [name, tensor] : state_) {
    const auto given = state_dict.find(name);
    require(given != state_dict.end(), "{} is missing", name);
    const Shape needed = swap_filter_axes(tensor.shape());
    require(given->second.shape() == needed, "{} is {}, where {} is needed", name,
            to_string(given->second.shape()), to_string(needed));
    require(!find_non_finite(given->second.to_host()), "{} holds NaN or infinity", name);
  }
  for (const auto& [name, tensor] : state_dict) {
    require(state_.contains(name), "{} has no place in this model", name);
  }
  for (const auto& [name, tensor] : state_) {
    const Tensor values = swap_filter_axes(state_dict.at(name).to_host().to(DType::f32));
    tensor.copy_from(values);
    tensor.device().synchronize();
  }
}

Tensor Module::add_parameter(const std::string& name, const Tensor& tensor) {
  add_state(name, tensor);
  return parameters_.emplace_back(trainable(tensor));
}

void Module::add_parameters(const Module& part) {
  parameters_.insert(parameters_.end(), part.parameters_.begin(), part.parameters_.end());
}

void Module::add_module(const std::string& name, const Module& part) {
  add_parameters(part);
  add_state(name, part);
}

void Module::add_state(const std::string& name, const Module& part) {
  for (const auto& [key, tensor] : part.state_) add_state(fmt::format("{}.{}", name, key), tensor);
}

}  // namespace seamoon

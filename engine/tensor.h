#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/device.h"
#include "kernels/dtype.h"
#include "kernels/error.h"

namespace seamoon {

using Shape = std::vector<std::int64_t>;

std::string to_string(const Shape& shape);  // "[3, 128]"

struct GradientSlot;  // engine/autograd.h

// A handle to a dense row-major array on a device. Copies share the values.
class Tensor {
 public:
  Tensor() = default;
  // Over memory that is already there, such as part of a mapped file.
  Tensor(Shape shape, DType dtype, kernels::Memory memory, const Device& device = Device::host());

  static Tensor empty(Shape shape, DType dtype, const Device& device = Device::host());
  static Tensor zeros(Shape shape, DType dtype, const Device& device = Device::host());
  // A host tensor holding a copy of `values`.
  template <class T>
  static Tensor from(const std::vector<T>& values, Shape shape) {
    Tensor tensor = empty({std::ssize(values)}, dtype_of<T>());
    std::ranges::copy(values, tensor.data<T>());
    return tensor.reshape(std::move(shape));
  }

  [[nodiscard]] bool defined() const { return device_.has_value(); }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] int rank() const { return static_cast<int>(shape_.size()); }
  [[nodiscard]] int extent(int axis) const { return static_cast<int>(shape_.at(axis)); }
  [[nodiscard]] std::int64_t size() const;
  [[nodiscard]] std::size_t bytes() const { return size() * size_of(dtype_); }
  [[nodiscard]] DType dtype() const { return dtype_; }
  [[nodiscard]] const Device& device() const;

  // Device addresses; null for an undefined tensor.
  [[nodiscard]] std::byte* raw() const { return memory_.get(); }
  template <class T>
  [[nodiscard]] T* data() const {
    require(!defined() || dtype_ == dtype_of<T>(), "a tensor of {} was used as {}", name_of(dtype_),
            name_of(dtype_of<T>()));
    return reinterpret_cast<T*>(raw());
  }
  template <class T>
  [[nodiscard]] std::span<T> values() const {
    require(!device().is_gpu(), "a tensor on the GPU was read on the host");
    return {data<T>(), static_cast<std::size_t>(size())};
  }

  // Views. They share the values, and are not differentiated.
  [[nodiscard]] Tensor reshape(Shape shape) const;
  [[nodiscard]] Tensor slice(std::int64_t first, std::int64_t count) const;  // along axis 0
  [[nodiscard]] Tensor detach() const { return reshape(shape_); }

  // Each returns a view where nothing has to change, and else a finished copy.
  [[nodiscard]] Tensor to(const Device& device) const;
  [[nodiscard]] Tensor to(DType dtype) const;  // host tensors only
  [[nodiscard]] Tensor to_host() const { return to(Device::host()); }
  [[nodiscard]] Tensor clone() const;

  // Queues a copy of as many values, on the GPU's stream if there is one. Between host tensors it
  // also converts the type. Host memory must stay as it is until the stream has got there.
  void copy_from(const Tensor& source) const;

  // Null unless gradients flow to this tensor.
  std::shared_ptr<GradientSlot> gradient_slot;

 private:
  Shape shape_;
  DType dtype_ = DType::f32;
  kernels::Memory memory_;
  std::optional<Device> device_;
};

using TensorMap = std::map<std::string, Tensor>;

inline Tensor empty_like(const Tensor& x) {
  return Tensor::empty(x.shape(), x.dtype(), x.device());
}

// The index of a host tensor's first NaN or infinity.
std::optional<std::int64_t> find_non_finite(const Tensor& tensor);

}  // namespace seamoon

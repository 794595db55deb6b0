#include "engine/collective.h"

#include <utility>

#include "kernels/cuda/backend.h"

namespace seamoon {

Collective::Collective(Ranks ranks, Device device)
    : ranks_(std::move(ranks)), device_(std::move(device)) {
  if (!ranks_.any(device_.is_gpu())) return;
  require(!ranks_.any(!device_.is_gpu()),
          "some ranks have a GPU and others do not: give each one, or use the CPU on all");
  kernels::cuda::Gpu* gpu = nullptr;
  std::string group;
  Tensor trial;
  // A rank that could not join would leave the others waiting.
  ranks_.together([&] {
    gpu = &dynamic_cast<kernels::cuda::Gpu&>(device_.backend());
    group = gpu->prepare_group(ranks_.is_first());
    trial = Tensor::zeros({1}, DType::f32, device_);
  });
  group = ranks_.broadcast(group);
  ranks_.barrier();
  or_abandon([&] {
    nccl_ = gpu->join_group(group, ranks_.rank(), ranks_.count());
    // NCCL connects on first use. A network that does not work shows here, outside any capture.
    sum(trial);
    device_.synchronize();
  });
}

void Collective::sum(const Tensor& values) const {
  require(values.dtype() == DType::f32 || values.dtype() == DType::f64,
          "the ranks sum fp32 or fp64, not {}", name_of(values.dtype()));
  require(values.device().shares_memory_with(device_), "the tensor to sum is on another device");
  if (device_.is_rehearsing()) return;
  if (nccl_) return nccl_->sum(values.raw(), values.size(), values.dtype());
  if (values.dtype() == DType::f32) return ranks_.sum(values.values<float>());
  ranks_.sum(values.values<double>());
}

void Collective::or_abandon(const std::function<void()>& work) const {
  try {
    work();
  } catch (...) {
    if (device_.is_gpu()) ranks_.abandon();
    if (nccl_) nccl_->abandon();
    throw;
  }
}

}  // namespace seamoon

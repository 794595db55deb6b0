#pragma once

#include <functional>
#include <memory>

#include "engine/ranks.h"
#include "engine/tensor.h"

namespace seamoon {

namespace kernels::cuda {
class Communicator;
}  // namespace kernels::cuda

// Sums tensors over the ranks as part of a device's stream: by NCCL on GPUs, where a captured step
// may hold it, and by the ranks themselves on CPUs. It must outlive the graphs that hold it.
class Collective {
 public:
  // It is collective. The devices must all be GPUs, a different one each, or all be CPUs.
  Collective(Ranks ranks, Device device);

  // In place, of fp32 or fp64. The ranks must all capture it together, or none of them.
  void sum(const Tensor& values) const;
  // Runs work that other ranks' GPUs wait for. If it throws on a GPU, they can neither be told nor
  // waited for, so this rank abandons them: see Ranks::abandon().
  void or_abandon(const std::function<void()>& work) const;

  [[nodiscard]] const Ranks& ranks() const { return ranks_; }

 private:
  Ranks ranks_;
  Device device_;
  std::shared_ptr<kernels::cuda::Communicator> nccl_;
};

}  // namespace seamoon

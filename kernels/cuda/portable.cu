#include "kernels/cuda/launch.h"
#include "kernels/cuda/portable.h"
#include "kernels/kernel.h"

namespace seamoon::kernels::cuda::SEAMOON_TARGET {

void launch_portable(const Kernel& kernel, const Stream& stream) {
  const auto launch_one = [&]<class One>(const One& one) {
    if constexpr (ItemKernel<One> || TeamKernel<One>) launch(one, stream);
  };
  std::visit(launch_one, static_cast<const Kernel::variant&>(kernel));
}

}  // namespace seamoon::kernels::cuda::SEAMOON_TARGET

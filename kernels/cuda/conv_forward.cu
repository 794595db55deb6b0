#include "kernels/cuda/conv_forward.h"

namespace seamoon::kernels::cuda::SEAMOON_TARGET {

void multiply_forward(const ForwardProduct& work, const Tiling& tiling, const Stream& stream) {
  with_type_and_tile<kForwardTiles.size()>(
      work.product.dtype, tiling.tile, [&](auto type, auto tile) {
        launch_forward<decltype(type), decltype(tile)::value>(work, tiling, stream);
      });
}

}  // namespace seamoon::kernels::cuda::SEAMOON_TARGET

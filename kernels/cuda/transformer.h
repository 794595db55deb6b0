#pragma once

#include "kernels/attention.h"
#include "kernels/cuda/library.h"
#include "kernels/linear.h"

namespace seamoon::kernels::cuda::SEAMOON_TARGET {

void launch_attention(const Attention& kernel, const Stream& stream);
void launch_attention(const AttentionGradient& kernel, const Stream& stream);

// Runs one stream's dense layers on cuBLAS, which it loads for the first of them.
class LinearLayers {
 public:
  LinearLayers(Backend& memory, const Stream& stream) : memory_(memory), stream_(stream) {}

  void run(const Linear& kernel);

 private:
  Backend& memory_;
  Stream stream_;
  RowProduct multiply_;
};

}  // namespace seamoon::kernels::cuda::SEAMOON_TARGET

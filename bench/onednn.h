#pragma once

#include <vector>

#include "bench/measure.h"

namespace seamoon::bench {

// oneDNN's ways to do a pass, each in the layouts that it prefers and without any epilogue: its
// convolution, and one product per tap. Empty in a build without oneDNN.
std::vector<kernels::cuda::LibraryCall> onednn_calls(kernels::cuda::Pass pass,
                                                     const kernels::ConvShape& shape, int threads);

}  // namespace seamoon::bench

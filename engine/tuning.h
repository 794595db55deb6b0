// The table of convolution choices that `seamoon-bench --tune` writes, as JSON.
#pragma once

#include "engine/io/file.h"
#include "kernels/cuda/tiles.h"

namespace seamoon {

// The table's name becomes the file's, with a digest of its content.
kernels::cuda::Tuning read_tuning(const Path& path);
void write_tuning(const Path& path, const kernels::cuda::Tuning& tuning);

}  // namespace seamoon

// NumPy's `.npy` format: a Python dict that describes one array, then its values.
#pragma once

#include "engine/io/file.h"
#include "engine/tensor.h"

namespace seamoon {

// A view of the mapped file, if that is row-major.
Tensor read_npy(const Path& path);

}  // namespace seamoon

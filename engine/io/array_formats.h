// Files of arrays that are read but are no TensorFile, known by their extensions.
#pragma once

#include "engine/io/file.h"
#include "engine/io/text.h"

namespace seamoon {

inline bool is_hdf5(const Path& file) {
  const std::string extension = lower_case(file.extension().string());
  return extension == ".h5" || extension == ".hdf5" || extension == ".hdf";
}

inline bool is_npy(const Path& file) { return lower_case(file.extension().string()) == ".npy"; }

}  // namespace seamoon

// Floating-point datasets of HDF5 files. The HDF5 library is optional, and not for several threads.
// Its printing of errors is turned off.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/io/file.h"
#include "engine/tensor.h"

namespace seamoon {

class Hdf5File {
 public:
  explicit Hdf5File(const Path& path);

  // Of datasets, groups and links, at any depth: "group/dataset". Links are named, but not entered.
  [[nodiscard]] std::vector<std::string> names() const;
  // fp16 stays as it is, and other floating-point types become fp32.
  [[nodiscard]] Tensor read(const std::string& name) const;

 private:
  std::shared_ptr<const std::int64_t> file_;
};

}  // namespace seamoon

#pragma once

#include <span>
#include <string>

#include "seamoon/data/sample.h"

namespace seamoon {

// fp32 [2, width]: the mean of the embeddings' first rows, and of their last. These stand in where
// a stored embedding has the residues only. They barely vary, so at most 256 samples are read.
Tensor mean_special_rows(const SampleFolder& folder, std::span<const std::string> names);

}  // namespace seamoon

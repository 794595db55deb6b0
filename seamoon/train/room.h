// How a device's free memory is divided between the steps and the samples.
#pragma once

#include <cstddef>
#include <span>

#include "engine/device.h"
#include "engine/ranks.h"
#include "kernels/dtype.h"
#include "seamoon/config.h"

namespace seamoon {

// What this rank may take for both: the free memory less a margin, divided between the ranks that
// use the same card, or the same node's CPU. It is collective.
std::size_t spare_bytes(const Device& device, const Ranks& ranks);

struct StepSizes {
  std::span<const int> rows;  // of each protein, the longest first
  DType stored, precision;    // of the embeddings in their table, and of the operands
  int ranks = 1;              // that share each batch
};

// What the networks, optimisers and largest steps of `runs` hold, if they train one after another
// on one stream.
std::size_t bytes_for_steps(std::span<const Config> runs, const StepSizes& sizes,
                            const Device& device);

}  // namespace seamoon

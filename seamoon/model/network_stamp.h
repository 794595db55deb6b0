#pragma once

#include "kernels/dtype.h"
#include "seamoon/config.h"
#include "seamoon/data/fingerprint.h"

namespace seamoon {

// A text that differs whenever the network's results would.
inline std::string network_stamp(const Path& weights, const ModelConfig& model, DType precision) {
  return fmt::format("{} {} {}", fingerprint(map_file(weights).bytes()), to_json({.model = model}),
                     name_of(precision));
}

}  // namespace seamoon

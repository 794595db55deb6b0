// The names in a training run's folder.
#pragma once

namespace seamoon {

inline constexpr const char* kBestWeightsFile = "best.safetensors";
inline constexpr const char* kHistoryFile = "history.csv";

}  // namespace seamoon

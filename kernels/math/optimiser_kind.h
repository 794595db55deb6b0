#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace seamoon {

// Each has PyTorch's default settings.
enum class OptimiserKind : std::uint8_t { adam, adamw, sgd, adagrad, adadelta, rmsprop };

inline constexpr std::array<std::string_view, 6> kOptimiserNames{"Adam",    "AdamW",    "SGD",
                                                                 "Adagrad", "Adadelta", "RMSprop"};

}  // namespace seamoon

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "kernels/backend.h"
#include "kernels/dtype.h"

namespace seamoon::kernels::cpu {

// `baseline` is SSSE3 on x86 and NEON on Arm.
enum class InstructionSet : std::uint8_t { baseline, avx2, avx512, avx512_bf16 };

std::string_view name_of(InstructionSet set);
// Those of this processor, the best last.
std::vector<InstructionSet> instruction_sets();

struct Options {
  int threads = 0;  // 0: all that the process may use
  // By default the best there is, or the one that $SEAMOON_ISA names.
  std::optional<InstructionSet> instruction_set{};
};

std::unique_ptr<Backend> open(const Options& options);

// Does nothing but multiply-adds on registers, with the instruction that the kernels use for
// `dtype`, and returns how many it did. Timing this gives the processor's peak.
double multiply_adds(const Options& options, DType dtype, std::int64_t rounds);

}  // namespace seamoon::kernels::cpu

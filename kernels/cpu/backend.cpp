#include "kernels/cpu/backend.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "kernels/conv1d.h"
#include "kernels/cpu/doubles.h"
#include "kernels/cpu/host_memory.h"
#include "kernels/cpu/parallel.h"
#include "kernels/cpu/vector_kernels.h"
#include "kernels/error.h"

namespace seamoon::kernels::cpu {
namespace {

const VectorKernels& kernels_for([[maybe_unused]] InstructionSet set) {
#ifdef __x86_64__
  if (set >= InstructionSet::avx512) return avx512::kKernels;
  if (set == InstructionSet::avx2) return avx2::kKernels;
#endif
  return baseline::kKernels;
}

const VectorKernels& best_kernels() {
  static const VectorKernels& best = kernels_for(instruction_sets().back());
  return best;
}

InstructionSet instruction_set_of(const Options& options) {
  const std::vector<InstructionSet> sets = instruction_sets();
  const char* variable = std::getenv("SEAMOON_ISA");
  std::string_view wanted = variable != nullptr ? variable : "";
  if (options.instruction_set) wanted = name_of(*options.instruction_set);
  if (wanted.empty()) return sets.back();
  std::vector<std::string_view> names;
  for (const InstructionSet set : sets) {
    if (names.emplace_back(name_of(set)) == wanted) return set;
  }
  fail("this processor has no instruction set '{}'; it has {}", wanted, fmt::join(names, ", "));
}

Context context_of(const Options& options) {
  return {options.threads > 0 ? options.threads : available_threads(),
          instruction_set_of(options) == InstructionSet::avx512_bf16};
}

// Its stream is the calling thread, so all work is done when it has been queued.
class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(const Options& options)
      : set_(instruction_set_of(options)),
        context_(context_of(options)),
        info_{.name = fmt::format("cpu ({}, {} thread{})", name_of(set_), context_.threads,
                                  context_.threads == 1 ? "" : "s"),
              .threads = context_.threads,
              .fast_bf16 = context_.bf16_dot} {}

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }
  [[nodiscard]] std::unique_ptr<Backend> new_stream(int threads) const override {
    return open({threads, set_});
  }

  Memory allocate(std::size_t bytes) override { return allocate_host(bytes); }
  Memory allocate_staging(std::size_t bytes) override { return allocate_host(bytes); }
  [[nodiscard]] std::size_t free_bytes() const override { return free_host_bytes(); }

  void copy(void* to, const void* from, std::size_t bytes, Copy /*direction*/) override {
    std::memmove(to, from, bytes);
  }
  void zero(void* data, std::size_t bytes) override { std::memset(data, 0, bytes); }
  void run(const Kernel& kernel) override { kernels_for(set_).run(kernel, context_); }

  std::function<void()> mark() override {
    return [] {};
  }
  void synchronize() override {}
  Graph capture(const std::function<void()>& /*work*/) override {
    fail("only a GPU captures graphs");
  }

  [[nodiscard]] ConvPlan plan(const ConvShape& shape) const override {
    return kernels_for(set_).plan(shape, context_);
  }

 private:
  InstructionSet set_;
  Context context_;
  DeviceInfo info_;
};

}  // namespace

std::string_view name_of(InstructionSet set) {
  constexpr std::string_view kNames[] = {"baseline", "avx2", "avx512", "avx512_bf16"};
  return kNames[static_cast<int>(set)];
}

std::vector<InstructionSet> instruction_sets() {
  std::vector sets{InstructionSet::baseline};
#ifdef __x86_64__
  // These also ask whether the operating system saves the registers.
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
      !__builtin_cpu_supports("bmi2")) {
    return sets;
  }
  sets.push_back(InstructionSet::avx2);
  if (!__builtin_cpu_supports("avx512vl") || !__builtin_cpu_supports("avx512dq") ||
      !__builtin_cpu_supports("avx512bw")) {
    return sets;
  }
  sets.push_back(InstructionSet::avx512);
  if (__builtin_cpu_supports("avx512bf16")) sets.push_back(InstructionSet::avx512_bf16);
#endif
  return sets;
}

std::unique_ptr<Backend> open(const Options& options) {
  return std::make_unique<CpuBackend>(options);
}

double multiply_adds(const Options& options, DType dtype, std::int64_t rounds) {
  return kernels_for(instruction_set_of(options)).multiply_adds(dtype, rounds, context_of(options));
}

const DoubleKernels& double_kernels(const Options& options) {
  [[maybe_unused]] const InstructionSet set = instruction_set_of(options);
#ifdef __x86_64__
  if (set >= InstructionSet::avx512) return avx512::kDoubleKernels;
  if (set == InstructionSet::avx2) return avx2::kDoubleKernels;
#endif
  return baseline::kDoubleKernels;
}

void convert(void* to, DType to_type, const void* from, DType from_type, std::int64_t count) {
  best_kernels().convert(to, to_type, from, from_type, count);
}

std::int64_t find_non_finite(const void* data, DType type, std::int64_t count) {
  return best_kernels().find_non_finite(data, type, count);
}

}  // namespace seamoon::kernels::cpu

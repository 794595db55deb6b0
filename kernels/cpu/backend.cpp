#include "kernels/cpu/backend.h"

#include <cstdlib>

#include "kernels/kernel.h"

namespace seamoon::kernels::cpu {
namespace {
class Cpu : public Backend {
 public:
  const DeviceInfo& info() const override { return info_; }
  std::unique_ptr<Backend> new_stream(int) const override { return std::make_unique<Cpu>(); }
  Memory allocate(std::size_t bytes) override {
    return {static_cast<std::byte*>(std::aligned_alloc(64, round_up(bytes + 1, 64))), std::free};
  }
  Memory allocate_staging(std::size_t bytes) override { return allocate(bytes); }
  std::size_t free_bytes() const override { return 0; }
  void copy(void* to, const void* from, std::size_t bytes, Copy) override {
    memcpy(to, from, bytes);
  }
  void zero(void* data, std::size_t bytes) override { memset(data, 0, bytes); }
  void run(const Kernel&) override {}
  std::function<void()> mark() override {
    return [] {};
  }
  void synchronize() override {}
  Graph capture(const std::function<void()>&) override { return {}; }
  ConvPlan plan(const ConvShape&) const override { return {}; }
  DeviceInfo info_;
};
}  // namespace
std::string_view name_of(InstructionSet) { return ""; }
std::vector<InstructionSet> instruction_sets() { return {}; }
std::unique_ptr<Backend> open(const Options&) { return std::make_unique<Cpu>(); }
}  // namespace seamoon::kernels::cpu

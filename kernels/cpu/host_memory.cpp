#include "kernels/cpu/host_memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <limits>
#include <optional>
#include <sstream>
#include <string>

#include "kernels/cpu/poison.h"
#include "kernels/error.h"
#include "kernels/math/portable.h"

namespace seamoon::kernels::cpu {
namespace {

constexpr std::size_t kCacheLine = 64;
constexpr std::size_t kHugePage = std::size_t{2} << 20U;
constexpr std::size_t kUnlimited = std::numeric_limits<std::size_t>::max();

// What follows `label` on the first line that has it.
std::optional<std::string> after_label(const std::filesystem::path& path, std::string_view label) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (const auto at = line.find(label); at != std::string::npos)
      return line.substr(at + label.size());
  }
  return std::nullopt;
}

std::optional<std::size_t> number_in(const std::filesystem::path& path,
                                     std::string_view label = "") {
  std::size_t number = 0;
  if (std::istringstream(after_label(path, label).value_or("")) >> number) return number;
  return std::nullopt;
}

struct GroupFiles {
  const char *membership, *root, *limit, *used;
};

// Schedulers and containers set the limit on the process's own group or on one above it.
std::size_t room_in_groups(const GroupFiles& files) {
  std::size_t room = kUnlimited;
  std::filesystem::path group = after_label("/proc/self/cgroup", files.membership).value_or("");
  for (;; group = group.parent_path()) {
    const std::filesystem::path folder = files.root / group;
    if (const auto limit = number_in(folder / files.limit)) {
      const std::size_t used = number_in(folder / "memory.stat", files.used).value_or(0);
      room = std::min(room, *limit - std::min(*limit, used));
    }
    if (!group.has_relative_path()) return room;
  }
}

}  // namespace

Memory allocate_host(std::size_t bytes) {
  const std::size_t alignment = bytes >= kHugePage / 2 ? kHugePage : kCacheLine;
  const std::size_t size = round_up(std::max(bytes, std::size_t{1}), alignment);
  // glibc's aligned_alloc() asks for more than it gives, so a freed block is too small for the next
  // of its size, and the heap grows with each.
  auto* block = static_cast<std::byte*>(std::malloc(size + alignment));
  require(block != nullptr, "out of memory: cannot allocate {} MB", bytes >> 20U);
  const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(block) % alignment;
  std::byte* memory = block + skipped;
  ASAN_POISON_MEMORY_REGION(block, skipped);
  ASAN_POISON_MEMORY_REGION(memory + size, alignment - skipped);
  // A hint, so it may fail. A huge page is cleared and held whole, so one must be half used.
  if (alignment == kHugePage)
    madvise(memory, (bytes + kHugePage / 2) / kHugePage * kHugePage, MADV_HUGEPAGE);
  return {memory, [block](std::byte*) { std::free(block); }};
}

std::size_t free_host_bytes() {
  const auto kilobytes = number_in("/proc/meminfo", "MemAvailable:");
  return std::min({kilobytes ? *kilobytes * 1024 : kUnlimited,
                   room_in_groups({"0::/", "/sys/fs/cgroup", "memory.max", "anon "}),
                   room_in_groups({":memory:/", "/sys/fs/cgroup/memory", "memory.limit_in_bytes",
                                   "total_rss "})});
}

}  // namespace seamoon::kernels::cpu

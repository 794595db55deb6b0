#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <map>

#include "tests/emulator/machine.h"

namespace seamoon::kernels::cuda::emulator {
namespace {

// The bytes end where their pages do, against a guard page; another guard page comes before.
struct Allocation {
  Space space;
  std::size_t bytes;
  std::byte* pages;
  std::size_t page_bytes;
};

const std::size_t kPage = sysconf(_SC_PAGESIZE);

// Never destroyed, as static tensors may be released after it would have been.
std::map<std::uintptr_t, Allocation>& allocations() {
  static auto& all = *new std::map<std::uintptr_t, Allocation>;
  return all;
}

void protect(const Allocation& allocation, bool accessible) {
  mprotect(allocation.pages, allocation.page_bytes,
           accessible ? PROT_READ | PROT_WRITE : PROT_NONE);
}

}  // namespace

void* allocate(Space space, std::size_t bytes) {
  const std::size_t page_bytes = round_up(bytes, kPage);
  void* mapping =
      mmap(nullptr, page_bytes + 2 * kPage, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  const Allocation allocation{space, bytes, static_cast<std::byte*>(mapping) + kPage, page_bytes};
  protect(allocation, true);
  std::memset(allocation.pages, kPoison, page_bytes);
  protect(allocation, space == Space::pinned);
  std::byte* data = allocation.pages + page_bytes - round_up(bytes, 16);
  allocations()[reinterpret_cast<std::uintptr_t>(data)] = allocation;
  return data;
}

void release(void* data) {
  const Allocation allocation = allocations().at(reinterpret_cast<std::uintptr_t>(data));
  allocations().erase(reinterpret_cast<std::uintptr_t>(data));
  munmap(allocation.pages - kPage, allocation.page_bytes + 2 * kPage);
}

std::size_t device_bytes_in_use() {
  std::size_t total = 0;
  for (const auto& [address, allocation] : allocations()) {
    if (allocation.space == Space::device) total += allocation.bytes;
  }
  return total;
}

Space space_of(const void* data, std::size_t bytes) {
  const auto address = reinterpret_cast<std::uintptr_t>(data);
  const auto after = allocations().upper_bound(address);
  if (after == allocations().begin()) return Space::pageable;
  const auto& [start, allocation] = *std::prev(after);
  return address + bytes <= start + allocation.bytes ? allocation.space : Space::pageable;
}

bool is_host_address(std::uintptr_t word) {
  // Heaps and stacks lie above this; lower words are more likely a pair of small integers.
  constexpr std::uintptr_t kLowest = std::uintptr_t{5} << 44U;
  // NOLINTBEGIN(performance-no-int-to-ptr)
  unsigned char resident = 0;
  return word >= kLowest && space_of(reinterpret_cast<void*>(word), 0) == Space::pageable &&
         mincore(reinterpret_cast<void*>(word / kPage * kPage), 1, &resident) == 0 &&
         (resident & 1U) != 0;
  // NOLINTEND(performance-no-int-to-ptr)
}

void set_device_memory_accessible(bool accessible) {
  for (const auto& [address, allocation] : allocations()) {
    if (allocation.space == Space::device) protect(allocation, accessible);
  }
}

}  // namespace seamoon::kernels::cuda::emulator

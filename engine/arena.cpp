#include "engine/arena.h"

#include <algorithm>

#include "kernels/math/portable.h"

namespace seamoon {
namespace {

constexpr std::size_t kAlignment = 256;
constexpr std::size_t kSmallestBlock = std::size_t{4} << 20U;

}  // namespace

kernels::Memory Arena::allocate(std::size_t bytes, kernels::Backend& backend) {
  bytes = round_up(std::max(bytes, std::size_t{1}), kAlignment);
  for (std::size_t block = 0;; ++block) {
    if (block == blocks_.size()) {
      // The slack lets a somewhat larger batch fit where this one did.
      const std::size_t size = std::max(round_up(bytes + bytes / 4, kAlignment), kSmallestBlock);
      blocks_.push_back({backend.allocate(size), {{0, size}}});
    }
    auto& holes = blocks_[block].holes;
    const auto hole = std::ranges::find_if(holes, [&](auto& h) { return h.second >= bytes; });
    if (hole == holes.end()) continue;

    const std::size_t offset = hole->first, left = hole->second - bytes;
    holes.erase(hole);
    if (left > 0) holes[offset + bytes] = left;
    bytes_in_use_ += bytes;
    return {blocks_[block].memory.get() + offset,
            [=, arena = shared_from_this()](std::byte*) { arena->release(block, offset, bytes); }};
  }
}

void Arena::release(std::size_t block, std::size_t offset, std::size_t bytes) {
  bytes_in_use_ -= bytes;
  auto& holes = blocks_[block].holes;
  if (const auto next = holes.extract(offset + bytes)) bytes += next.mapped();
  const auto after = holes.lower_bound(offset);
  if (after != holes.begin() && std::prev(after)->first + std::prev(after)->second == offset) {
    std::prev(after)->second += bytes;
  } else {
    holes[offset] = bytes;
  }
}

}  // namespace seamoon

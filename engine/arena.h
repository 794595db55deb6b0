#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <vector>

#include "kernels/backend.h"

namespace seamoon {

// Recycles the memory of one stream's temporaries. Blocks are never given back or moved, and the
// same requests always get the same addresses, which captured graphs rely on. Memory may be reused
// as soon as the host drops it, because the stream runs its work in order.
class Arena : public std::enable_shared_from_this<Arena> {
 public:
  kernels::Memory allocate(std::size_t bytes, kernels::Backend& backend);

  [[nodiscard]] std::size_t bytes_in_use() const { return bytes_in_use_; }
  [[nodiscard]] std::size_t blocks() const { return blocks_.size(); }

 private:
  struct Block {
    kernels::Memory memory;
    std::map<std::size_t, std::size_t> holes;  // offset -> bytes
  };

  void release(std::size_t block, std::size_t offset, std::size_t bytes);

  std::vector<Block> blocks_;
  std::size_t bytes_in_use_ = 0;
};

}  // namespace seamoon

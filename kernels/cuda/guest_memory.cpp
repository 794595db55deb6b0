#include "kernels/cuda/guest_memory.h"

#include <cstdint>

#include "kernels/cpu/host_memory.h"
#include "kernels/cuda/on_card.h"
#include "kernels/error.h"

namespace seamoon::kernels::cuda::SEAMOON_TARGET {
namespace {

// The card's default pool is the host program's too. It may hand out memory that the program's
// streams have yet to free, and make ours wait for them; and the program decides how much it keeps.
Owned<cudaMemPool_t> create_pool(int ordinal) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = ordinal;
  cudaMemPool_t pool = nullptr;
  check(runtime::cudaMemPoolCreate(&pool, &properties), "create a pool of memory");
  return own(pool, runtime::cudaMemPoolDestroy);
}

}  // namespace

GuestMemory::GuestMemory(int ordinal, Owned<cudaStream_t> stream, std::size_t most_bytes)
    : ordinal_(ordinal),
      stream_(std::move(stream)),
      pool_(create_pool(ordinal)),
      most_bytes_(most_bytes > 0 ? most_bytes : SIZE_MAX) {}

void GuestMemory::add_user(const Owned<cudaStream_t>& stream) {
  const auto held = hold();
  users_.push_back(stream);
}

Memory GuestMemory::allocate(std::size_t bytes) {
  constexpr double kMebibyte = 1U << 20U;
  const auto held = hold();
  require(bytes <= room(),
          "cuda:{} is out of memory: {:.1f} MiB were asked for, and the limit of {:.1f} MiB leaves "
          "{:.1f}",
          ordinal_, bytes / kMebibyte, most_bytes_ / kMebibyte, room() / kMebibyte);
  void* data = nullptr;
  const cudaError_t status =
      runtime::cudaMallocFromPoolAsync(&data, bytes, pool_.get(), stream_.get());
  if (status == cudaErrorMemoryAllocation) return nullptr;
  check(status, "allocate memory");
  bytes_in_use_ += bytes;
  Memory memory(static_cast<std::byte*>(data),
                [self = shared_from_this(), bytes](std::byte* at) { self->release(at, bytes); });
  // From then on, any stream may use it.
  check(runtime::cudaStreamSynchronize(stream_.get()), "allocate memory");
  return memory;
}

Memory GuestMemory::allocate_staging(std::size_t bytes) {
  const Memory memory = cpu::allocate_host(bytes);
  return {memory.get(),
          [self = shared_from_this(), memory](std::byte*) { self->wait_for_users(); }};
}

std::size_t GuestMemory::room() {
  const auto held = hold();
  return most_bytes_ - bytes_in_use_;
}

// These two run in destructors. A fault of the card's stays, and the next call reports it.
void GuestMemory::wait_for_users() {
  const OnCard current(ordinal_);
  const auto held = hold();
  for (const auto& user : users_) runtime::cudaStreamSynchronize(user.get());
}

void GuestMemory::release(std::byte* data, std::size_t bytes) {
  const OnCard current(ordinal_);
  const auto held = hold();
  wait_for_users();
  runtime::cudaFreeAsync(data, stream_.get());
  runtime::cudaStreamSynchronize(stream_.get());  // the pool gives memory back at a wait
  bytes_in_use_ -= bytes;
}

}  // namespace seamoon::kernels::cuda::SEAMOON_TARGET

// Sums over the GPUs of several processes.
#include "kernels/cuda/library.h"
#include "kernels/cuda/nvidia_library.h"
#include "kernels/cuda/on_card.h"
#include "kernels/error.h"

#ifdef SEAMOON_HAS_NCCL

#include <nccl.h>

#include <cstring>
#include <utility>

namespace seamoon::kernels::cuda::SEAMOON_TARGET {
namespace {

struct Nccl : SharedLibrary {
  Nccl() : SharedLibrary(nvidia_library("nccl", NCCL_MAJOR)) {}

  SEAMOON_SYMBOL(ncclAllReduce);
  SEAMOON_SYMBOL(ncclCommDestroy);
  SEAMOON_SYMBOL(ncclCommInitRank);
  SEAMOON_SYMBOL(ncclGetErrorString);
  SEAMOON_SYMBOL(ncclGetLastError);  // since 2.13, which also captures
  SEAMOON_SYMBOL(ncclGetUniqueId);
};

const Nccl& api() {
  static const Nccl table;
  return table;
}

void check(ncclResult_t status, const char* action) {
  if (status == ncclSuccess) return;
  fail("NCCL could not {}: {}. {}", action, api().ncclGetErrorString(status),
       api().ncclGetLastError(nullptr));
}

class NcclCommunicator final : public Communicator {
 public:
  NcclCommunicator(const Membership& member, Owned<cudaStream_t> stream, int ordinal)
      : stream_(std::move(stream)), ordinal_(ordinal) {
    ncclUniqueId id{};
    require(member.group.size() == sizeof id, "the name of NCCL's group is damaged");
    std::memcpy(&id, member.group.data(), sizeof id);
    const OnCard current(ordinal_);
    check(api().ncclCommInitRank(&handle_, member.count, id, member.rank),
          "join the ranks, each of which needs a GPU of its own");
  }
  NcclCommunicator(const NcclCommunicator&) = delete;
  NcclCommunicator& operator=(const NcclCommunicator&) = delete;
  ~NcclCommunicator() override {
    const OnCard current(ordinal_);
    if (!abandoned_) destroy_(handle_);
  }

  void sum(void* data, std::size_t count, DType dtype) override {
    const OnCard current(ordinal_);
    const RelaxedCapture relaxed;
    check(api().ncclAllReduce(data, data, count, dtype == DType::f64 ? ncclFloat64 : ncclFloat32,
                              ncclSum, handle_, stream_.get()),
          "sum over the ranks");
  }

  // Even ncclCommAbort can wait for the node's other ranks, so the handle is left to the exit.
  void abandon() override { abandoned_ = true; }

 private:
  Owned<cudaStream_t> stream_;
  int ordinal_;
  ncclComm_t handle_ = nullptr;
  decltype(&::ncclCommDestroy) destroy_ = api().ncclCommDestroy;
  bool abandoned_ = false;
};

}  // namespace

std::string load_nccl() { return api().file(); }

std::string new_nccl_group() {
  ncclUniqueId id{};
  check(api().ncclGetUniqueId(&id), "start a group");
  return {id.internal, sizeof id};
}

std::unique_ptr<Communicator> join_nccl_group(const Membership& member, Owned<cudaStream_t> stream,
                                              int ordinal) {
  return std::make_unique<NcclCommunicator>(member, std::move(stream), ordinal);
}

}  // namespace seamoon::kernels::cuda::SEAMOON_TARGET

#else

namespace seamoon::kernels::cuda::SEAMOON_TARGET {
namespace {

[[noreturn]] void refuse() { fail("this build was made without NCCL's header"); }

}  // namespace

std::string load_nccl() { refuse(); }
std::string new_nccl_group() { refuse(); }
// NOLINTNEXTLINE(performance-unnecessary-value-param)
std::unique_ptr<Communicator> join_nccl_group(const Membership&, Owned<cudaStream_t>, int) {
  refuse();
}

}  // namespace seamoon::kernels::cuda::SEAMOON_TARGET

#endif

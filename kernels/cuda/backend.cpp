#include "kernels/cuda/backend.h"

#include <algorithm>

#include "kernels/cuda/convolutions.h"
#include "kernels/cuda/guest_memory.h"
#include "kernels/cuda/maps.h"
#include "kernels/cuda/on_card.h"
#include "kernels/cuda/portable.h"
#include "kernels/cuda/transformer.h"
#include "kernels/error.h"
#include "kernels/kernel.h"

namespace seamoon::kernels::cuda::SEAMOON_TARGET {
namespace {

constexpr int kOldestCapability = 80;  // the first with cp.async and bf16

cudaDeviceProp properties_of(int ordinal) {
  cudaDeviceProp properties{};
  check(runtime::cudaGetDeviceProperties(&properties, ordinal), "describe the card");
  return properties;
}

Card find_card(int ordinal) {
  int driver = 0;
  check(runtime::cudaDriverGetVersion(&driver), "tell the driver's version");
  require(driver > 0, "there is no NVIDIA driver");
  int count = 0;
  const cudaError_t status = runtime::cudaGetDeviceCount(&count);
  require(status != cudaErrorInsufficientDriver,
          "the NVIDIA driver runs CUDA up to {}.{}, and this build needs CUDA {}: update the "
          "driver, or build with an older toolkit",
          driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
  check(status, "find a GPU");
  require(ordinal >= 0 && ordinal < count,
          "there is no cuda:{}: the GPUs here are cuda:0 to cuda:{}", ordinal, count - 1);

  const cudaDeviceProp properties = properties_of(ordinal);
  Card card{.name = properties.name,
            .capability = properties.major * 10 + properties.minor,
            .multiprocessors = properties.multiProcessorCount,
            .shared_limit = static_cast<int>(properties.sharedMemPerBlockOptin),
            .memory_bytes = properties.totalGlobalMem,
            .driver = driver};
  require(card.capability >= kOldestCapability,
          "the {} is sm_{}, and the kernels need sm_{} (Ampere) or newer", card.name,
          card.capability, kOldestCapability);
  return card;
}

std::string describe(const Options& options, const Card& card) {
  std::string details = card.name;
  if (options.convolution != "own")
    details += fmt::format(", {} convolutions", options.convolution);
  if (!options.tuning.name.empty()) details += ", tuning " + options.tuning.name;
  return fmt::format("cuda:{} ({})", options.ordinal, details);
}

Owned<cudaStream_t> create_stream() {
  cudaStream_t stream = nullptr;
  check(runtime::cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  return own(stream, runtime::cudaStreamDestroy);
}

// Null if the card is full.
Memory allocate_plainly(std::size_t bytes) {
  void* data = nullptr;
  const cudaError_t status = runtime::cudaMalloc(&data, bytes);
  if (status == cudaErrorMemoryAllocation) return nullptr;
  check(status, "allocate memory");
  return own(static_cast<std::byte*>(data), runtime::cudaFree);
}

LibraryStatus try_library(const char* name, std::string (*load)()) {
  try {
    return {name, true, load()};
  } catch (const Error& error) {
    return {name, false, error.what()};
  }
}

// Its card must be current while it is constructed.
class CudaBackend final : public Gpu {
 public:
  CudaBackend(const Options& options, const Card& card, std::shared_ptr<GuestMemory> guest = {})
      : options_(options),
        card_(card),
        guest_(std::move(guest)),
        info_{describe(options, card), options.ordinal, std::max(options.threads, 1), true},
        stream_{owned_stream_.get(), card.shared_limit},
        convolutions_(options, card, stream_) {
    if (guest_) guest_->add_user(owned_stream_);
  }

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }
  [[nodiscard]] const Card& card() const override { return card_; }

  [[nodiscard]] std::string uuid() const override {
    const cudaUUID_t id = properties_of(info_.gpu).uuid;
    return {id.bytes, sizeof id.bytes};
  }

  [[nodiscard]] std::unique_ptr<Backend> new_stream(int threads) const override {
    const OnCard current(info_.gpu);
    Options options = options_;
    options.threads = threads;
    return std::make_unique<CudaBackend>(options, card_, guest_);
  }

  [[nodiscard]] std::unique_ptr<Gpu> retuned(const Tuning& tuning) const override {
    const OnCard current(info_.gpu);
    Options options = options_;
    options.tuning = tuning;
    return std::make_unique<CudaBackend>(options, card_, guest_);
  }

  [[nodiscard]] std::unique_ptr<Gpu> as_guest(std::size_t most_bytes) const override {
    const OnCard current(info_.gpu);
    return std::make_unique<CudaBackend>(
        options_, card_, std::make_shared<GuestMemory>(info_.gpu, create_stream(), most_bytes));
  }

  [[nodiscard]] void* handle() const override { return stream_.handle; }

  // Waiting for a stream that is being captured would draw ours into that capture.
  void follow(void* stream) override {
    const OnCard current(info_.gpu);
    auto* const leader = static_cast<cudaStream_t>(stream);
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    check(runtime::cudaStreamIsCapturing(leader, &capture), "use the given stream");
    require(capture == cudaStreamCaptureStatusNone,
            "the given stream is being captured, and this call cannot be part of a graph");
    order(leader, stream_.handle);
  }

  void lead(void* stream) override { order(stream_.handle, static_cast<cudaStream_t>(stream)); }

  [[nodiscard]] bool holds(const void* address) const override {
    const OnCard current(info_.gpu);
    cudaPointerAttributes place{};
    check(runtime::cudaPointerGetAttributes(&place, address), "tell where an address lies");
    require(place.type != cudaMemoryTypeDevice || place.device == info_.gpu,
            "the memory is on cuda:{}, not on {}", place.device, info_.name);
    return place.type == cudaMemoryTypeDevice || place.type == cudaMemoryTypeManaged;
  }

  Memory allocate(std::size_t bytes) override {
    const OnCard current(info_.gpu);
    bytes = std::max<std::size_t>(bytes, 1);
    Memory memory = guest_ ? guest_->allocate(bytes) : allocate_plainly(bytes);
    if (!memory) {
      runtime::cudaGetLastError();
      fail("{} is out of memory: {} MiB were asked for, and {} of its {} MiB are free", info_.name,
           bytes >> 20U, free_bytes() >> 20U, card_.memory_bytes >> 20U);
    }
    return memory;
  }

  Memory allocate_staging(std::size_t bytes) override {
    if (guest_) return guest_->allocate_staging(bytes);
    const OnCard current(info_.gpu);
    void* data = nullptr;
    check(runtime::cudaMallocHost(&data, std::max<std::size_t>(bytes, 1)), "pin host memory");
    return own(static_cast<std::byte*>(data), runtime::cudaFreeHost);
  }

  [[nodiscard]] std::size_t free_bytes() const override {
    const OnCard current(info_.gpu);
    std::size_t free = 0, total = 0;
    check(runtime::cudaMemGetInfo(&free, &total), "tell the free memory");
    return guest_ ? std::min(free, guest_->room()) : free;
  }

  void copy(void* to, const void* from, std::size_t bytes, Copy direction) override {
    const OnCard current(info_.gpu);
    const cudaMemcpyKind kind = direction == Copy::to_device ? cudaMemcpyHostToDevice
                                : direction == Copy::to_host ? cudaMemcpyDeviceToHost
                                                             : cudaMemcpyDeviceToDevice;
    check(runtime::cudaMemcpyAsync(to, from, bytes, kind, stream_.handle), "copy");
  }

  void zero(void* data, std::size_t bytes) override {
    const OnCard current(info_.gpu);
    check(runtime::cudaMemsetAsync(data, 0, bytes, stream_.handle), "clear memory");
  }

  void run(const Kernel& kernel) override {
    const OnCard current(info_.gpu);
    const auto run_one = [&]<class One>(const One& one) {
      if constexpr (ItemKernel<One> || TeamKernel<One>) {
        launch_portable(kernel, stream_);
      } else if constexpr (std::is_same_v<One, Linear>) {
        linear_layers_.run(one);
      } else if constexpr (std::is_same_v<One, Attention> ||
                           std::is_same_v<One, AttentionGradient>) {
        launch_attention(one, stream_);
      } else if constexpr (std::is_same_v<One, Contraction>) {
        launch_contraction(one, stream_);
      } else if constexpr (std::is_same_v<One, Conv3x3>) {
        launch_conv3x3(one, stream_);
      } else if constexpr (std::is_same_v<One, LinearAttention>) {
        launch_linear_attention(one, stream_);
      } else {
        convolutions_.run(one);
      }
    };
    std::visit(run_one, static_cast<const Kernel::variant&>(kernel));
  }

  // These waits are long, and a thread that did not sleep would take a core from the loaders.
  std::function<void()> mark() override {
    constexpr unsigned kFlags = cudaEventDisableTiming | cudaEventBlockingSync;
    return [event = record(kFlags, stream_.handle), ordinal = info_.gpu] {
      const OnCard current(ordinal);
      wait_for(event);
    };
  }

  void synchronize() override {
    const OnCard current(info_.gpu);
    check(runtime::cudaStreamSynchronize(stream_.handle), "finish its work");
  }

  Graph capture(const std::function<void()>& work) override {
    const OnCard current(info_.gpu);
    const auto held = guest_ ? guest_->hold() : std::unique_lock<std::recursive_mutex>();
    // In the global mode, the host program's other threads could not allocate meanwhile.
    check(runtime::cudaStreamBeginCapture(stream_.handle, cudaStreamCaptureModeThreadLocal),
          "begin a capture");
    std::exception_ptr error;
    try {
      work();
    } catch (...) {
      error = std::current_exception();  // the capture must end in any case
    }
    cudaGraph_t graph = nullptr;
    const cudaError_t status = runtime::cudaStreamEndCapture(stream_.handle, &graph);
    const std::unique_ptr<CUgraph_st, cudaError_t (*)(cudaGraph_t)> owned_graph(
        graph, runtime::cudaGraphDestroy);
    if (error) {
      runtime::cudaGetLastError();
      std::rethrow_exception(error);
    }
    check(status, "end a capture");

    std::size_t nodes = 0;
    check(runtime::cudaGraphGetNodes(graph, nullptr, &nodes), "count a graph's nodes");
    cudaGraphExec_t program = nullptr;
    check(runtime::cudaGraphInstantiateWithFlags(&program, graph, 0), "prepare a graph");
    const auto replay = [owned = own(program, runtime::cudaGraphExecDestroy),
                         stream = owned_stream_, ordinal = info_.gpu] {
      const OnCard replaying(ordinal);
      check(runtime::cudaGraphLaunch(owned.get(), stream.get()), "replay a graph");
    };
    return {replay, nodes};
  }

  [[nodiscard]] ConvPlan plan(const ConvShape& shape) const override {
    const OnCard current(info_.gpu);
    return convolutions_.plan(shape);
  }

  [[nodiscard]] std::vector<LibraryStatus> libraries() const override {
    return {try_library("cublas", load_cublas), try_library("cudnn", load_cudnn),
            try_library("cusolver", load_cusolver), try_library("nccl", load_nccl)};
  }

  [[nodiscard]] std::vector<std::string> candidates(Pass pass,
                                                    const ConvShape& shape) const override {
    std::vector<std::string> names;
    for (const Tiling& tiling : tilings(pass, shape, card_)) names.emplace_back(tiling.name);
    for (const auto& library :
         {try_library("cublas", load_cublas), try_library("cudnn", load_cudnn)}) {
      if (library.found) names.push_back(library.name);
    }
    return names;
  }

  [[nodiscard]] std::string choice(Pass pass, const ConvShape& shape) const override {
    return convolutions_.choice(pass, shape);
  }

  double time(const std::function<void()>& work) override {
    const OnCard current(info_.gpu);
    const auto start = record(cudaEventDefault, stream_.handle);
    work();
    const auto end = record(cudaEventDefault, stream_.handle);
    wait_for(end);
    float milliseconds = 0;
    check(runtime::cudaEventElapsedTime(&milliseconds, start.get(), end.get()), "tell the time");
    return milliseconds * 1e-3;
  }

  std::vector<LibraryCall> bare_cudnn(Pass pass, const ConvShape& shape,
                                      const ConvBuffers& buffers) override {
    const OnCard current(info_.gpu);
    auto calls = cudnn_calls(pass, Product::of(Pass::forward, shape), buffers, *this, stream_);
    for (LibraryCall& call : calls) call = on_card(call);
    return calls;
  }

  LibraryCall cusolver_svd(const SvdBuffers& buffers) override {
    const OnCard current(info_.gpu);
    return on_card(cusolver_svd_call(buffers, *this, stream_));
  }

  [[nodiscard]] std::string prepare_group(bool is_first) const override {
    const OnCard current(info_.gpu);
    load_nccl();
    return is_first ? new_nccl_group() : "";
  }

  std::unique_ptr<Communicator> join_group(const std::string& group, int rank, int count) override {
    return join_nccl_group({group, rank, count}, owned_stream_, info_.gpu);
  }

 private:
  [[nodiscard]] Owned<cudaEvent_t> record(unsigned flags, cudaStream_t stream) const {
    const OnCard current(info_.gpu);
    cudaEvent_t event = nullptr;
    check(runtime::cudaEventCreateWithFlags(&event, flags), "create an event");
    Owned<cudaEvent_t> owned = own(event, runtime::cudaEventDestroy);
    check(runtime::cudaEventRecord(event, stream), "record an event");
    return owned;
  }

  void order(cudaStream_t first, cudaStream_t second) const {
    const OnCard current(info_.gpu);  // each card has its own default stream
    check(runtime::cudaStreamWaitEvent(second, record(cudaEventDisableTiming, first).get(), 0),
          "make one stream wait for another");
  }

  static void wait_for(const Owned<cudaEvent_t>& event) {
    check(runtime::cudaEventSynchronize(event.get()), "finish its work");
  }

  // The call also keeps its stream alive.
  [[nodiscard]] LibraryCall on_card(const LibraryCall& call) const {
    return {call.name, [stream = owned_stream_, run = call.run, ordinal = info_.gpu] {
              const OnCard current(ordinal);
              const RelaxedCapture relaxed;
              run();
            }};
  }

  Options options_;
  Card card_;
  std::shared_ptr<GuestMemory> guest_;  // null unless the card is shared with a host program
  DeviceInfo info_;
  Owned<cudaStream_t> owned_stream_ = create_stream();
  Stream stream_;
  Convolutions convolutions_;
  LinearLayers linear_layers_{*this, stream_};
};

}  // namespace

bool is_present() {
  int version = 0, count = 0;
  if (runtime::cudaDriverGetVersion(&version) != cudaSuccess || version == 0) return false;
  const cudaError_t status = runtime::cudaGetDeviceCount(&count);
  return status != cudaErrorNoDevice && status != cudaErrorStubLibrary;
}

int card_count() {
  int count = 0;
  return runtime::cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

std::unique_ptr<Gpu> open(const Options& options) {
  const Card card = find_card(options.ordinal);
  attach_card(options.ordinal);
  const OnCard current(options.ordinal);
  return std::make_unique<CudaBackend>(options, card);
}

}  // namespace seamoon::kernels::cuda::SEAMOON_TARGET

// The CUDA runtime: cards, streams, events and graphs. Queued work runs as late as it may, when
// something waits for it, so that a missing wait shows.
#include <cuda.h>
#include <target/runtime.h>

#include <chrono>
#include <cstring>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <thread>
#include <utility>
#include <vector>

#include "kernels/error.h"
#include "tests/emulator/libraries.h"

namespace seamoon::kernels::cuda::emulator {
namespace {

using Clock = std::chrono::steady_clock;
using Nodes = std::vector<Work>;

struct CardModel {
  const char* name;
  int major, minor, multiprocessors;
  std::size_t shared_limit;
};

constexpr CardModel kCards[] = {{"emulated sm_90", 9, 0, 132, 227 * 1024},
                                {"emulated sm_86", 8, 6, 4, 99 * 1024},
                                {"emulated sm_75", 7, 5, 4, 64 * 1024}};
constexpr std::size_t kMemoryBytes = std::size_t{4} << 30U;
constexpr std::size_t kDefaultSharedLimit = 48 * 1024;

struct Context {
  int card = 0;
  bool is_primary = true;
};

struct Queue : std::enable_shared_from_this<Queue> {
  Context context;
  std::deque<Work> work;
  std::string fault;  // kept for the next wait
  std::optional<Nodes> capture;
  bool capture_spoilt = false;
};

struct Event {
  bool timed, sleeps;
  std::shared_ptr<Queue> queue{};
  std::shared_ptr<std::optional<Clock::time_point>> reached{};
};

struct Runtime {
  std::set<std::shared_ptr<Queue>> queues;
  std::map<int, cudaStream_t> default_streams;                       // by card
  std::map<const void*, int> cards;                                  // by allocation
  std::map<std::pair<int, const void*>, std::size_t> shared_limits;  // by card and kernel
};

Runtime& state() {
  static auto& runtime = *new Runtime;
  return runtime;
}

thread_local Context chosen;
thread_local std::vector<Context> former_contexts;
thread_local Queue* capturing = nullptr;
thread_local cudaStreamCaptureMode capture_mode = cudaStreamCaptureModeGlobal;
thread_local std::string last_reason;

auto lock() { return std::unique_lock(machine().mutex); }
// For a call that needs a context, and so starts one on the current card.
auto lock_card() {
  auto locked = lock();
  machine().counts.cards_used |= 1U << chosen.card;
  return locked;
}
Queue& queue_of(cudaStream_t stream) { return *reinterpret_cast<Queue*>(stream); }
Event& event_of(cudaEvent_t event) { return *reinterpret_cast<Event*>(event); }

cudaError_t refuse(cudaError_t status, std::string reason) {
  last_reason = std::move(reason);
  return status;
}

cudaError_t spoil(Queue& queue, const char* what) {
  queue.capture_spoilt = true;
  return refuse(cudaErrorStreamCaptureUnsupported, fmt::format("{} during a capture", what));
}

void push(Context context) { former_contexts.push_back(std::exchange(chosen, context)); }

void pop() {
  chosen = former_contexts.back();
  former_contexts.pop_back();
}

bool never() { return false; }

// Returns false if it stopped at work that waits for another stream.
bool advance(Queue& queue, const std::function<bool()>& far_enough = never) {
  if (queue.work.empty() || far_enough()) return true;
  set_device_memory_accessible(true);
  for (; !queue.work.empty() && !far_enough(); queue.work.pop_front()) {
    if (!queue.fault.empty()) continue;
    std::string result = queue.work.front()();
    if (result == kNotYet) break;
    queue.fault = std::move(result);
  }
  set_device_memory_accessible(false);
  return queue.work.empty() || far_enough();
}

// The caller holds the lock once, and it is released while other threads have work to queue.
void drain(Queue& queue, const std::function<bool()>& far_enough = never) {
  constexpr int kMostNaps = 30000;
  for (int naps = 0; !advance(queue, far_enough); ++naps) {
    for (const auto& other : state().queues) {
      if (other.get() != &queue) advance(*other);
    }
    if (advance(queue, far_enough)) return;
    if (naps == kMostNaps) queue.fault = "the stream waits for work that no other rank queues";
    machine().mutex.unlock();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    machine().mutex.lock();
  }
}

cudaError_t take_fault(Queue& queue) {
  if (queue.fault.empty()) return cudaSuccess;
  return refuse(cudaErrorLaunchFailure, std::exchange(queue.fault, {}));
}

cudaError_t allocate_in(Space space, void** data, std::size_t bytes) {
  const auto locked = lock_card();
  if (const cudaError_t status = allow_unsafe_call("memory was allocated")) return status;
  *data = bytes > kMemoryBytes - device_bytes_in_use() ? nullptr : allocate(space, bytes);
  if (*data) state().cards[*data] = chosen.card;
  return *data ? cudaSuccess : refuse(cudaErrorMemoryAllocation, "out of memory");
}

// Only events may use the default stream, to join it to others.
cudaStream_t or_default(cudaStream_t stream) {
  if (stream) return stream;
  cudaStream_t& made = state().default_streams[chosen.card];
  if (!made) runtime::cudaStreamCreateWithFlags(&made, cudaStreamNonBlocking);
  return made;
}

void forget(void* data) {
  state().cards.erase(data);
  release(data);
}

}  // namespace

Machine& machine() {
  static auto& the_machine = *new Machine;
  return the_machine;
}

Configured::Configured(const Settings& settings) {
  const auto locked = lock();
  before_ = std::exchange(machine().settings, settings);
  machine().counts = {};
}

Configured::~Configured() {
  const auto locked = lock();
  machine().settings = before_;
}

ProgramsContext::ProgramsContext() { push({chosen.card, false}); }
ProgramsContext::~ProgramsContext() { pop(); }

Counts counts() {
  const auto locked = lock();
  return machine().counts;
}

int current_card() { return chosen.card; }

cudaError_t enqueue(cudaStream_t stream, Work work) {
  const auto locked = lock();
  if (!stream) return refuse(cudaErrorInvalidValue, "the default stream was used");
  Queue& queue = queue_of(stream);
  if (queue.context.card != chosen.card) {
    return refuse(cudaErrorInvalidResourceHandle, "the stream's card is not the current one");
  }
  if (queue.context.is_primary != chosen.is_primary) {
    return refuse(cudaErrorInvalidResourceHandle, "the stream belongs to another context");
  }
  queue.capture ? queue.capture->push_back(std::move(work)) : queue.work.push_back(std::move(work));
  return cudaSuccess;
}

bool is_capturing(cudaStream_t stream) {
  const auto locked = lock();
  return queue_of(stream).capture.has_value();
}

cudaError_t allow_unsafe_call(const char* what) {
  const auto locked = lock();
  if (capture_mode == cudaStreamCaptureModeRelaxed) return cudaSuccess;
  if (capturing) return spoil(*capturing, what);
  if (capture_mode == cudaStreamCaptureModeGlobal && machine().settings.program_is_capturing) {
    return refuse(cudaErrorStreamCaptureUnsupported,
                  fmt::format("{} during another thread's capture", what));
  }
  return cudaSuccess;
}

// A card's primary context is the address of its model.
void add_driver(Libraries& libraries) {
  const auto get = [](CUdevice* card, int ordinal) {
    *card = ordinal;
    return CUDA_SUCCESS;
  };
  const auto retain = [](CUcontext* context, CUdevice card) {
    *context = reinterpret_cast<CUcontext>(const_cast<CardModel*>(&kCards[card]));
    return CUDA_SUCCESS;
  };
  const auto enter = [](CUcontext context) {
    if (context == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
    push({static_cast<int>(reinterpret_cast<const CardModel*>(context) - kCards)});
    return CUDA_SUCCESS;
  };
  const auto leave = [](CUcontext* /*context*/) {
    pop();
    return CUDA_SUCCESS;
  };
  libraries["libcuda.so.1"] = {
      SEAMOON_EXPORT(cuDeviceGet, get), SEAMOON_EXPORT(cuDevicePrimaryCtxRetain, retain),
      SEAMOON_EXPORT(cuCtxPushCurrent_v2, enter), SEAMOON_EXPORT(cuCtxPopCurrent_v2, leave)};
}

namespace runtime {

// A failure's description is that of this thread's latest one.
const char* cudaGetErrorString(cudaError_t /*status*/) { return last_reason.c_str(); }
cudaError_t cudaGetLastError() { return cudaSuccess; }

cudaError_t cudaDriverGetVersion(int* version) {
  const auto locked = lock();
  const Driver driver = machine().settings.driver;
  *version = driver == Driver::none ? 0 : driver == Driver::old ? 11040 : CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  const auto locked = lock();
  if (machine().settings.driver != Driver::current) {
    return refuse(cudaErrorInsufficientDriver, "the driver is missing or too old");
  }
  *count = std::size(kCards);
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int ordinal) {
  const CardModel& card = kCards[ordinal];
  *fmt::format_to(properties->name, "{}", card.name) = '\0';
  properties->uuid = {{static_cast<char>(ordinal)}};
  properties->major = card.major;
  properties->minor = card.minor;
  properties->multiProcessorCount = card.multiprocessors;
  properties->sharedMemPerBlockOptin = card.shared_limit;
  properties->totalGlobalMem = kMemoryBytes;
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* ordinal) {
  *ordinal = chosen.card;
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** data, size_t bytes) {
  return allocate_in(Space::device, data, bytes);
}
cudaError_t cudaMallocHost(void** data, size_t bytes) {
  return allocate_in(Space::pinned, data, bytes);
}

// As on a GPU, freeing waits for all the work.
cudaError_t cudaFree(void* data) {
  const auto locked = lock_card();
  if (const cudaError_t status = allow_unsafe_call("memory was freed")) return status;
  for (const auto& queue : state().queues) advance(*queue);
  ++machine().counts.whole_card_waits;
  forget(data);
  return cudaSuccess;
}

// A pool is the number of its card.
cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  const auto locked = lock_card();
  if (properties->allocType != cudaMemAllocationTypePinned ||
      properties->location.type != cudaMemLocationTypeDevice) {
    return refuse(cudaErrorInvalidValue, "the pool is not of a card's memory");
  }
  *pool = reinterpret_cast<cudaMemPool_t>(new int(properties->location.id));
  return cudaSuccess;
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  const auto locked = lock_card();
  delete reinterpret_cast<int*>(pool);
  return cudaSuccess;
}

cudaError_t cudaMallocFromPoolAsync(void** data, size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t /*stream*/) {
  if (*reinterpret_cast<int*>(pool) != chosen.card)
    return refuse(cudaErrorInvalidValue, "the pool is another card's");
  return allocate_in(Space::device, data, bytes);
}

// Work on other streams that still needs the memory will fault.
cudaError_t cudaFreeAsync(void* data, cudaStream_t stream) {
  const auto locked = lock_card();
  if (const cudaError_t status = allow_unsafe_call("memory was freed")) return status;
  drain(queue_of(stream));
  forget(data);
  return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* address) {
  const auto locked = lock_card();
  const Space space = space_of(address, 1);
  *attributes = {};
  if (space == Space::pageable) return cudaSuccess;
  attributes->type = space == Space::device ? cudaMemoryTypeDevice : cudaMemoryTypeHost;
  attributes->device = std::prev(state().cards.upper_bound(address))->second;
  return cudaSuccess;
}

cudaError_t cudaFreeHost(void* data) { return runtime::cudaFree(data); }

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  const auto locked = lock_card();
  *free = kMemoryBytes - device_bytes_in_use();
  *total = kMemoryBytes;
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  const auto locked = lock();
  const Space to_space = space_of(to, bytes), from_space = space_of(from, bytes);
  if ((to_space == Space::device) != (kind != cudaMemcpyDeviceToHost) ||
      (from_space == Space::device) != (kind != cudaMemcpyHostToDevice)) {
    return refuse(cudaErrorInvalidValue,
                  "a copy has the wrong direction, or leaves its allocation");
  }
  if (queue_of(stream).capture && (to_space == Space::pageable || from_space == Space::pageable)) {
    return spoil(queue_of(stream), "pageable memory was copied");
  }
  return enqueue(stream, [=] {
    std::memcpy(to, from, bytes);
    return "";
  });
}

cudaError_t cudaMemsetAsync(void* data, int value, size_t bytes, cudaStream_t stream) {
  const auto locked = lock();
  if (space_of(data, bytes) != Space::device) {
    return refuse(cudaErrorInvalidValue, "the memory to clear is not within a device allocation");
  }
  return enqueue(stream, [=] {
    std::memset(data, value, bytes);
    return "";
  });
}

cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute attribute, int value) {
  const auto locked = lock();
  if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize ||
      std::cmp_greater(value, kCards[chosen.card].shared_limit)) {
    return refuse(cudaErrorInvalidValue, "the card has less shared memory than that");
  }
  state().shared_limits[{chosen.card, kernel}] = value;
  return cudaSuccess;
}

cudaError_t submit(const Launch& launch, cudaStream_t stream) {
  const auto locked = lock();
  const auto invalid = [](const char* why) { return refuse(cudaErrorInvalidConfiguration, why); };
  if (launch.blocks == 0 || launch.threads == 0) return invalid("the grid is empty");
  if (launch.threads > 1024) return invalid("a block has over 1024 threads");
  if (launch.arguments.size() > 4096) return invalid("the arguments take over 4096 bytes");
  const auto limit =
      state().shared_limits.try_emplace({chosen.card, launch.kernel}, kDefaultSharedLimit);
  if (launch.shared_bytes > limit.first->second) {
    return invalid("the kernel has not opted in to that much shared memory");
  }
  std::uintptr_t word = 0;
  for (std::size_t at = 0; at + sizeof(word) <= launch.arguments.size(); at += sizeof(word)) {
    std::memcpy(&word, &launch.arguments[at], sizeof(word));
    if (is_host_address(word)) return invalid("a kernel was given a host pointer");
  }
  return enqueue(stream, [launch] {
    return run_grid(launch.blocks, launch.threads, launch.shared_bytes, launch.thread);
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  const auto locked = lock_card();
  if (flags != cudaStreamNonBlocking)
    return refuse(cudaErrorInvalidValue, "the stream would block");
  const auto queue = std::make_shared<Queue>();
  queue->context = chosen;
  state().queues.insert(queue);
  *stream = reinterpret_cast<cudaStream_t>(queue.get());
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  const auto locked = lock_card();
  drain(queue_of(stream));
  state().queues.erase(queue_of(stream).shared_from_this());
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  const auto locked = lock_card();
  Queue& queue = queue_of(stream);
  if (queue.capture) return spoil(queue, "the stream was waited for");
  if (const cudaError_t status = allow_unsafe_call("a stream was waited for")) return status;
  drain(queue);
  return take_fault(queue);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  *event = reinterpret_cast<cudaEvent_t>(
      new Event{(flags & cudaEventDisableTiming) == 0, (flags & cudaEventBlockingSync) != 0});
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  const auto locked = lock_card();
  delete &event_of(event);
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  const auto locked = lock();
  stream = or_default(stream);
  if (queue_of(stream).capture)
    return spoil(queue_of(stream), "an event was recorded for the host");
  event_of(event).queue = queue_of(stream).shared_from_this();
  event_of(event).reached = std::make_shared<std::optional<Clock::time_point>>();
  return enqueue(stream, [reached = event_of(event).reached] {
    *reached = Clock::now();
    return "";
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  const auto locked = lock();
  return enqueue(or_default(stream), [awaited = event_of(event)]() -> std::string {
    const bool reached =
        emulator::advance(*awaited.queue, [&] { return awaited.reached->has_value(); });
    set_device_memory_accessible(true);  // again, for the rest of this stream's work
    return reached ? awaited.queue->fault : std::string(kNotYet);
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  const auto locked = lock_card();
  const Event& awaited = event_of(event);
  if (const cudaError_t status = allow_unsafe_call("an event was waited for")) return status;
  // CUDA would allow it.
  if (!awaited.timed && !awaited.sleeps)
    return refuse(cudaErrorInvalidValue, "the wait would keep a core busy");
  drain(*awaited.queue, [&] { return awaited.reached->has_value(); });
  return take_fault(*awaited.queue);
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  const auto locked = lock();
  const auto from = *event_of(start).reached, to = *event_of(end).reached;
  if (!event_of(start).timed || !event_of(end).timed || !from || !to) {
    return refuse(cudaErrorInvalidResourceHandle, "an event has no time");
  }
  *milliseconds = std::chrono::duration<float, std::milli>(*to - *from).count();
  return cudaSuccess;
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  const auto locked = lock_card();
  std::swap(*mode, capture_mode);
  return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  const auto locked = lock();
  if (capturing || mode != cudaStreamCaptureModeThreadLocal) {
    return refuse(cudaErrorIllegalState, "captures must be thread-local, and cannot nest");
  }
  capturing = &queue_of(stream);
  capturing->capture.emplace();
  return cudaSuccess;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  const auto locked = lock_card();
  *status =
      stream && is_capturing(stream) ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  const auto locked = lock();
  Queue& queue = queue_of(stream);
  if (capturing != &queue || !queue.capture) {
    return refuse(cudaErrorStreamCaptureWrongThread, "this thread began no capture");
  }
  capturing = nullptr;
  Nodes nodes = std::move(*queue.capture);
  queue.capture.reset();
  if (std::exchange(queue.capture_spoilt, false)) return cudaErrorStreamCaptureInvalidated;
  *graph = reinterpret_cast<cudaGraph_t>(new Nodes(std::move(nodes)));
  return cudaSuccess;
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* /*nodes*/, size_t* count) {
  *count = reinterpret_cast<Nodes*>(graph)->size();
  return cudaSuccess;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* program, cudaGraph_t graph,
                                          unsigned long long /*flags*/) {
  const auto locked = lock_card();
  if (++machine().counts.graphs == machine().settings.refused_graph) {
    return refuse(cudaErrorMemoryAllocation, "out of memory");
  }
  *program = reinterpret_cast<cudaGraphExec_t>(new Nodes(*reinterpret_cast<Nodes*>(graph)));
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t program, cudaStream_t stream) {
  for (const Work& node : *reinterpret_cast<Nodes*>(program)) {
    if (const cudaError_t status = enqueue(stream, node); status != cudaSuccess) return status;
  }
  return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete reinterpret_cast<Nodes*>(graph);
  return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t program) {
  const auto locked = lock_card();
  delete reinterpret_cast<Nodes*>(program);
  return cudaSuccess;
}

}  // namespace runtime
}  // namespace seamoon::kernels::cuda::emulator

// The emulator's version of kernels/cuda/target/runtime.h.
#pragma once

#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <cstddef>
#include <functional>
#include <span>

namespace seamoon::kernels::cuda::emulator::runtime {

// Each has the type of the real function.
decltype(::cudaDriverGetVersion) cudaDriverGetVersion;
decltype(::cudaEventCreateWithFlags) cudaEventCreateWithFlags;
decltype(::cudaEventDestroy) cudaEventDestroy;
decltype(::cudaEventElapsedTime) cudaEventElapsedTime;
decltype(::cudaEventRecord) cudaEventRecord;
decltype(::cudaEventSynchronize) cudaEventSynchronize;
decltype(::cudaFree) cudaFree;
decltype(::cudaFreeAsync) cudaFreeAsync;
decltype(::cudaFreeHost) cudaFreeHost;
decltype(::cudaFuncSetAttribute) cudaFuncSetAttribute;
decltype(::cudaGetDevice) cudaGetDevice;
decltype(::cudaGetDeviceCount) cudaGetDeviceCount;
decltype(::cudaGetDeviceProperties) cudaGetDeviceProperties;
decltype(::cudaGetErrorString) cudaGetErrorString;
decltype(::cudaGetLastError) cudaGetLastError;
decltype(::cudaGraphDestroy) cudaGraphDestroy;
decltype(::cudaGraphExecDestroy) cudaGraphExecDestroy;
decltype(::cudaGraphGetNodes) cudaGraphGetNodes;
decltype(::cudaGraphInstantiateWithFlags) cudaGraphInstantiateWithFlags;
decltype(::cudaGraphLaunch) cudaGraphLaunch;
decltype(::cudaMalloc) cudaMalloc;
decltype(::cudaMallocFromPoolAsync) cudaMallocFromPoolAsync;
decltype(::cudaMallocHost) cudaMallocHost;
decltype(::cudaMemcpyAsync) cudaMemcpyAsync;
decltype(::cudaMemGetInfo) cudaMemGetInfo;
decltype(::cudaMemPoolCreate) cudaMemPoolCreate;
decltype(::cudaMemPoolDestroy) cudaMemPoolDestroy;
decltype(::cudaMemsetAsync) cudaMemsetAsync;
decltype(::cudaPointerGetAttributes) cudaPointerGetAttributes;
decltype(::cudaStreamBeginCapture) cudaStreamBeginCapture;
decltype(::cudaStreamCreateWithFlags) cudaStreamCreateWithFlags;
decltype(::cudaStreamDestroy) cudaStreamDestroy;
decltype(::cudaStreamEndCapture) cudaStreamEndCapture;
decltype(::cudaStreamIsCapturing) cudaStreamIsCapturing;
decltype(::cudaStreamSynchronize) cudaStreamSynchronize;
decltype(::cudaStreamWaitEvent) cudaStreamWaitEvent;
decltype(::cudaThreadExchangeStreamCaptureMode) cudaThreadExchangeStreamCaptureMode;

char* dlerror();
void* dlopen(const char* file, int flags);
void* dlsym(void* library, const char* name);

struct Launch {
  const void* kernel;
  unsigned blocks, threads;
  std::size_t shared_bytes;
  std::span<const std::byte> arguments;
  std::function<void()> thread;
};

cudaError_t submit(const Launch& launch, cudaStream_t stream);

template <class Arguments>
cudaError_t launch(void (*kernel)(Arguments), unsigned blocks, unsigned threads,
                   size_t shared_bytes, cudaStream_t stream, Arguments arguments) {
  // The bytes are searched for host addresses, which padding may hold by accident.
#if __has_builtin(__builtin_clear_padding)
  __builtin_clear_padding(&arguments);
  const auto bytes = std::as_bytes(std::span(&arguments, 1));
#else
  const std::span<const std::byte> bytes;
#endif
  return submit({reinterpret_cast<const void*>(kernel), blocks, threads, shared_bytes, bytes,
                 [=] { kernel(arguments); }},
                stream);
}

}  // namespace seamoon::kernels::cuda::emulator::runtime

namespace seamoon::kernels::cuda {
namespace runtime = emulator::runtime;  // NOLINT(misc-unused-alias-decls)
}  // namespace seamoon::kernels::cuda

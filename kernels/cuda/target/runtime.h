// The calls that leave the program. They are always made as runtime::name, so that the emulator
// can supply its own version of this header.
#pragma once

#include <cuda_runtime_api.h>
#include <dlfcn.h>

namespace seamoon::kernels::cuda::runtime {

using ::cudaDriverGetVersion, ::cudaGetErrorString, ::cudaGetLastError;
using ::cudaEventCreateWithFlags, ::cudaEventDestroy, ::cudaEventElapsedTime;
using ::cudaEventRecord, ::cudaEventSynchronize;
using ::cudaFree, ::cudaFreeHost, ::cudaMalloc, ::cudaMallocHost, ::cudaMemGetInfo;
using ::cudaFreeAsync, ::cudaMallocFromPoolAsync, ::cudaMemPoolCreate, ::cudaMemPoolDestroy;
using ::cudaFuncSetAttribute, ::cudaGetDevice;
using ::cudaGetDeviceCount, ::cudaGetDeviceProperties;
using ::cudaGraphDestroy, ::cudaGraphExecDestroy, ::cudaGraphGetNodes;
using ::cudaGraphInstantiateWithFlags, ::cudaGraphLaunch;
using ::cudaMemcpyAsync, ::cudaMemsetAsync;
using ::cudaPointerGetAttributes, ::cudaStreamIsCapturing, ::cudaStreamWaitEvent;
using ::cudaStreamBeginCapture, ::cudaStreamEndCapture, ::cudaThreadExchangeStreamCaptureMode;
using ::cudaStreamCreateWithFlags, ::cudaStreamDestroy, ::cudaStreamSynchronize;
using ::dlerror, ::dlopen, ::dlsym;

template <class Arguments>
cudaError_t launch(void (*kernel)(Arguments), unsigned blocks, unsigned threads,
                   size_t shared_bytes, cudaStream_t stream, Arguments arguments) {
  void* addresses[] = {&arguments};
  return cudaLaunchKernel(reinterpret_cast<const void*>(kernel), dim3(blocks), dim3(threads),
                          addresses, shared_bytes, stream);
}

}  // namespace seamoon::kernels::cuda::runtime

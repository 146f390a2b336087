#pragma once

#include <cuda.h>

#include "core/loader.hpp"

namespace gnomon::cuda {

struct Driver {
  Library library;
  GNOMON_FUNCTION(cuInit);
  GNOMON_FUNCTION(cuGetErrorName);
  GNOMON_FUNCTION(cuGetErrorString);
  GNOMON_FUNCTION(cuDeviceGet);
  GNOMON_FUNCTION(cuDeviceGetCount);
  GNOMON_FUNCTION(cuDeviceGetName);
  GNOMON_FUNCTION(cuDeviceGetAttribute);
  GNOMON_FUNCTION(cuDeviceTotalMem);
  GNOMON_FUNCTION(cuDevicePrimaryCtxRetain);
  GNOMON_FUNCTION(cuCtxGetCurrent);
  GNOMON_FUNCTION(cuCtxGetDevice);
  GNOMON_FUNCTION(cuCtxSetCurrent);
  GNOMON_FUNCTION(cuCtxPushCurrent);
  GNOMON_FUNCTION(cuCtxPopCurrent);
  GNOMON_FUNCTION(cuCtxSynchronize);
  GNOMON_FUNCTION(cuStreamCreate);
  GNOMON_FUNCTION(cuStreamDestroy);
  GNOMON_FUNCTION(cuStreamSynchronize);
  GNOMON_FUNCTION(cuStreamIsCapturing);
  GNOMON_FUNCTION(cuStreamWaitEvent);
  GNOMON_FUNCTION(cuEventCreate);
  GNOMON_FUNCTION(cuEventRecord);
  GNOMON_FUNCTION(cuEventDestroy);
  GNOMON_FUNCTION(cuThreadExchangeStreamCaptureMode);
  GNOMON_FUNCTION(cuMemAlloc);
  GNOMON_FUNCTION(cuMemFree);
  GNOMON_FUNCTION(cuMemHostAlloc);
  GNOMON_FUNCTION(cuMemPoolCreate);
  GNOMON_FUNCTION(cuMemPoolSetAttribute);
  GNOMON_FUNCTION(cuMemPoolTrimTo);
  GNOMON_FUNCTION(cuMemAllocFromPoolAsync);
  GNOMON_FUNCTION(cuMemFreeAsync);
  GNOMON_FUNCTION(cuMemcpyAsync);
  GNOMON_FUNCTION(cuMemsetD8Async);
  GNOMON_FUNCTION(cuMemsetD32Async);
  GNOMON_FUNCTION(cuPointerGetAttributes);
  GNOMON_FUNCTION(cuModuleLoadData);
  GNOMON_FUNCTION(cuModuleUnload);
  GNOMON_FUNCTION(cuModuleGetFunction);
  GNOMON_FUNCTION(cuFuncGetAttribute);
  GNOMON_FUNCTION(cuFuncSetAttribute);
  GNOMON_FUNCTION(cuLaunchKernel);
  GNOMON_FUNCTION(cuLaunchCooperativeKernel);
  GNOMON_FUNCTION(cuTensorMapEncodeTiled);
};

/// The driver, started. Throws DeviceError if it cannot be, or if it was started before this process was forked.
const Driver& driver();

/// The driver's library, which is opened but not started.
const Library& driver_library();

/// The CUDA major versions whose libraries the driver can serve, the newest first. Without a driver, all.
std::vector<int> usable_cuda_versions();

/// Throws MemoryError or DeviceError, naming `call`, unless `result` is success.
void check(CUresult result, const char* call);

inline CUdeviceptr device_pointer(const void* address) { return reinterpret_cast<CUdeviceptr>(address); }

}  // namespace gnomon::cuda

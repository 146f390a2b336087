#include "cuda/transfers.hpp"

#include <bit>

#include "cuda/driver.hpp"

namespace gnomon::cuda {

Uuid uuid_of(Device device) {
  CUdevice handle = 0;
  CUuuid uuid{};
  check(driver().cuDeviceGet(&handle, device.index()), "cuDeviceGet");
  check(driver().library.get<decltype(cuDeviceGetUuid)>("cuDeviceGetUuid_v2")(&uuid, handle), "cuDeviceGetUuid");
  return std::bit_cast<Uuid>(uuid);
}

std::shared_ptr<void> allocate_pinned(std::size_t bytes) {
  void* memory = nullptr;
  const CUresult result = driver().cuMemHostAlloc(&memory, bytes, CU_MEMHOSTALLOC_PORTABLE);
  if (result == CUDA_ERROR_OUT_OF_MEMORY)
    return std::make_unique_for_overwrite<std::byte[]>(bytes);  // NOLINT(*-c-arrays)
  check(result, "cuMemHostAlloc");
  return {memory, driver().library.get<decltype(cuMemFreeHost)>("cuMemFreeHost")};
}

}  // namespace gnomon::cuda

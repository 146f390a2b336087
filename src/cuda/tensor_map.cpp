#include "cuda/tensor_map.hpp"

#include "cuda/device.hpp"
#include "cuda/driver.hpp"

namespace gnomon::cuda {

void encode_tensor_map(void* map, const ConstView& batch, int box_lines) {
  const std::size_t bytes = size_of(batch.dtype());
  const CUtensorMapDataType type = bytes == 1   ? CU_TENSOR_MAP_DATA_TYPE_UINT8
                                   : bytes == 2 ? CU_TENSOR_MAP_DATA_TYPE_UINT16
                                                : CU_TENSOR_MAP_DATA_TYPE_TFLOAT32;
  const auto extent = [&](std::size_t axis) { return static_cast<cuuint64_t>(batch.shape()[axis]); };
  // The stride of a single line or member is never used, but must still be a multiple of 16.
  const auto stride = [&](std::size_t axis) {
    return extent(axis) == 1 ? 16 : static_cast<cuuint64_t>(batch.strides()[axis]) * bytes;
  };
  const std::array extents{extent(2), extent(1), extent(0)};
  const std::array strides{stride(1), stride(0)};
  const std::array box{static_cast<cuuint32_t>(128 / bytes), static_cast<cuuint32_t>(box_lines), 1U};
  const std::array steps{1U, 1U, 1U};
  const DeviceScope scope(batch.device());
  check(driver().cuTensorMapEncodeTiled(static_cast<CUtensorMap*>(map), type, 3, const_cast<void*>(batch.data()),
                                        extents.data(), strides.data(), box.data(), steps.data(),
                                        CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
                                        CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE),
        "cuTensorMapEncodeTiled");
}

}  // namespace gnomon::cuda

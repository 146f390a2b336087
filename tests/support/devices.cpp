#include "support/devices.hpp"

#include "core/os.hpp"
#include "cuda/device.hpp"

namespace gnomon::test {

void require_gpu() {
  if (gpu_count() > 0) return;
  ASSERT_NE(os::environment("GNOMON_REQUIRE_GPU"), "1") << "no GPU: " << cuda::why_no_gpu();
  GTEST_SKIP() << "no GPU: " << cuda::why_no_gpu();
}

}  // namespace gnomon::test

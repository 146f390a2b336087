#include "core/simd.hpp"
#include "tensor/methods.hpp"

namespace gnomon::tensor {
namespace {

double gpu_multiplications(const Work& work, int architecture) {
  if (real_dtype(work.sum_dtype) == Dtype::float64) {
    // The GPUs that are not made for data centres have a token rate.
    return architecture == 90 ? 118 : architecture == 80 || architecture == 100 ? 60 : 2;
  }
  const bool are_halves = work[of_a].dtype == work[of_b].dtype && work.element_bytes(of_a) == 2;
  const bool rounds = work.arithmetic >= Arithmetic::tf32 && work.arithmetic <= Arithmetic::float16;
  const double half = architecture >= 90 && architecture < 120 ? 1600 : 700;
  return are_halves && !is_complex(work.sum_dtype) ? half : rounds ? half / 2 : 110;
}

}  // namespace

Machine Machine::of(const Work& work, const GpuProperties* gpu, int threads) {
  if (gpu != nullptr) {
    return {.units = static_cast<double>(gpu->multiprocessors),
            .cycles_a_second = 1.75e9,
            .memory_bytes = 18,
            .multiplications = gpu_multiplications(work, gpu->architecture),
            .call_seconds = 3e-6};
  }
  const auto units = static_cast<double>(threads);
  return {.units = units,
          .cycles_a_second = 3e9,
          .memory_bytes = std::min(6.0, 48 / units),
          .multiplications = 1.7 * simd_bytes() / static_cast<double>(size_of(real_dtype(work.sum_dtype))),
          .call_seconds = 1e-7};
}

}  // namespace gnomon::tensor

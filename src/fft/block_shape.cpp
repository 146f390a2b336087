#include "fft/block_shape.hpp"

#include <gnomon/device/fft/precision.cuh>
#include <gnomon/device/fft/schedule.cuh>

#include "core/geometry.hpp"

namespace gnomon::fft {
namespace {

using device::detail::FftSchedule;

constexpr int warp = 32;
constexpr int registers_per_multiprocessor = 64 << 10;
constexpr std::size_t reserved_shared_bytes = 1 << 10;

int element_bytes(const LineFft& fft) { return static_cast<int>(size_of(complex_dtype(fft.precision))); }
std::int64_t complex_points(const LineFft& fft) {
  return fft.real && fft.length % 2 == 0 ? fft.length / 2 : fft.length;
}

device::FftThreads arrangement(bool across) { return across ? device::FftThreads::across : device::FftThreads::along; }

int max_points(const LineFft& fft) {
  using device::detail::default_points_per_thread;
  return fft.precision == Dtype::float64 ? default_points_per_thread<double> : default_points_per_thread<float>;
}

/// Its number of threads is zero if there is none.
FftSchedule schedule_of(const LineFft& fft, bool across) {
  if (complex_points(fft) > device::detail::max_block_shared_bytes / element_bytes(fft)) return {};
  return device::detail::schedule_fft(static_cast<int>(complex_points(fft)), max_points(fft), arrangement(across));
}

/// Its number of resident blocks is zero if it does not fit.
BlockShape shape_with(const LineFft& fft, const FftSchedule& schedule, int ffts, bool across,
                      const GpuProperties& gpu) {
  const int banks = device::detail::banks_per_fft(element_bytes(fft), ffts, arrangement(across));
  const int points = device::detail::shared_points(schedule, static_cast<int>(complex_points(fft)), banks, fft.real);
  BlockShape shape{
      .max_points = max_points(fft),
      .ffts = ffts,
      .across = across,
      .threads = schedule.threads * ffts,
      .shared_bytes = static_cast<std::size_t>(points) * static_cast<std::size_t>(ffts * element_bytes(fft))};
  if (shape.threads == 0 || shape.threads > device::detail::max_block_threads ||
      shape.shared_bytes > gpu.shared_bytes_per_block)
    return shape;

  // Besides its points a thread holds twiddles, addresses and the loads that are in flight.
  const int data_registers = schedule.points_per_thread * element_bytes(fft) / 4;
  const int budget = registers_per_multiprocessor / static_cast<int>(round_up(shape.threads, warp));
  const int if_tight = budget / (data_registers + 32);
  const int if_roomy = budget / std::max(2 * data_registers, data_registers + 44);
  if (ffts > 1 && if_tight == 0) return shape;
  // A second block, which loads while the first computes, is worth more than spare registers.
  const int by_registers = std::max(if_roomy, std::min(if_tight, 2));
  const auto by_shared_memory =
      static_cast<int>(gpu.shared_bytes_per_multiprocessor / (shape.shared_bytes + reserved_shared_bytes));
  shape.resident_blocks = std::clamp(std::min(by_registers, by_shared_memory), 1, 16);
  return shape;
}

/// Enough to make a block of about four warps, with as few idle threads as may be.
int ffts_along(int threads_per_fft) {
  const auto cost = [&](int ffts) {
    const int threads = ffts * threads_per_fft;
    return static_cast<double>(round_up(threads, warp)) / threads + std::abs(threads - 4 * warp) / 2000.0;
  };
  int best = 1;
  for (int ffts = 2; ffts * threads_per_fft <= 8 * warp; ++ffts) {
    if (cost(ffts) < cost(best)) best = ffts;
  }
  return best;
}

/// Enough that neighbouring lines make long runs of memory.
int ffts_across(const LineFft& fft, int threads_per_fft) {
  const int sample_bytes = element_bytes(fft) / (fft.real ? 2 : 1);
  int ffts = 256 / sample_bytes;
  while (ffts * threads_per_fft < 8 * warp) ffts *= 2;
  while (ffts * threads_per_fft > 16 * warp && ffts * sample_bytes > 64) ffts /= 2;
  return ffts;
}

}  // namespace

bool fits_in_block(const LineFft& fft, const GpuProperties& gpu) {
  return shape_with(fft, schedule_of(fft, false), 1, false, gpu).resident_blocks > 0;
}

BlockShape choose_block_shape(const LineFft& fft, bool across, const GpuProperties& gpu) {
  const FftSchedule schedule = schedule_of(fft, across);
  for (int ffts = across ? ffts_across(fft, schedule.threads) : ffts_along(schedule.threads); ffts > 1; ffts /= 2) {
    const BlockShape shape = shape_with(fft, schedule, ffts, across, gpu);
    if (shape.resident_blocks > 0) return shape;
  }
  return shape_with(fft, schedule_of(fft, false), 1, false, gpu);
}

}  // namespace gnomon::fft

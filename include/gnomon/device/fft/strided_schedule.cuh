#pragma once

// The passes of an FFT whose threads are given, and whose thread t holds points t, t + threads and so on.

#include <gnomon/device/fft/schedule.cuh>

namespace gnomon::device::detail {

inline constexpr int max_thread_points = 64;

/// Whether a pass of this radix finds its points in the threads that hold them.
GNOMON_HOST_DEVICE constexpr bool keeps_strided_order(int size, int threads, int radix) {
  return size / radix % threads == 0;
}

/// The largest radix for what is `left` of the size. One for a first or last pass spares an exchange if it can.
GNOMON_HOST_DEVICE constexpr int strided_radix(int size, int threads, int left, bool at_an_end) {
  // Below 9, the longest FFTs would need more passes than a schedule has.
  const int most = larger(divide_up(size, threads), 9);
  for (int radix = most; at_an_end && radix > 1; --radix) {
    if (left % radix == 0 && keeps_strided_order(size, threads, radix)) return radix;
  }
  int radix = most;
  while (left % radix != 0) --radix;
  if (radix > 1 || left == 1) return radix;
  for (radix = most; left % radix != 0;) ++radix;
  return radix;
}

/// For at most 1024 threads of at most max_thread_points each, and no larger prime factor.
GNOMON_HOST_DEVICE constexpr FftSchedule schedule_strided_fft(int size, int threads) {
  FftSchedule trial;
  trial.radices[trial.passes++] = strided_radix(size, threads, size, true);
  const int last = strided_radix(size, threads, size / trial.radices[0], true);
  for (int left = size / trial.radices[0] / last; left > 1; left /= trial.radices[trial.passes++]) {
    trial.radices[trial.passes] = strided_radix(size, threads, left, false);
  }
  if (last > 1) trial.radices[trial.passes++] = last;
  for (int sign = -1; sign <= 1; sign += 2) {
    if (!keeps_strided_order(size, threads, trial.radix(sign, 0))) trial.cost += 150LL * size;
  }
  FftSchedule priced;
  consider(trial, threads, {size, 2 * max_thread_points, false}, priced);
  return priced;
}

}  // namespace gnomon::device::detail

#pragma once

// How a block FFT is cut into passes and laid out in shared memory. The same functions serve templates at compile
// time and planners at run time.

#include <gnomon/device/config.cuh>

namespace gnomon::device {

/// How the FFTs of one block share its threads.
enum class FftThreads : unsigned char {
  /// Neighbouring threads hold neighbouring points of one FFT. For signals that are contiguous in memory.
  along,
  /// Neighbouring threads hold the same point of neighbouring FFTs. For transforms along an outer axis.
  across,
};

/// True when `size` is positive and has no prime factor above `largest`.
GNOMON_HOST_DEVICE constexpr bool has_factors_up_to(long long size, int largest) {
  if (size < 1) return false;
  for (int factor = 2; factor <= largest; ++factor) {
    while (size % factor == 0) size /= factor;
  }
  return size == 1;
}

/// True for 2^a 3^b 5^c 7^d.
GNOMON_HOST_DEVICE constexpr bool is_fast_length(long long size) { return has_factors_up_to(size, 7); }

namespace detail {

inline constexpr int max_block_threads = 1024;
inline constexpr int max_block_shared_bytes = 227 * 1024;

struct FftSchedule {
  static constexpr int max_passes = 8;
  int threads = 0;  // zero when no schedule fits
  int points_per_thread = 0;
  int passes = 0;
  int radices[max_passes] = {};
  long long cost = 0;  // an integer, so that the host and the device compiler break ties alike

  /// The inverse runs the passes backwards, so that it starts from the layout in which the forward transform ends.
  [[nodiscard]] GNOMON_HOST_DEVICE constexpr int radix(int sign, int pass) const {
    return radices[sign < 0 ? pass : passes - 1 - pass];
  }
};

struct FftRequest {
  int size;
  int max_points;
  bool across;
};

/// Prices `threads` for the radices of `trial`, in tenths of an instruction, counting idle slots as busy.
GNOMON_HOST_DEVICE constexpr void consider(FftSchedule trial, int threads, const FftRequest& request,
                                           FftSchedule& best) {
  const int size = request.size;
  trial.threads = threads;
  for (int pass = 0; pass < trial.passes; ++pass) {
    const int radix = trial.radices[pass];
    const int points = divide_up(size / radix, threads) * radix;
    trial.points_per_thread = larger(trial.points_per_thread, points);
    trial.cost += 200LL * points * threads;
    if (size / radix % threads != 0) trial.cost += 30LL * size;  // some threads branch around a butterfly
  }
  if (trial.points_per_thread > request.max_points || threads > max_block_threads) return;
  trial.cost += 1LL * trial.points_per_thread * size;        // registers cost occupancy
  trial.cost += 480LL * size / (threads < 8 ? threads : 8);  // a few threads cannot coalesce
  if (request.across) trial.cost += 1LL * threads * size;    // many leave room for few neighbouring FFTs
  if (best.threads == 0 || trial.cost < best.cost) best = trial;
}

GNOMON_HOST_DEVICE constexpr void search(FftSchedule partial, int remaining, int passes, const FftRequest& request,
                                         FftSchedule& best) {
  if (remaining == 1) {
    for (int pass = 0; pass < partial.passes; ++pass) {
      const int radix = partial.radices[pass];
      for (int each = 1; each * radix <= request.max_points && each <= 4; ++each) {
        consider(partial, divide_up(request.size / radix, each), request, best);
      }
    }
    return;
  }
  const int left = passes - partial.passes;
  if (left == 0) return;
  const int largest = partial.passes == 0 ? request.max_points : partial.radices[partial.passes - 1];
  ++partial.passes;
  for (int radix = largest; radix > 1; --radix) {
    long long reach = 1;
    for (int pass = 0; pass < left; ++pass) reach *= radix;
    if (reach < remaining) break;
    if (remaining % radix != 0) continue;
    partial.radices[partial.passes - 1] = radix;
    search(partial, remaining / radix, passes, request, best);
  }
}

/// The cheapest schedule in which a thread holds at most `max_points` (from 7 to 64) points.
GNOMON_HOST_DEVICE constexpr FftSchedule schedule_fft(int size, int max_points,
                                                      FftThreads threads = FftThreads::along) {
  if (size == 1) return {1, 1, 1, {1}, 0};
  FftSchedule best;
  if (!has_factors_up_to(size, max_points)) return best;
  for (int passes = 1; passes <= FftSchedule::max_passes; ++passes) {
    // One pass more than the fewest may divide the work more evenly. Two more never pay.
    const bool last = best.threads != 0;
    search({}, size, passes, {size, max_points, threads == FftThreads::across}, best);
    if (last) break;
  }
  return best;
}

/// The elements of one FFT that shared memory serves in a cycle.
GNOMON_HOST_DEVICE constexpr int banks_per_fft(int element_bytes, int ffts, FftThreads threads) {
  return larger(128 / element_bytes / (threads == FftThreads::across ? ffts : 1), 1);
}

/// A pass writes runs of `done` points, `done * radix` apart. This gap starts each run in the bank after the last.
GNOMON_HOST_DEVICE constexpr int exchange_padding(int done, int radix, int banks) {
  if (done == 1) return banks > 1 && radix % 2 == 0 ? 1 : 0;
  return (banks - done * (radix - 1) % banks) % banks;
}

/// The elements of shared memory for each FFT of a block. A real transform also needs its spectrum there.
GNOMON_HOST_DEVICE constexpr int shared_points(const FftSchedule& schedule, int size, int banks, bool real) {
  int points = real ? size + 1 : 0;
  for (int sign = -1; sign <= 1; sign += 2) {
    int done = 1;
    for (int pass = 0; pass + 1 < schedule.passes; ++pass) {
      const int radix = schedule.radix(sign, pass);
      points = larger(points, size + size / (done * radix) * exchange_padding(done, radix, banks));
      done *= radix;
    }
  }
  // FFTs that share a warp continue each other's sequence of banks.
  while (points > 0 && (points - schedule.threads) % banks != 0) ++points;
  return points;
}

}  // namespace detail
}  // namespace gnomon::device

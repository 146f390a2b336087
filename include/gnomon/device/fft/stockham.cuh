#pragma once

#include <gnomon/device/fft/codelets.cuh>
#include <gnomon/device/fft/precision.cuh>
#include <gnomon/device/fft/schedule.cuh>

namespace gnomon::device::detail {

/// The barrier of a GPU's block, or of a warp when no FFT spans two.
template <bool WithinWarp>
struct HardwareBarrier {
  GNOMON_INLINE void operator()() const {
#if defined(__CUDA_ARCH__)
    if constexpr (WithinWarp) {
      __syncwarp();
    } else {
      __syncthreads();
    }
#endif
  }
};

template <int Size, int MaxPoints, FftThreads Threads>
struct CheapestPlan {
  static constexpr FftSchedule schedule = schedule_fft(Size, MaxPoints, Threads);
  /// Real and imaginary parts take turns in shared memory, which halves it.
  static constexpr bool in_parts = false;
};

/// One thread's part in a block's Stockham transforms: butterflies in registers, exchanges through shared memory.
///
/// In a pass of radix R, thread t does butterflies j = t, t + threads, ... below Size / R, and keeps the points
/// j + r Size / R of its b-th butterfly in x[b R + r].
template <class T, int Size, int Ffts, FftThreads Threads, int MaxPoints, bool Real,
          class Plan = CheapestPlan<Size, MaxPoints, Threads>>
class Stockham {
  static_assert(has_factors_up_to(Size, MaxPoints), "an FFT's size may have no prime factor above MaxPointsPerThread");
  static_assert(MaxPoints >= 7 && MaxPoints <= 64, "a thread holds from 7 to 64 points");
  using Word = Choose<Plan::in_parts, T, Complex<T>>;
  static constexpr FftSchedule schedule = Plan::schedule;
  static_assert(!has_factors_up_to(Size, MaxPoints) || schedule.threads > 0,
                "this FFT needs more than a block's 1024 threads");
  static constexpr int passes = schedule.passes;
  static constexpr int banks = banks_per_fft(sizeof(Word), Ffts, Threads);
  static constexpr int pitch = shared_points(schedule, Size, banks, Real);
  static constexpr bool across = Threads == FftThreads::across;
  template <int Sign, int Pass>
  static constexpr int radix = schedule.radix(Sign, Pass);

 public:
  static constexpr int threads = larger(schedule.threads, 1);
  static constexpr int points_per_thread = schedule.points_per_thread;
  static constexpr int shared_bytes = pitch * Ffts * static_cast<int>(sizeof(Word));
  static constexpr int signal_radix = radix<-1, 0>;
  static constexpr int spectrum_radix = radix<1, 0>;
  using Barrier = HardwareBarrier<!across && 32 % threads == 0>;
  static_assert(threads * Ffts <= max_block_threads, "these FFTs need more than a block's 1024 threads");
  static_assert(shared_bytes <= max_block_shared_bytes, "these FFTs need more than 227 KiB of shared memory");

  GNOMON_INLINE Stockham(unsigned thread_in_block, void* shared)
      : Stockham(across      ? thread_in_block / Ffts
                 : Ffts == 1 ? thread_in_block
                             : thread_in_block % threads,
                 across      ? thread_in_block % Ffts
                 : Ffts == 1 ? 0
                             : thread_in_block / threads,
                 shared) {}

  GNOMON_INLINE Stockham(unsigned thread_in_fft, unsigned fft, void* shared)
      : thread_(static_cast<int>(thread_in_fft)),
        fft_(static_cast<int>(fft)),
        shared_(static_cast<Word*>(shared) + (across ? fft_ : fft_ * pitch)) {}

  [[nodiscard]] GNOMON_INLINE int thread() const { return thread_; }
  [[nodiscard]] GNOMON_INLINE int fft() const { return fft_; }
  [[nodiscard]] GNOMON_INLINE Word& shared(int index) const { return shared_[across ? index * Ffts : index]; }

  /// Calls write(put) and then read(get), where put(index, value) and get(index, value) reach shared memory.
  template <class Write, class Read, class Wait>
  GNOMON_INLINE void through_shared(const Write& write, const Read& read, const Wait& wait) const {
    const auto move = [&](const auto& word_of) {
      wait();
      write([&](int index, Complex<T>& value) { shared(index) = word_of(value); });
      wait();
      read([&](int index, Complex<T>& value) { word_of(value) = shared(index); });
    };
    if constexpr (Plan::in_parts) {
      move([](Complex<T>& value) -> T& { return value.re; });
      move([](Complex<T>& value) -> T& { return value.im; });
    } else {
      move([](Complex<T>& value) -> Complex<T>& { return value; });
    }
  }

  /// Calls visit(j, slot) for each of this thread's butterflies, whose points begin at x[slot].
  template <int Radix, class Visit>
  GNOMON_INLINE void for_each_butterfly(const Visit& visit) const {
    constexpr int count = Size / Radix;
    constexpr int each = divide_up(count, threads);
    GNOMON_UNROLL
    for (int b = 0; b < each; ++b) {
      const int j = thread_ + b * threads;
      if ((b + 1) * threads <= count || j < count) visit(j, b * Radix);
    }
  }

  /// Calls visit(index, x[slot]) for each point that this thread holds in a pass of this radix.
  template <int Radix, class Value, class Visit>
  GNOMON_INLINE void for_each_point(Value* x, const Visit& visit) const {
    for_each_butterfly<Radix>([&](int j, int slot) {
      GNOMON_UNROLL
      for (int r = 0; r < Radix; ++r) visit(j + r * (Size / Radix), x[slot + r]);
    });
  }

  /// `Done` is the length of the transforms that the earlier passes have completed.
  template <int Sign, int Pass = 0, int Done = 1, class Wait>
  GNOMON_INLINE void run(Complex<T>* x, const Wait& wait) const {
    constexpr int this_radix = radix<Sign, Pass>;
    constexpr int span = Done * this_radix;
    for_each_butterfly<this_radix>([&]([[maybe_unused]] int j, int slot) {
      if constexpr (Done > 1) {
        // Written with thread_ where that is equal, so that a thread's butterflies share their roots.
        const auto turns = static_cast<unsigned>(threads % Done == 0 ? thread_ : j);
        apply_root_powers<this_radix, Sign, span>(x + slot, static_cast<int>(span == Size ? j : turns % Done));
      }
      dft<this_radix, Sign>(x + slot);
    });
    if constexpr (Pass + 1 < passes) {
      exchange<Done, this_radix, radix<Sign, Pass + 1>>(x, wait);
      run<Sign, Pass + 1, span>(x, wait);
    }
  }

  /// True when a thread ends a transform with the points that it began with, and the code is long.
  static constexpr bool can_reuse_forward = threads * points_per_thread == Size && points_per_thread > 16 &&
                                            points_per_thread % signal_radix == 0 &&
                                            points_per_thread % spectrum_radix == 0;

  /// The forward transform and then the inverse, which is the forward one with the parts swapped. One copy of the code
  /// compiles twice as fast. Calls after(engine, leg) after each, with leg 0 and 1. Needs can_reuse_forward.
  template <class After, class Wait>
  GNOMON_INLINE void there_and_back(Complex<T>* x, const After& after, const Wait& wait) const {
    GNOMON_KEEP_LOOP
    for (int leg = 0; leg < 2; ++leg) {
      Stockham afresh = *this;
      forget_origin(afresh.thread_);  // or every twiddle would be kept for the second leg, in spilled registers
      afresh.template run<-1>(x, wait);
      after(afresh, leg);
      swap_parts_into_signal_order(x);
    }
  }

 private:
  /// Where a pass of this radix keeps the thread's i-th point.
  template <int Radix>
  static GNOMON_INLINE int slot_of(int i) {
    constexpr int butterflies = points_per_thread / Radix;
    return i % butterflies * Radix + i / butterflies;
  }

  static GNOMON_INLINE void swap_parts_into_signal_order(Complex<T>* x) {
    Complex<T> points[points_per_thread];
    GNOMON_UNROLL
    for (int i = 0; i < points_per_thread; ++i) points[i] = x[slot_of<spectrum_radix>(i)];
    GNOMON_UNROLL
    for (int i = 0; i < points_per_thread; ++i) x[slot_of<signal_radix>(i)] = {points[i].im, points[i].re};
  }

  template <int Done, int Radix, int NextRadix, class Wait>
  GNOMON_INLINE void exchange(Complex<T>* x, const Wait& wait) const {
    constexpr unsigned span = Done * Radix;
    constexpr unsigned padding = exchange_padding(Done, Radix, banks);
    const auto write = [&](const auto& put) {
      for_each_butterfly<Radix>([&](unsigned j, int slot) {
        const auto first = static_cast<int>(j / Done * (span + padding) + j % Done);
        GNOMON_UNROLL
        for (int r = 0; r < Radix; ++r) put(first + r * Done, x[slot + r]);
      });
    };
    const auto read = [&](const auto& get) {
      for_each_butterfly<NextRadix>([&](unsigned j, int slot) {
        constexpr int step = Size / NextRadix / span * (span + padding);
        const auto first = static_cast<int>(j + j / span * padding);
        GNOMON_UNROLL
        for (int r = 0; r < NextRadix; ++r) get(first + r * step, x[slot + r]);
      });
    };
    through_shared(write, read, wait);
  }

  int thread_;
  int fft_;
  Word* shared_;
};

}  // namespace gnomon::device::detail

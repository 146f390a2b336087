#pragma once

#include <gnomon/device/fft/stockham.cuh>

namespace gnomon::device {

/// As BlockFft, between Size real samples and their Size / 2 + 1 bins. An even size costs half of a complex FFT.
/// The inverse ignores the imaginary parts of bin 0 and, for an even size, of the last bin.
template <class T, int Size, int FftsPerBlock = 1, FftThreads Threads = FftThreads::along,
          int MaxPointsPerThread = detail::default_points_per_thread<T>>
class RealBlockFft {
  using Real = detail::Compute<T>;
  static constexpr bool paired = Size % 2 == 0;
  static constexpr int points = paired ? Size / 2 : Size;
  using Engine = detail::Stockham<Real, points, FftsPerBlock, Threads, MaxPointsPerThread, true>;
  static constexpr int radix = Engine::spectrum_radix;
  // Where thread 0 keeps the last bin of an even size.
  static constexpr int nyquist = Engine::points_per_thread;

 public:
  using value_type = Complex<T>;
  static constexpr int size = Size;
  static constexpr int bins = Size / 2 + 1;
  static constexpr int ffts_per_block = FftsPerBlock;
  static constexpr int threads_per_fft = Engine::threads;
  static constexpr int block_size = threads_per_fft * FftsPerBlock;
  static constexpr int storage_size = nyquist + (paired ? 1 : 0);
  static constexpr int shared_memory_size = Engine::shared_bytes;
  using Storage = value_type[storage_size];

  GNOMON_INLINE RealBlockFft(unsigned thread, void* shared) : engine_(thread, shared) {}

  [[nodiscard]] GNOMON_INLINE int index_in_block() const { return engine_.fft(); }

  /// Calls visit(n, T&) for each of this thread's samples.
  template <class Visit>
  GNOMON_INLINE void for_each_sample(Storage& data, const Visit& visit) const {
    engine_.template for_each_point<Engine::signal_radix>(data, [&](int n, value_type& value) {
      visit(paired ? 2 * n : n, value.re);
      if constexpr (paired) visit(2 * n + 1, value.im);
    });
  }

  /// For an even size: calls visit(n, value_type&) with samples n and n + 1, which one access can then move.
  template <class Visit>
  GNOMON_INLINE void for_each_sample_pair(Storage& data, const Visit& visit) const {
    static_assert(paired, "only an even size holds its samples in pairs");
    engine_.template for_each_point<Engine::signal_radix>(data, [&](int n, value_type& pair) { visit(2 * n, pair); });
  }

  /// Calls visit(k, value_type&) for each of this thread's bins, k up to Size / 2.
  template <class Visit>
  GNOMON_INLINE void for_each_bin(Storage& data, const Visit& visit) const {
    visit_bins(data, visit);
  }

  template <class Barrier = typename Engine::Barrier>
  GNOMON_INLINE void forward(Storage& data, const Barrier& barrier = {}) const {
    detail::in_compute_precision<storage_size>(data, [&](Complex<Real>* x) {
      before_forward(x);
      engine_.template run<-1>(x, barrier);
      after_forward(x, barrier);
    });
  }

  template <class Barrier = typename Engine::Barrier>
  GNOMON_INLINE void inverse(Storage& data, const Barrier& barrier = {}) const {
    detail::in_compute_precision<storage_size>(data, [&](Complex<Real>* x) {
      before_inverse(x, barrier);
      engine_.template run<1>(x, barrier);
    });
  }

  /// As BlockFft::filter.
  template <class Gain, class Barrier = typename Engine::Barrier>
  GNOMON_INLINE void filter(Storage& data, const Gain& gain, const Barrier& barrier = {}) const {
    detail::in_compute_precision<storage_size>(data, [&](Complex<Real>* x) {
      const auto multiply = [&](const Engine& engine, int leg) {
        if (leg != 0) return;
        const RealBlockFft fft(engine);
        fft.after_forward(x, barrier);
        fft.visit_bins(x, [&](int k, Complex<Real>& bin) { bin = bin * gain(k); });
        fft.before_inverse(x, barrier);
      };
      before_forward(x);
      // Long real filters spill registers in the loop.
      if constexpr (Engine::can_reuse_forward && threads_per_fft <= 32) {
        engine_.there_and_back(x, multiply, barrier);
      } else {
        engine_.template run<-1>(x, barrier);
        multiply(engine_, 0);
        engine_.template run<1>(x, barrier);
      }
    });
  }

 private:
  GNOMON_INLINE explicit RealBlockFft(const Engine& engine) : engine_(engine) {}

  template <class Value, class Visit>
  GNOMON_INLINE void visit_bins(Value* x, const Visit& visit) const {
    engine_.template for_each_point<radix>(x, [&](int k, Value& value) {
      if (paired || k < bins) visit(k, value);
    });
    if constexpr (paired) {
      if (engine_.thread() == 0) visit(points, x[nyquist]);
    }
  }

  static GNOMON_INLINE void before_forward([[maybe_unused]] Complex<Real>* x) {
    if constexpr (!paired) {
      GNOMON_UNROLL
      for (int i = 0; i < storage_size; ++i) x[i].im = 0;
    }
  }

  template <class Barrier>
  GNOMON_INLINE void after_forward([[maybe_unused]] Complex<Real>* x, [[maybe_unused]] const Barrier& barrier) const {
    if constexpr (paired) {
      x[nyquist] = {x[0].re - x[0].im, 0};
      untangle_bins<-1>(x, x[0], barrier);
    }
  }

  template <class Barrier>
  GNOMON_INLINE void before_inverse(Complex<Real>* x, const Barrier& barrier) const {
    if (engine_.thread() == 0) x[0].im = 0;
    if constexpr (paired) {
      untangle_bins<1>(x, {x[nyquist].re, 0}, barrier);
    } else {
      share_bins(x, {}, barrier);
      engine_.template for_each_point<radix>(x, [&](int k, Complex<Real>& value) {
        if (k >= bins) value = conj(engine_.shared(Size - k));
      });
    }
  }

  /// Puts the bins in shared memory, followed by thread 0's `last`.
  template <class Barrier>
  GNOMON_INLINE void share_bins(Complex<Real>* x, Complex<Real> last, const Barrier& barrier) const {
    barrier();
    engine_.template for_each_point<radix>(x, [&](int k, const Complex<Real>& value) { engine_.shared(k) = value; });
    if (engine_.thread() == 0) engine_.shared(points) = last;
    barrier();
  }

  template <int Sign, class Barrier>
  GNOMON_INLINE void untangle_bins(Complex<Real>* x, Complex<Real> last, const Barrier& barrier) const {
    share_bins(x, last, barrier);
    engine_.template for_each_butterfly<radix>([&](int j, int slot) {
      const Complex<Real> first_root = detail::root<Real, Sign, Size>(j);
      Complex<Real> roots[radix];
      GNOMON_UNROLL
      for (int r = 0; r < radix; ++r) roots[r] = first_root;
      detail::rotate_each<radix, Sign, 2 * radix>(roots);
      GNOMON_UNROLL
      for (int r = 0; r < radix; ++r) {
        const Complex<Real> mirror = engine_.shared(points - j - r * (points / radix));
        x[slot + r] = detail::untangle<Sign>(x[slot + r], mirror, roots[r]) * Real(Sign < 0 ? 0.5 : 1);
      }
    });
  }

  Engine engine_;
};

}  // namespace gnomon::device

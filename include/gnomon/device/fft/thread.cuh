#pragma once

#include <gnomon/device/fft/codelets.cuh>
#include <gnomon/device/fft/precision.cuh>
#include <gnomon/device/fft/schedule.cuh>

namespace gnomon::device {

/// A complex FFT that one thread does in its registers. Neither direction scales.
template <class T, int Size>
struct ThreadFft {
  static_assert(is_fast_length(Size), "an FFT's size must be 2^a 3^b 5^c 7^d");
  static_assert(Size <= 64, "a thread FFT holds at most 64 points; use BlockFft");
  using value_type = Complex<T>;
  static constexpr int size = Size;

  static GNOMON_INLINE void forward(value_type (&data)[Size]) { run<-1>(data); }
  static GNOMON_INLINE void inverse(value_type (&data)[Size]) { run<1>(data); }

 private:
  template <int Sign>
  static GNOMON_INLINE void run(value_type* data) {
    detail::in_compute_precision<Size>(data, [](Complex<detail::Compute<T>>* x) { detail::dft<Size, Sign>(x); });
  }
};

/// A thread's FFT between Size real samples and their Size / 2 + 1 bins. Neither direction scales.
template <class T, int Size>
struct RealThreadFft {
  static constexpr int size = Size;
  static constexpr int bins = Size / 2 + 1;

  static GNOMON_INLINE void forward(const T (&samples)[Size], Complex<T> (&spectrum)[bins]) {
    // The compiler drops the work on the zeros and on the bins that are not kept.
    Complex<Real> x[Size];
    GNOMON_UNROLL
    for (int n = 0; n < Size; ++n) x[n] = {static_cast<Real>(samples[n]), 0};
    ThreadFft<Real, Size>::forward(x);
    GNOMON_UNROLL
    for (int k = 0; k < bins; ++k) spectrum[k] = {static_cast<T>(x[k].re), static_cast<T>(x[k].im)};
  }

  /// Ignores the imaginary parts of bin 0 and, for an even size, of the last bin.
  static GNOMON_INLINE void inverse(const Complex<T> (&spectrum)[bins], T (&samples)[Size]) {
    Complex<Real> x[Size];
    GNOMON_UNROLL
    for (int k = 0; k < bins; ++k) {
      const bool own_mirror = k == 0 || 2 * k == Size;
      x[k] = {static_cast<Real>(spectrum[k].re), own_mirror ? Real{0} : static_cast<Real>(spectrum[k].im)};
      if (!own_mirror) x[Size - k] = conj(x[k]);
    }
    ThreadFft<Real, Size>::inverse(x);
    GNOMON_UNROLL
    for (int n = 0; n < Size; ++n) samples[n] = static_cast<T>(x[n].re);
  }

 private:
  using Real = detail::Compute<T>;
};

}  // namespace gnomon::device

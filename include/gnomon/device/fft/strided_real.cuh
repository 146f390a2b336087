#pragma once

// Real transforms in a StridedFft's order. The inverses ignore the imaginary parts of bin 0 and of bin Size / 2.

#include <gnomon/device/fft/strided.cuh>

namespace gnomon::device::detail {

enum class Bins : unsigned char {
  natural,  ///< Size / 2 + 1 of them.
  packed,   ///< Size / 2, with the last as the imaginary part of the first.
  full,     ///< Size.
};

/// From samples in the real parts of x.
template <Bins Layout, int Size, class Fft, class T, class Wait>
GNOMON_INLINE void real_forward(const Fft& fft, Complex<T>* x, const Wait& wait) {
  fft.for_each([&](int /*n*/, int i) { x[i].im = 0; });
  fft.template run<-1>(x, wait);
  if constexpr (Layout == Bins::packed) {
    Complex<T> last[Fft::held];
    fft.template fetch<Size / 2 + 1>(x, last, [](int /*k*/) { return Size / 2; }, wait);
    if (fft.thread() == 0) x[0].im = last[0].re;
  }
}

/// To samples in the real parts of x.
template <Bins Layout, int Size, class Fft, class T, class Wait>
GNOMON_INLINE void real_inverse(const Fft& fft, Complex<T>* x, const Wait& wait) {
  constexpr bool packed = Layout == Bins::packed;
  constexpr int count = packed ? Size / 2 : Size / 2 + 1;
  Complex<T> mirrors[Fft::held];
  const auto mirror_of = [](int k) { return k < count || 2 * k == Size ? 0 : Size - k; };
  if constexpr (Layout != Bins::full) fft.template fetch<count>(x, mirrors, mirror_of, wait);
  fft.for_each([&](int k, int i) {
    if constexpr (Layout != Bins::full) {
      if (k >= count) x[i] = packed && 2 * k == Size ? Complex<T>{mirrors[i].im, 0} : conj(mirrors[i]);
    }
    if (k == 0 || 2 * k == Size) x[i].im = 0;
  });
  fft.template run<1>(x, wait);
}

/// Calls visit(i, mirror, root) with what `untangle` needs for each of the thread's points. Threads divide Size / 2.
template <int Sign, int Size, class Fft, class T, class Visit, class Wait>
GNOMON_INLINE void for_each_mirror(const Fft& fft, Complex<T>* x, const Visit& visit, const Wait& wait) {
  Complex<T> mirrors[Fft::held];
  fft.template fetch<Size / 2>(x, mirrors, [](int k) { return k == 0 ? 0 : Size / 2 - k; }, wait);
  const Complex<T> first = Fft::held == Size / 2 ? Complex<T>{1, 0} : root<T, Sign, Size>(fft.thread());
  Complex<T> roots[Fft::held];
  fft.for_each([&](int /*k*/, int i) { roots[i] = first; });
  rotate_each<Fft::held, Sign, 2 * Fft::held>(roots);
  fft.for_each([&](int /*k*/, int i) { visit(i, mirrors[i], roots[i]); });
}

/// From pairs of samples, by an `fft` of Size / 2 points. x has room for twice the points that a thread holds.
template <Bins Layout, int Size, class Fft, class T, class Wait>
GNOMON_INLINE void folded_forward(const Fft& fft, Complex<T>* x, const Wait& wait) {
  fft.template run<-1>(x, wait);
  const auto separate = [&](int i, const Complex<T>& mirror, const Complex<T>& w) {
    x[Fft::held + i] = untangle<-1>(x[i], mirror, -w) * T(0.5);
    x[i] = untangle<-1>(x[i], mirror, w) * T(0.5);
  };
  for_each_mirror<-1, Size>(fft, x, separate, wait);
  if (Layout == Bins::packed && fft.thread() == 0) x[0].im = x[Fft::held].re;
}

template <Bins Layout, int Size, class Fft, class T, class Wait>
GNOMON_INLINE void folded_inverse(const Fft& fft, Complex<T>* x, const Wait& wait) {
  const auto join = [&](int i, Complex<T> mirror, const Complex<T>& w) {
    if (i == 0 && fft.thread() == 0) {
      mirror = {Layout == Bins::packed ? x[0].im : x[Fft::held].re, 0};
      x[0].im = 0;
    }
    x[i] = untangle<1>(x[i], mirror, w);
  };
  for_each_mirror<1, Size>(fft, x, join, wait);
  fft.template run<1>(x, wait);
}

}  // namespace gnomon::device::detail

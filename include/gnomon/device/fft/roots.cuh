#pragma once

// Roots of unity, at compile time and at run time.

#include <gnomon/device/complex.cuh>

namespace gnomon::device::detail {

/// exp(2 pi i turns / parts), for constant expressions.
GNOMON_HOST_DEVICE constexpr Complex<double> constant_root(int turns, int parts) {
  // Fold the angle into the first octant, where the series converges quickly and the symmetries are exact.
  int eighths = 8 * ((turns % parts + parts) % parts);
  const bool below = eighths > 4 * parts;
  if (below) eighths = 8 * parts - eighths;
  const bool left = eighths > 2 * parts;
  if (left) eighths = 4 * parts - eighths;
  const bool steep = eighths > parts;
  if (steep) eighths = 2 * parts - eighths;

  const double angle = 0.78539816339744830962 * eighths / parts;
  double cosine = 1;
  double sine = 1;
  for (int n = 20; n > 0; n -= 2) {
    cosine = 1 - cosine * angle * angle / (n * (n - 1));
    sine = 1 - sine * angle * angle / (n * (n + 1));
  }
  sine *= angle;
  const double re = steep ? sine : cosine;
  const double im = steep ? cosine : sine;
  return {left ? -re : re, below ? -im : im};
}

/// exp(Sign 2 pi i turns / Parts).
template <class T, int Sign, int Parts>
GNOMON_INLINE Complex<T> root(int turns) {
  Complex<T> w;
#if defined(__CUDA_ARCH__)
  // The sign comes last, so that a transform and its inverse share the work.
  const T half_turns = static_cast<T>(turns) * static_cast<T>(2.0 / Parts);
  if constexpr (is_same<T, float>) {
    sincospif(half_turns, &w.im, &w.re);
  } else {
    sincospi(half_turns, &w.im, &w.re);
  }
  if constexpr (Sign < 0) w.im = -w.im;
#else
  const Complex<double> exact = constant_root(Sign * turns, Parts);
  w = {static_cast<T>(exact.re), static_cast<T>(exact.im)};
#endif
  return w;
}

// The scalar in T, which on the CPU may be a SIMD vector.
template <class T>
GNOMON_HOST_DEVICE auto lane_of(const T& vector, int) -> decltype(+vector[0]);
template <class T>
GNOMON_HOST_DEVICE T lane_of(const T& scalar, long);
template <class T>
using Lane = decltype(lane_of(T{}, 0));

/// z exp(2 pi i Turns / Parts), without the products that are by zero or one.
template <int Turns, int Parts, class T>
GNOMON_INLINE Complex<T> rotate(const Complex<T>& z) {
  constexpr int turns = (Turns % Parts + Parts) % Parts;
  if constexpr (turns == 0) {
    return z;
  } else if constexpr (4 * turns == Parts) {
    return {-z.im, z.re};
  } else if constexpr (2 * turns == Parts) {
    return -z;
  } else if constexpr (4 * turns == 3 * Parts) {
    return {z.im, -z.re};
  } else if constexpr (8 * turns % Parts == 0) {
    // The scaling comes last so that it fuses with the butterfly's additions.
    constexpr auto half_root_two = static_cast<Lane<T>>(0.70710678118654752440);
    const Complex<T> quarter = rotate<8 * turns / Parts / 2, 4>(z);
    return {(quarter.re - quarter.im) * half_root_two, (quarter.re + quarter.im) * half_root_two};
  } else {
    constexpr Complex<double> w = constant_root(turns, Parts);
    constexpr auto cosine = static_cast<Lane<T>>(w.re);
    constexpr auto sine = static_cast<Lane<T>>(w.im);
    return {z.re * cosine - z.im * sine, z.re * sine + z.im * cosine};
  }
}

/// Multiplies x[r] by exp(Sign 2 pi i r turns / Parts) for r below Count.
template <int Count, int Sign, int Parts, class T>
GNOMON_INLINE void apply_root_powers(Complex<T>* x, int turns) {
  // Powers of one root would lose a digit by the 32nd. Two roots, a fine and a coarse, keep each chain short.
  constexpr int fine_count = Count <= 5 ? Count : Count <= 16 ? 4 : 6;
  constexpr int coarse_count = divide_up(Count, fine_count);
  Complex<T> fine[fine_count + 1];
  Complex<T> coarse[coarse_count + 1];
  fine[1] = root<T, Sign, Parts>(turns);
  if constexpr (coarse_count > 1) coarse[1] = root<T, Sign, Parts>(turns * fine_count);
  GNOMON_UNROLL
  for (int i = 2; i < fine_count; ++i) fine[i] = fine[i / 2] * fine[i - i / 2];
  GNOMON_UNROLL
  for (int i = 2; i < coarse_count; ++i) coarse[i] = coarse[i / 2] * coarse[i - i / 2];
  GNOMON_UNROLL
  for (int r = 1; r < Count; ++r) {
    const int high = r / fine_count;
    const int low = r % fine_count;
    x[r] = x[r] * (high == 0 ? fine[low] : low == 0 ? coarse[high] : coarse[high] * fine[low]);
  }
}

}  // namespace gnomon::device::detail

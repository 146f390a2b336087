#pragma once

#include <gnomon/device/scalar.cuh>

namespace gnomon::device::detail {

/// Half types are transformed in float: they round once, on the way out.
template <class T>
using Compute = Choose<is_same<T, double>, double, float>;

template <class T>
inline constexpr int default_points_per_thread = is_same<T, double> ? 16 : 32;

/// Calls `work` on the Count values of `data`, widened if need be.
template <int Count, class T, class Work>
GNOMON_INLINE void in_compute_precision(Complex<T>* data, const Work& work) {
  static_assert(is_same<T, Compute<T>> || sizeof(T) == 2, "an FFT's type must be float, double or a half type");
  if constexpr (is_same<T, Compute<T>>) {
    work(data);
  } else {
    Complex<float> wide[Count];
    GNOMON_UNROLL
    for (int i = 0; i < Count; ++i) wide[i] = {static_cast<float>(data[i].re), static_cast<float>(data[i].im)};
    work(wide);
    GNOMON_UNROLL
    for (int i = 0; i < Count; ++i) data[i] = {static_cast<T>(wide[i].re), static_cast<T>(wide[i].im)};
  }
}

/// Turns bin k of the transform of z[n] = x[2n] + i x[2n + 1] into bin k of x's (Sign -1, twice over), or back
/// (Sign 1). `mirror` is bin Size / 2 - k and `w` is exp(Sign 2 pi i k / Size).
template <int Sign, class T>
GNOMON_INLINE Complex<T> untangle(const Complex<T>& bin, const Complex<T>& mirror, const Complex<T>& w) {
  const Complex<T> odd = (bin - conj(mirror)) * w;
  return bin + conj(mirror) + (Sign < 0 ? Complex<T>{odd.im, -odd.re} : Complex<T>{-odd.im, odd.re});
}

}  // namespace gnomon::device::detail

#pragma once

// The arithmetic of the solvers. It never branches on a value, so a real number may also be a vector of them, one from
// each of several matrices. Such a type brings its own Number, and its own of the functions on float and double.

#include <gnomon/device/complex.cuh>

namespace gnomon::device {

/// A solver returns zero, one of these, or the number, from 1, of the first pivot that is zero or not positive.
inline constexpr int not_finite = -2;
inline constexpr int not_converged = -3;

namespace detail {

template <class T>
struct Number {
  using Real = T;
  /// float or double.
  using Part = T;
  using Index = int;
};
template <class T>
struct Number<Complex<T>> : Number<T> {};

template <class T>
using RealOf = typename Number<T>::Real;
template <class T>
using PartOf = typename Number<T>::Part;
template <class T>
using IndexOf = typename Number<T>::Index;
template <class T>
inline constexpr bool is_complex_number = !is_same<T, RealOf<T>>;

template <class T>
struct Pair {
  T first, second;
};

/// The gap between 1 and the next number.
template <class T>
inline constexpr PartOf<T> epsilon = static_cast<PartOf<T>>(is_same<PartOf<T>, float> ? 0x1p-23 : 0x1p-52);
template <class T>
inline constexpr PartOf<T> least_normal = static_cast<PartOf<T>>(is_same<PartOf<T>, float> ? 0x1p-126 : 0x1p-1022);

template <class T>
GNOMON_INLINE T choose(bool condition, T if_true, T if_false) {
  return condition ? if_true : if_false;
}
GNOMON_INLINE bool any_of(bool condition) { return condition; }
/// False only where skipping work is cheaper than masking it.
GNOMON_INLINE bool may_hold(bool /*condition*/) { return true; }

#if defined(__CUDA_ARCH__)
GNOMON_INLINE float absolute(float x) { return fabsf(x); }
GNOMON_INLINE double absolute(double x) { return fabs(x); }

// These improve an instruction's guess to the last place or so. The library's forms branch, which would keep the
// compiler from overlapping them with other work. Zero and infinity give NaN.
GNOMON_INLINE float one_over(float x) {
  float guess;
  asm("rcp.approx.f32 %0, %1;" : "=f"(guess) : "f"(x));
  return fmaf(fmaf(-x, guess, 1.0F), guess, guess);
}
GNOMON_INLINE double one_over(double x) {
  // The instruction cannot return a subnormal number.
  double guess;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(0.25 * x));
  guess *= 0.25;
  const double error = fma(-x, guess, 1.0);
  guess = fma(fma(error, error, error), guess, guess);
  return fma(fma(-x, guess, 1.0), guess, guess);
}
GNOMON_INLINE float inverse_root(float x) {
  float guess;
  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(guess) : "f"(x));
  return fmaf(fmaf(-x * guess, guess, 1.0F), 0.5F * guess, guess);
}
GNOMON_INLINE double inverse_root(double x) {
  double guess;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(x));
  const double error = fma(-x * guess, guess, 1.0);
  return fma(fma(0.375, error, 0.5), error * guess, guess);
}
#else
GNOMON_INLINE float absolute(float x) { return __builtin_fabsf(x); }
GNOMON_INLINE double absolute(double x) { return __builtin_fabs(x); }
GNOMON_INLINE float one_over(float x) { return 1 / x; }
GNOMON_INLINE double one_over(double x) { return 1 / x; }
GNOMON_INLINE float inverse_root(float x) { return 1 / __builtin_sqrtf(x); }
GNOMON_INLINE double inverse_root(double x) { return 1 / __builtin_sqrt(x); }
#endif

/// Of a positive normal number, given its inverse_root.
template <class Real>
GNOMON_INLINE Real square_root(const Real& x, const Real& inverse) {
  const Real guess = x * inverse;
  return guess + (x - guess * guess) * (Real(0.5F) * inverse);
}

/// The magnitude with its mantissa cleared.
GNOMON_INLINE float exponent_part(float x) { return bits_as<float>(bits_as<unsigned>(x) & 0x7f800000U); }
GNOMON_INLINE double exponent_part(double x) {
  return bits_as<double>(bits_as<unsigned long long>(x) & 0x7ffULL << 52);
}

template <class Real>
GNOMON_INLINE Complex<Real> choose(bool condition, Complex<Real> a, Complex<Real> b) {
  return {choose(condition, a.re, b.re), choose(condition, a.im, b.im)};
}

/// A real number as a T.
template <class T, class From>
GNOMON_INLINE T number(const From& real) {
  if constexpr (is_complex_number<T>) {
    return {RealOf<T>(real), RealOf<T>(0)};
  } else {
    return T(real);
  }
}

template <class T>
GNOMON_INLINE RealOf<T> real_part(const T& x) {
  if constexpr (is_complex_number<T>) {
    return x.re;
  } else {
    return x;
  }
}

template <bool Wanted = true, class T>
GNOMON_INLINE T conjugate(const T& x) {
  if constexpr (Wanted && is_complex_number<T>) {
    return conj(x);
  } else {
    return x;
  }
}

template <class T>
GNOMON_INLINE RealOf<T> squared(const T& x) {
  if constexpr (is_complex_number<T>) {
    return norm(x);
  } else {
    return x * x;
  }
}

/// |re| + |im|, which is what LAPACK chooses pivots by.
template <class T>
GNOMON_INLINE RealOf<T> size(const T& x) {
  if constexpr (is_complex_number<T>) {
    return absolute(x.re) + absolute(x.im);
  } else {
    return absolute(x);
  }
}

/// NaN if either is.
template <class Real>
GNOMON_INLINE Real greater_of(const Real& a, const Real& b) {
  return choose(a > b || a != a, a, b);  // NOLINT(misc-redundant-expression)
}

template <class Real>
GNOMON_INLINE auto is_finite(const Real& x) {
  return x * Real(0) == Real(0);
}

/// The modulus, or up to 8% less.
template <class T>
GNOMON_INLINE RealOf<T> rough_modulus(const T& x) {
  if constexpr (is_complex_number<T>) {
    const RealOf<T> re = absolute(x.re);
    const RealOf<T> im = absolute(x.im);
    const RealOf<T> root_half(static_cast<PartOf<T>>(0.7071));
    return greater_of(re * root_half + im * root_half, choose(re > im, re, im));
  } else {
    return absolute(x);
  }
}

/// A power of two near a magnitude, which has a reciprocal. Dividing by it is exact, and makes squaring safe.
template <class Real>
GNOMON_INLINE Real power_near(const Real& magnitude) {
  const Real power = exponent_part(magnitude);
  const Real least(4 * least_normal<Real>);
  return choose(power < least, least, power);
}

template <class T>
GNOMON_INLINE T reciprocal(const T& x) {
  if constexpr (is_complex_number<T>) {
    const RealOf<T> scale = one_over(power_near(size(x)));
    const T scaled = x * scale;
    return conj(scaled) * one_over(norm(scaled)) * scale;
  } else {
    return one_over(x);
  }
}

/// a + b c, as fused operations alone.
template <class T>
GNOMON_INLINE T plus_product(const T& a, const T& b, const T& c) {
  if constexpr (is_complex_number<T>) {
    return {a.re + b.re * c.re - b.im * c.im, a.im + b.re * c.im + b.im * c.re};
  } else {
    return a + b * c;
  }
}

template <class T>
GNOMON_INLINE T minus_product(const T& a, const T& b, const T& c) {
  if constexpr (is_complex_number<T>) {
    return {a.re - b.re * c.re + b.im * c.im, a.im - b.re * c.im - b.im * c.re};
  } else {
    return a - b * c;
  }
}

/// Divides by multiplying, also by a number so small that its reciprocal would overflow.
template <class T>
struct Divisor {
  RealOf<T> boost;
  T inverse;

  static GNOMON_INLINE Divisor of(const T& divisor) {
    using Real = RealOf<T>;
    const Real lift = choose(size(divisor) < Real(64 * least_normal<T>), Real(128 / epsilon<T>), Real(1));
    return {lift, reciprocal(divisor * lift)};
  }
  GNOMON_INLINE T operator()(const T& x) const { return x * boost * inverse; }

  /// Corrects the quotient, so that equal rows cancel exactly.
  [[nodiscard]] GNOMON_INLINE T exactly(const T& x, const T& divisor) const {
    const T guess = (*this)(x);
    return plus_product(guess, minus_product(x * boost, guess, divisor * boost), inverse);
  }
};

template <class Mask, class T>
GNOMON_INLINE void swap_if(const Mask& condition, T& a, T& b) {
  const T first = a;
  const T second = b;
  a = choose(condition, second, first);
  b = choose(condition, first, second);
}

/// Puts `value` in `place`, and returns what was there.
template <class T>
GNOMON_INLINE T exchanged(T& place, const T& value) {
  const T before = place;
  place = value;
  return before;
}

/// `status`, or if that is zero and `happened`, `code`.
template <class Index, class Mask>
GNOMON_INLINE Index noted(const Index& status, const Mask& happened, int code) {
  return choose(status == Index(0) && happened, Index(code), status);
}

}  // namespace detail
}  // namespace gnomon::device

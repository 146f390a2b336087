#pragma once

// Conversion between element types, with the same results on the CPU and the GPU.

#include <gnomon/device/scalar.cuh>

namespace gnomon::kernels {

using device::Complex;
using device::detail::Choose;
using device::detail::is_same;

/// A complex number that is aligned only as its parts are, as std::complex is.
template <class T>
struct LooseComplex {
  using value_type = T;
  T re;
  T im;
};

/// Neighbouring elements that one access moves.
template <class T, int Count>
struct alignas(alignof(T) * Count) Pack {
  T items[Count];
};

template <class T>
inline constexpr bool is_complex_type = false;
template <class T>
inline constexpr bool is_complex_type<Complex<T>> = true;
template <class T>
inline constexpr bool is_complex_type<LooseComplex<T>> = true;

template <class T>
inline constexpr bool is_mini_float = false;
template <class Bits, int Exponent, int Mantissa, device::Overflow Rule>
inline constexpr bool is_mini_float<device::MiniFloat<Bits, Exponent, Mantissa, Rule>> = true;

template <class T>
inline constexpr bool is_wide_float = is_same<T, float> || is_same<T, double>;

template <class Integer, class Float>
GNOMON_INLINE Integer saturate(Float value) {
  constexpr bool is_signed = static_cast<Integer>(-1) < Integer{1};
  constexpr auto largest = static_cast<Integer>(~0ULL >> (64 - 8 * sizeof(Integer) + (is_signed ? 1 : 0)));
  constexpr auto smallest = static_cast<Integer>(~largest);
  if (value >= static_cast<Float>(largest)) return largest;
  if (value > static_cast<Float>(smallest)) return static_cast<Integer>(value);
  return value <= static_cast<Float>(smallest) ? smallest : Integer{0};
}

template <class To, class From>
GNOMON_INLINE To convert(const From& from) {
  if constexpr (is_same<To, From>) {
    return from;
  } else if constexpr (is_complex_type<To>) {
    using Part = typename To::value_type;
    if constexpr (is_complex_type<From>) {
      return {convert<Part>(from.re), convert<Part>(from.im)};
    } else {
      return {convert<Part>(from), Part{}};
    }
  } else if constexpr (is_mini_float<From>) {
    return convert<To>(static_cast<float>(from));
  } else if constexpr (is_mini_float<To>) {
    return To(static_cast<Choose<is_same<From, float>, float, double>>(from));
  } else if constexpr (is_wide_float<From> && !is_wide_float<To> && !is_same<To, bool>) {
    return saturate<To>(from);
  } else {
    return static_cast<To>(from);  // NOLINT(bugprone-signed-char-misuse): int8 holds numbers
  }
}

/// `scale` times `from`, or times its conjugate, worked out in float, or in double if either type needs that.
template <class To, class From>
GNOMON_INLINE To convert_scaled(const From& from, double scale, bool conjugate) {
  if constexpr (is_complex_type<To>) {
    using Part = typename To::value_type;
    if constexpr (is_complex_type<From>) {
      return {convert_scaled<Part>(from.re, scale, false),
              convert_scaled<Part>(from.im, conjugate ? -scale : scale, false)};
    } else {
      return {convert_scaled<Part>(from, scale, false), Part{}};
    }
  } else {
    constexpr bool narrow = (is_same<From, float> || is_mini_float<From>) && !is_same<To, double>;
    using Wide = Choose<narrow, float, double>;
    return convert<To>(convert<Wide>(from) * static_cast<Wide>(scale));
  }
}

}  // namespace gnomon::kernels

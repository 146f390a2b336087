#pragma once

#include <gnomon/device/scalar.cuh>

// CUDA's narrow types, whose headers are slow to compile.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
struct __half;
struct __nv_bfloat16;
struct __nv_fp8_e4m3;
struct __nv_fp8_e5m2;
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace gnomon::device {

/// As a product's type: the operands are floats, which tensor cores round to 11 significant bits.
struct TFloat32;

namespace detail {

template <class T, class... Others>
inline constexpr bool is_one_of = (is_same<T, Others> || ...);

/// Our own name for a type.
template <class T>
using Native =
    Choose<is_same<T, __half>, Half,
           Choose<is_same<T, __nv_bfloat16>, BFloat16,
                  Choose<is_same<T, __nv_fp8_e4m3>, Float8E4M3, Choose<is_same<T, __nv_fp8_e5m2>, Float8E5M2, T>>>>;

template <class T>
using Stored = Choose<is_same<T, TFloat32>, float, T>;

template <class T>
inline constexpr bool has_two_parts = false;
template <class T>
inline constexpr bool has_two_parts<Complex<T>> = true;

template <class T>
inline constexpr bool is_integer = !__is_class(T) && !is_one_of<T, float, double>;

/// The type to add values of two types in: as wide as either, and 32 bits at least.
template <class A, class B = A>
struct Widened {
  using Integer = Choose<(sizeof(A) < 4 && sizeof(B) < 4), int, Choose<(sizeof(A) >= sizeof(B)), A, B>>;
  using type = Choose<is_integer<A> && is_integer<B>, Integer, Choose<is_one_of<double, A, B>, double, float>>;
};
template <class A, class B>
struct Widened<Complex<A>, B> {
  using type = Complex<typename Widened<A, B>::type>;
};
template <class A, class B>
struct Widened<A, Complex<B>> : Widened<Complex<B>, A> {};
template <class A, class B>
struct Widened<Complex<A>, Complex<B>> : Widened<Complex<A>, B> {};
template <class A, class B = A>
using Wide = typename Widened<Stored<A>, Stored<B>>::type;

/// The type to scale and add values of type T in. The others are rounded to it, but never cut to integers.
template <class T, class... Others>
using ForScaling = Choose<is_integer<T> && !(is_integer<Others> && ...), double, T>;

template <class To, class From>
GNOMON_INLINE To convert(const From& from) {
  if constexpr (is_same<To, From>) {
    return from;
  } else if constexpr (has_two_parts<To> && has_two_parts<From>) {
    return {convert<typename To::value_type>(from.re), convert<typename To::value_type>(from.im)};
  } else if constexpr (has_two_parts<To>) {
    return {convert<typename To::value_type>(from), {}};
  } else if constexpr (__is_class(From) || (__is_class(To) && !is_one_of<From, float, double>)) {
    static_assert(!has_two_parts<From>, "a complex number does not convert to a real one");
    return convert<To>(static_cast<float>(from));
  } else {
    return static_cast<To>(from);
  }
}

template <class T>
GNOMON_INLINE bool is_nought(const T& value) {
  if constexpr (has_two_parts<T>) {
    return value.re == 0 && value.im == 0;
  } else {
    return value == 0;
  }
}

}  // namespace detail

/// The types of a product's operands, where they differ, and of its sums.
template <class A, class B = A, class Sum = detail::Wide<A, B>>
struct GemmTypes {
  static_assert(detail::is_same<Sum, detail::Wide<Sum>>, "sums need a type of 32 bits or more");
  static_assert(!detail::is_integer<Sum> || detail::is_integer<detail::Wide<A, B>>,
                "integer sums need integer operands");
  static_assert(detail::is_same<A, TFloat32> == detail::is_same<B, TFloat32>, "TFloat32 is for both operands or none");

  using a_type = detail::Stored<A>;
  using b_type = detail::Stored<B>;
  using sum_type = Sum;
  using NativeA = detail::Native<A>;
  using NativeB = detail::Native<B>;

  static constexpr bool is_fp8 =
      detail::is_one_of<NativeA, Float8E4M3, Float8E5M2> && detail::is_one_of<NativeB, Float8E4M3, Float8E5M2>;
  static constexpr bool is_int8 =
      detail::is_one_of<A, signed char, unsigned char> && detail::is_one_of<B, signed char, unsigned char>;
  /// From compute capability 8.0, or 8.9 for FP8.
  static constexpr bool has_tensor_cores =
      detail::is_same<Sum, detail::Wide<A>> &&
      (is_fp8 || is_int8 ||
       (detail::is_same<NativeA, NativeB> && detail::is_one_of<NativeA, Half, BFloat16, TFloat32, double>));
};

namespace detail {

template <class T>
struct AsTypes {
  using type = GemmTypes<T>;
};
template <class A, class B, class Sum>
struct AsTypes<GemmTypes<A, B, Sum>> {
  using type = GemmTypes<A, B, Sum>;
};
template <class T>
using TypesOf = typename AsTypes<T>::type;

}  // namespace detail
}  // namespace gnomon::device

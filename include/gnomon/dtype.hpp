#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <gnomon/device/scalar.cuh>
#include <gnomon/export.hpp>
#include <string_view>
#include <type_traits>

namespace gnomon {

/// The type of an array's elements.
enum class Dtype : std::uint8_t {
  boolean,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float4_e2m1,    ///< One FP4 value in the low half of a byte.
  float4_e2m1x2,  ///< Two FP4 values in a byte. It can be copied and permuted, but not converted.
  float8_e4m3,
  float8_e5m2,
  float16,
  bfloat16,
  float32,
  float64,
  complex32,  ///< Two float16.
  complex64,
  complex128,
};

using device::BFloat16;
using device::Float4E2M1;
using device::Float8E4M3;
using device::Float8E5M2;
using device::Half;
using ComplexHalf = device::Complex<Half>;

/// The bytes that one element takes.
constexpr std::size_t size_of(Dtype dtype) {
  using enum Dtype;
  switch (dtype) {
    case int16:
    case uint16:
    case float16:
    case bfloat16: return 2;
    case int32:
    case uint32:
    case float32:
    case complex32: return 4;
    case int64:
    case uint64:
    case float64:
    case complex64: return 8;
    case complex128: return 16;
    default: return 1;
  }
}

constexpr bool is_complex(Dtype dtype) { return dtype >= Dtype::complex32; }

/// True for the floating-point types, real or complex.
constexpr bool is_floating(Dtype dtype) { return dtype >= Dtype::float4_e2m1; }

/// The type of a complex type's parts; any other type is returned as it is.
constexpr Dtype real_dtype(Dtype dtype) {
  using enum Dtype;
  switch (dtype) {
    case complex32: return float16;
    case complex64: return float32;
    case complex128: return float64;
    default: return dtype;
  }
}

/// The complex type that holds `dtype`'s values: complex128 for integers, as in NumPy.
constexpr Dtype complex_dtype(Dtype dtype) {
  using enum Dtype;
  const Dtype part = real_dtype(dtype);
  if (part == float16) return complex32;
  return part == float64 || !is_floating(part) ? complex128 : complex64;
}

/// The name that NumPy, ml_dtypes or PyTorch gives the type, such as "float32" or "float8_e4m3fn".
GNOMON_API std::string_view name_of(Dtype dtype);

/// The inverse of name_of. Throws TypeError for an unknown name.
GNOMON_API Dtype dtype_named(std::string_view name);

/// The Dtype of a C++ type.
template <class Element>
consteval Dtype dtype_of() {
  using T = std::remove_cv_t<Element>;
  using enum Dtype;
  if constexpr (std::is_same_v<T, bool>)
    return boolean;
  else if constexpr (std::is_integral_v<T> && std::is_signed_v<T>)
    return sizeof(T) == 1 ? int8 : sizeof(T) == 2 ? int16 : sizeof(T) == 4 ? int32 : int64;
  else if constexpr (std::is_integral_v<T>)
    return sizeof(T) == 1 ? uint8 : sizeof(T) == 2 ? uint16 : sizeof(T) == 4 ? uint32 : uint64;
  else if constexpr (std::is_same_v<T, Float4E2M1>)
    return float4_e2m1;
  else if constexpr (std::is_same_v<T, Float8E4M3>)
    return float8_e4m3;
  else if constexpr (std::is_same_v<T, Float8E5M2>)
    return float8_e5m2;
  else if constexpr (std::is_same_v<T, Half>)
    return float16;
  else if constexpr (std::is_same_v<T, BFloat16>)
    return bfloat16;
  else if constexpr (std::is_same_v<T, float>)
    return float32;
  else if constexpr (std::is_same_v<T, double>)
    return float64;
  else {
    using Part = typename T::value_type;
    static_assert(std::is_same_v<T, std::complex<Part>> || std::is_same_v<T, device::Complex<Part>>,
                  "Gnomon has no dtype for this element type");
    static_assert(real_dtype(complex_dtype(dtype_of<Part>())) == dtype_of<Part>(),
                  "a complex element's parts must be Half, float or double");
    return complex_dtype(dtype_of<Part>());
  }
}

}  // namespace gnomon

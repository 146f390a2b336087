#pragma once

// The dtype that operands of different dtypes meet in.

#include <gnomon/dtype.hpp>

#include "core/shared.hpp"

namespace gnomon {

/// FP8 and FP4.
constexpr bool is_narrow(Dtype dtype) { return is_floating(dtype) && size_of(dtype) == 1; }

/// NumPy's promotion, for types of which at least one is floating. Two narrow types that differ meet in bfloat16.
GNOMON_SHARED Dtype promoted(Dtype a, Dtype b);

/// float32 at least, and complex if `dtype` is.
constexpr Dtype accumulator_for(Dtype dtype) {
  const Dtype part = real_dtype(dtype) == Dtype::float64 ? Dtype::float64 : Dtype::float32;
  return is_complex(dtype) ? complex_dtype(part) : part;
}

/// What solvers work in: integers alone in float64, and narrow types in float32.
inline Dtype working_dtype(Dtype a, Dtype b) {
  return is_floating(a) || is_floating(b) ? accumulator_for(promoted(a, b)) : Dtype::float64;
}

/// LAPACK's s, d, c or z, for a working dtype.
constexpr char letter_of(Dtype dtype) {
  return "sdcz"[(is_complex(dtype) ? 2 : 0) + (real_dtype(dtype) == Dtype::float64 ? 1 : 0)];
}

}  // namespace gnomon

#pragma once

// The dtypes and the arithmetic that a product is made in.

#include <gnomon/linalg/matmul.hpp>

#include "core/promotion.hpp"

namespace gnomon::linalg {

constexpr bool is_fp8(Dtype dtype) { return dtype == Dtype::float8_e4m3 || dtype == Dtype::float8_e5m2; }
constexpr bool is_packed(Dtype dtype) { return dtype == Dtype::float4_e2m1x2; }
constexpr std::int64_t values_an_element(Dtype dtype) { return is_packed(dtype) ? 2 : 1; }

/// The values of a narrow type that share a scale.
constexpr std::int64_t block_size(Dtype dtype) { return is_fp8(dtype) ? 32 : 16; }

constexpr bool rounds_operands(Arithmetic arithmetic) {
  return arithmetic == Arithmetic::tf32 || arithmetic == Arithmetic::bfloat16 || arithmetic == Arithmetic::float16;
}

}  // namespace gnomon::linalg

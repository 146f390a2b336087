#pragma once

// What transforms, filters and convolutions ask of their operands alike.

#include <gnomon/fft/transform.hpp>
#include <initializer_list>

namespace gnomon::fft {

/// The real type of a result that is made from `spec`: float16, float32 or float64.
/// Throws TypeError if the dtype holds no numbers, and ValueError if the array has no axis.
Dtype result_precision(std::string_view operation, std::string_view operand, const Spec& spec);

/// float32 or float64: what the arithmetic for such a result is done in.
constexpr Dtype working_precision(Dtype result) {
  return real_dtype(result) == Dtype::float64 ? Dtype::float64 : Dtype::float32;
}

/// The dtype that NumPy and SciPy give such a result: they have none in half precision.
constexpr Dtype at_least_single(Dtype result) {
  return is_complex(result) ? complex_dtype(working_precision(result)) : working_precision(result);
}

/// `wanted`, once it is known to be complex if `natural` is, and at least as wide. Throws TypeError otherwise.
Dtype widened_dtype(std::string_view operation, Dtype natural, Dtype wanted);

/// The spec of a caller's output as a problem states it, once it is known to be writable and to have `shape`.
Spec checked_output(std::string_view operation, const Spec& output, const Dims& shape, Device device);

/// A dense result, in C order or in the order that the axes of `like` have in memory.
Spec dense_result(Dtype dtype, const Dims& shape, const Spec& like, ResultLayout layout);

}  // namespace gnomon::fft

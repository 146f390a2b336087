#include "fft/operands.hpp"

#include "core/format.hpp"
#include "core/geometry.hpp"
#include "plan/schedule.hpp"

namespace gnomon::fft {

Dtype result_precision(std::string_view operation, std::string_view operand, const Spec& spec) {
  if (spec.dtype == Dtype::float4_e2m1x2) {
    fail<TypeError>("{}: {} is {}, whose elements hold two values each", operation, operand, spec.dtype);
  }
  if (spec.rank() == 0) fail<ValueError>("{}: {} is a scalar; expected at least one axis", operation, operand);
  return real_dtype(complex_dtype(spec.dtype));
}

Dtype widened_dtype(std::string_view operation, Dtype natural, Dtype wanted) {
  const Dtype part = real_dtype(wanted);
  const bool supported = part == Dtype::float16 || part == Dtype::float32 || part == Dtype::float64;
  if (!supported || is_complex(wanted) != is_complex(natural) || size_of(wanted) < size_of(natural)) {
    fail<TypeError>("{}: the result cannot be {}; expected {} or a wider {} type", operation, wanted, natural,
                    is_complex(natural) ? "complex" : "real");
  }
  return wanted;
}

Spec checked_output(std::string_view operation, const Spec& output, const Dims& shape, Device device) {
  require_on(device, operation, "the output", output);
  if (output.shape != shape) {
    fail<ValueError>("{}: the output has shape {}, but the result has shape {}", operation, output.shape, shape);
  }
  require_writable(operation, "the output", output);
  return canonical(output);
}

Spec dense_result(Dtype dtype, const Dims& shape, const Spec& like, ResultLayout layout) {
  const bool in_c_order = layout == ResultLayout::row_major || std::cmp_not_equal(shape.size(), like.rank());
  return canonical(in_c_order ? Spec::contiguous(dtype, shape, like.device)
                              : Spec::ordered(dtype, shape, like.axis_order(), like.device));
}

}  // namespace gnomon::fft

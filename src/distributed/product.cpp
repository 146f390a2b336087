#include "distributed/product.hpp"

namespace gnomon::distributed {

Spec matrix_spec(Dtype dtype, std::int64_t rows, std::int64_t columns, bool by_columns, Device device) {
  return Spec::ordered(dtype, {rows, columns}, by_columns ? Dims{1, 0} : Dims{0, 1}, device);
}

void LocalProducts::multiply(const ConstView& a, const ConstView& b, Addend addend, const ConstView& sums,
                             const View& d, bool finishes, const std::optional<Window>& window) const {
  using linalg::Bias;
  linalg::MatmulOperands operands{
      .a = a, .b = b, .a_scale = operands_.a_scale, .b_scale = operands_.b_scale, .alpha = operands_.alpha};
  if (addend == Addend::sums) {
    operands.c = sums;
    operands.beta = 1;
  } else if (addend == Addend::callers && c_) {
    operands.c = window ? c_->sliced(window->axis, window->first, window->count) : *c_;
    operands.c_scale = operands_.c_scale;
    operands.beta = operands_.beta;
  }
  linalg::MatmulOptions options{
      .arithmetic = options_.arithmetic, .preferences = options_.preferences, .provider = options_.provider};
  linalg::MatmulParts<View> results{d};
  if (finishes) {
    options = options_;
    results = results_;
    results.d = d;
    operands.bias = operands_.bias;
    operands.auxiliary = operands_.auxiliary;
    operands.auxiliary_scale = operands_.auxiliary_scale;
    operands.d_scale = operands_.d_scale;
    if (window && options.bias == (window->axis == 0 ? Bias::per_row : Bias::per_column))
      operands.bias = operands.bias->sliced(window->axis == 0 ? 0 : -1, window->first, window->count);
  }
  options.result_dtype = d.dtype();
  linalg::MatmulSpecs specs = operands.specs();
  specs.d = d.spec();
  linalg::MatmulPlan(context_, specs, options).execute(context_, operands, results);
}

}  // namespace gnomon::distributed

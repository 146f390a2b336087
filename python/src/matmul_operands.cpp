#include "matmul_operands.hpp"

#include "matmul/types.hpp"

namespace gnomon::python {
namespace {

using linalg::MatmulOperands;

linalg::StructuredView factor_from(const ConstView& array, const FactorForm& form) {
  if (!form.conjugate && !form.reversed) return {array, form.structure};
  const ConstView plain = form.conjugate ? array.conjugated() : array;
  const std::int64_t length = form.reversed && plain.spec().rank() > 0 ? plain.shape().back() : 0;
  return {length > 0 ? plain.sliced(-1, length - 1, length, -1) : plain, form.structure};
}

bool is_column_major(const ConstView& matrices) {
  const Dims order = matrices.spec().axis_order();
  return order.size() > 1 && order.back() + 2 == std::ssize(order);
}

/// A vector has a value for each row, so only a row, (..., 1, N), has one for each column.
linalg::Bias bias_of(const std::optional<ConstView>& bias) {
  if (!bias) return linalg::Bias::none;
  const Dims& shape = bias->shape();
  return shape.size() > 1 && shape.end()[-2] == 1 && shape.back() != 1 ? linalg::Bias::per_column
                                                                       : linalg::Bias::per_row;
}

/// The result follows c, or else the epilog's liking, or else the first general factor.
bool likes_columns(const MatmulOperands& operands, const linalg::MatmulOptions& options) {
  if (operands.c) return is_column_major(*operands.c);
  const bool a_is_general = operands.a.structure.kind == linalg::Structure::Kind::general;
  return options.bias == linalg::Bias::per_row || options.keep_auxiliary || operands.auxiliary ||
         options.bias_gradient == linalg::BiasGradient::b_columns ||
         is_column_major(a_is_general ? operands.a.array : operands.b.array);
}

/// As in nvmath-python, a product of narrow types is of c's type, or else of a's; and beside a narrow result, GELU's
/// auxiliary values are of c's type, or else float16.
void set_narrow_defaults(const MatmulOperands& operands, const View* out, linalg::MatmulOptions& options) {
  const auto dtype = [](const linalg::StructuredView& factor) {
    return factor.structure.kind == linalg::Structure::Kind::two_four ? factor.structure.compression.dtype
                                                                      : factor.array.dtype();
  };
  if (!is_narrow(dtype(operands.a)) || !is_narrow(dtype(operands.b))) return;
  const Dtype result = options.result_dtype.value_or(out != nullptr ? out->dtype()
                                                     : operands.c   ? operands.c->dtype()
                                                                    : dtype(operands.a));
  options.result_dtype = result;
  if (is_narrow(result) && options.keep_auxiliary && options.activation == linalg::Activation::gelu &&
      !options.auxiliary_dtype)
    options.auxiliary_dtype = operands.c && size_of(operands.c->dtype()) > 1 ? operands.c->dtype() : Dtype::float16;
}

/// Python gets an amax, and the sums of a batch, with a last axis of one element.
View output_as_column(Call& call, const Spec& spec) {
  Spec column = spec;
  column.shape.push_back(1);
  column.strides.push_back(1);
  return {call.output(column).data(), spec};
}

}  // namespace

MatmulOperands import_operands(Call& call, const nb::tuple& given, const MatmulRequest& request) {
  const auto optional = [&](std::size_t i, const char* name, bool may_be_number = false) -> std::optional<ConstView> {
    if (i >= given.size() || given[i].is_none()) return std::nullopt;
    const nb::handle item = given[i];
    return may_be_number && nb::isinstance<nb::float_>(item) ? call.constant(nb::cast<float>(item))
                                                             : call.input(name, item);
  };
  return {factor_from(call.input("a", given[0]), request.factors[0]),
          factor_from(call.input("b", given[1]), request.factors[1]),
          optional(2, "c"),
          optional(3, "bias"),
          optional(4, "the auxiliary input"),
          optional(5, "the scale of a"),
          optional(6, "the scale of b"),
          optional(7, "the scale of c"),
          optional(8, "the scale of d", true),
          optional(9, "aux_quantization_scale", true),
          optional(10, "the epilog's data")};
}

linalg::MatmulOptions options_for(const Call& call, const MatmulOperands& operands, const MatmulRequest& request,
                                  const View* out) {
  linalg::MatmulOptions options = request.options;
  options.bias = bias_of(operands.bias);
  if (call.package().allocates && likes_columns(operands, options))
    options.result_layout = linalg::ResultLayout::column_major;
  set_narrow_defaults(operands, out, options);
  return options;
}

void add_companions(Call& call, const linalg::MatmulParts<Spec>& specs, linalg::MatmulParts<View>& results) {
  if (specs.auxiliary) results.auxiliary = call.output(*specs.auxiliary);
  if (const auto& sums = specs.bias_gradient)
    results.bias_gradient = sums->rank() > 1 ? output_as_column(call, *sums) : call.output(*sums);
  if (specs.amax) results.amax = output_as_column(call, *specs.amax);
  if (specs.auxiliary_amax) results.auxiliary_amax = output_as_column(call, *specs.auxiliary_amax);
  if (specs.d_block_scales) results.d_block_scales = call.output(*specs.d_block_scales);
}

}  // namespace gnomon::python

#include "matmul/epilog_problem.hpp"

#include "core/format.hpp"
#include "core/geometry.hpp"
#include "matmul/types.hpp"

namespace gnomon::linalg {
namespace {

/// The dtype of what accompanies a result: the result's, but for a narrow one, which would lose too much.
Dtype companion_dtype(const Problem& problem) {
  const Dtype result = problem.specs[Role::d]->dtype;
  return is_narrow(result) ? Dtype::bfloat16 : result;
}

Spec auxiliary_spec(const Problem& problem, std::optional<Dtype> dtype) {
  const bool mask = uses_mask(problem.activation);
  const Dims shape =
      problem.batched({mask ? round_up(divide_up(problem.m, 8), 16) : round_up(problem.m, 8), problem.n});
  return Spec::ordered(mask ? Dtype::uint8 : dtype.value_or(companion_dtype(problem)), shape,
                       matrix_order(shape.size(), true), problem.specs[Role::d]->device);
}

void state_bias(Problem& problem) {
  std::optional<Spec>& bias = problem.specs[Role::bias];
  if (problem.bias == Bias::none) {
    if (bias)
      fail<ValueError>("{}: there is a bias, but the options do not say whether it is per row or per column",
                       operation);
    return;
  }
  // One value serves a single column, whatever it is called.
  if (bias && bias->rank() >= 2 && bias->shape.end()[-2] == 1 && problem.n == 1) problem.bias = Bias::per_column;
  const bool per_row = problem.bias == Bias::per_row;
  const std::int64_t length = per_row ? problem.m : problem.n;
  if (!bias) bias = Spec::contiguous(companion_dtype(problem), {length}, problem.specs[Role::d]->device);
  const Dims matrix = per_row ? Dims{length, 1} : Dims{1, length};
  if (bias->shape != Dims{length} && (bias->rank() < 2 || Dims(bias->shape.end() - 2, bias->shape.end()) != matrix)) {
    fail<ValueError>("{}: bias has shape {}; expected ({},), or a shape that ends in {}", operation, bias->shape,
                     length, matrix);
  }
  if (is_complex(bias->dtype) && !is_complex(problem.accumulator)) {
    fail<TypeError>("{}: bias is {}, but the result is real", operation, bias->dtype);
  }
  static_cast<void>(repeated_bias(problem));
}

/// What only GELU's auxiliary values may have.
void check_auxiliary_options(const Problem& problem, const MatmulOptions& options) {
  const bool writes = options.keep_auxiliary && problem.activation == Activation::gelu;
  const bool has_values = writes || problem.activation == Activation::gelu_gradient;
  if (options.auxiliary_amax && !writes)
    fail<ValueError>("{}: auxiliary_amax needs activation gelu with keep_auxiliary", operation);
  if ((options.auxiliary_dtype || problem.has(Role::auxiliary_scale)) && !has_values)
    fail<ValueError>("{}: a dtype or a scale is given for auxiliary values, but GELU keeps or reads none", operation);
  const Dtype dtype = options.auxiliary_dtype.value_or(Dtype::float32);
  if (!is_floating(dtype) || is_complex(dtype) || is_packed(dtype))
    fail<TypeError>("{}: auxiliary_dtype is {}; expected a real floating type", operation, dtype);
}

void state_auxiliary(Problem& problem, const MatmulOptions& options) {
  check_auxiliary_options(problem, options);
  const bool keep = options.keep_auxiliary;
  const bool reads = is_gradient(problem.activation);
  if (keep && (reads || problem.activation == Activation::none))
    fail<ValueError>("{}: keep_auxiliary needs activation relu or gelu", operation);
  std::optional<Spec>& recorded = problem.specs[Role::recorded];
  if (recorded && !reads) fail<ValueError>("{}: auxiliary is read only by the gradient of an activation", operation);
  if (!keep && !reads) return;
  const Spec expected = auxiliary_spec(problem, options.auxiliary_dtype);
  if (keep) {
    problem.specs[Role::auxiliary] = expected;
    return;
  }
  if (!recorded) recorded = expected;
  if (recorded->shape != expected.shape) {
    fail<ValueError>("{}: auxiliary has shape {}; for this result it must have shape {}", operation, recorded->shape,
                     expected.shape);
  }
  const bool is_real_number = is_floating(recorded->dtype) && !is_complex(recorded->dtype);
  if (uses_mask(problem.activation) ? recorded->dtype != Dtype::uint8 : !is_real_number) {
    fail<TypeError>("{}: auxiliary is {}; expected {}", operation, recorded->dtype, expected.dtype);
  }
}

void check_scales(const Problem& problem) {
  for (const Role role : {Role::a_scale, Role::b_scale, Role::c_scale, Role::d_scale, Role::auxiliary_scale}) {
    if (!problem.has(role) || (problem.block_scaled && role <= Role::b_scale)) continue;
    const Spec& scale = *problem.specs[role];
    const char* name = role_name(role);
    if (scale.dtype != Dtype::float32) fail<TypeError>("{}: {} is {}; expected float32", operation, name, scale.dtype);
    if (scale.size() != 1) fail<ValueError>("{}: {} has shape {}; expected one element", operation, name, scale.shape);
  }
  if (problem.has(Role::c_scale) && !problem.has(Role::c))
    fail<ValueError>("{}: there is a c_scale but no c", operation);
}

void state_custom(Problem& problem, const Hook& epilog) {
  const bool is_expression = epilog.form == Hook::Form::expression;
  if (problem.has(Role::epilog_data) && !is_expression)
    fail<ValueError>("{}: there is epilog_data, but no expression to read it", operation);
  if (!epilog) return;
  const Device device = problem.specs[Role::d]->device;
  if (device.is_cpu() == is_expression) {
    fail<ValueError>("{}: the epilog is {}, but the product is to run on {}", operation,
                     device.is_cpu() ? "code for a GPU" : "a callable for the CPU", device);
  }
  if (is_expression ? epilog.code.empty() : !epilog.call) fail<ValueError>("{}: the epilog is empty", operation);
  if (epilog.dtype.value_or(problem.accumulator) != problem.accumulator)
    fail<TypeError>("{}: the epilog takes {}, but would see {} elements", operation, *epilog.dtype,
                    problem.accumulator);
  problem.custom = is_expression ? epilog.code : "";
}

}  // namespace

Spec repeated_bias(const Problem& problem) {
  Spec bias = *problem.specs[Role::bias];
  if (bias.rank() == 1 && problem.bias == Bias::per_row) {
    bias.shape.push_back(1);
    bias.strides.push_back(0);
  }
  return broadcast_spec(operation, "bias", bias, problem.batched({problem.m, problem.n}));
}

void state_epilog(Problem& problem, const MatmulOptions& options) {
  problem.bias = options.bias;
  problem.activation = options.activation;
  problem.bias_gradient = options.bias_gradient;
  state_bias(problem);
  state_auxiliary(problem, options);
  state_custom(problem, options.epilog);
  check_scales(problem);

  const Spec d = *problem.specs[Role::d];
  if (options.amax) problem.specs[Role::amax] = Spec::contiguous(Dtype::float32, {}, d.device);
  if (options.auxiliary_amax) problem.specs[Role::auxiliary_amax] = Spec::contiguous(Dtype::float32, {}, d.device);
  if (options.bias_gradient != BiasGradient::none) {
    const bool by_row =
        options.bias_gradient == BiasGradient::result_rows || options.bias_gradient == BiasGradient::a_rows;
    problem.specs[Role::bias_gradient] =
        Spec::contiguous(companion_dtype(problem), problem.batched({by_row ? problem.m : problem.n}), d.device);
  }
  if (is_complex(d.dtype) && (options.activation != Activation::none || options.amax)) {
    fail<TypeError>("{}: the result is {}; an activation and amax need a real one", operation, d.dtype);
  }
  const auto is_present = [](const std::optional<Spec>& spec) { return spec.has_value(); };
  const bool more_than_a_product =
      std::ranges::count_if(problem.specs.all, is_present) > (problem.has(Role::c) ? 4 : 3);
  if (d.dtype == Dtype::int32 && (more_than_a_product || problem.custom || options.activation != Activation::none)) {
    fail<TypeError>("{}: a product of int8 takes no bias, activation, epilog, scale or further output", operation);
  }
}

}  // namespace gnomon::linalg

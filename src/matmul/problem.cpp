#include "matmul/problem.hpp"

#include "core/format.hpp"
#include "core/geometry.hpp"
#include "matmul/epilog_problem.hpp"
#include "matmul/factor_problem.hpp"
#include "matmul/types.hpp"
#include "plan/schedule.hpp"

namespace gnomon::linalg {
namespace {

void set_extents(Problem& problem, const Dims& a, const Dims& b) {
  if (a.empty() || b.empty()) fail<ValueError>("{}: a has shape {} and b {}; neither may be a scalar", operation, a, b);
  problem.m = a.size() == 1 ? 1 : a.end()[-2];
  problem.n = b.size() == 1 ? 1 : b.back();
  problem.k = a.back();
  if (problem.k != (b.size() == 1 ? b[0] : b.end()[-2])) {
    fail<ValueError>("{}: a has shape {} and b {}; a's columns must equal b's rows", operation, a, b);
  }
  for (auto from_end = std::max(std::ssize(a), std::ssize(b)); from_end > 2; --from_end) {
    const auto extent = [&](const Dims& shape) { return from_end > std::ssize(shape) ? 1 : shape.end()[-from_end]; };
    if (extent(a) != extent(b) && extent(a) != 1 && extent(b) != 1) {
      fail<ValueError>("{}: a has shape {} and b {}; their batches must broadcast", operation, a, b);
    }
    problem.batch.push_back(extent(a) == 1 ? extent(b) : extent(a));
  }
  problem.result_shape = problem.batch;
  if (a.size() > 1) problem.result_shape.push_back(problem.m);
  if (b.size() > 1) problem.result_shape.push_back(problem.n);
}

/// Sets the accumulator, and returns the result's dtype.
Dtype set_types(Problem& problem, Dtype a, Dtype b, std::optional<Dtype> wanted) {
  const std::optional<Spec>& c = problem.specs[Role::c];
  if (!is_floating(a) && !is_floating(b)) {
    if (a != Dtype::int8 || b != Dtype::int8 || wanted.value_or(Dtype::int32) != Dtype::int32 ||
        (c && c->dtype != Dtype::int32)) {
      fail<TypeError>(
          "{}: a is {} and b is {}; the one product of integers is of int8, with int32 for c and the result", operation,
          a, b);
    }
    return problem.accumulator = Dtype::int32;
  }
  Dtype natural = is_narrow(a) && is_narrow(b) ? Dtype::float32 : promoted(a, b);
  if (c) natural = promoted(natural, c->dtype);
  const Dtype result = wanted.value_or(natural);
  if (!is_floating(result) || (is_complex(natural) && !is_complex(result))) {
    fail<TypeError>("{}: the result cannot be {}: the operands make {} values", operation, result, natural);
  }
  problem.accumulator = accumulator_for(promoted(natural, result));
  return result;
}

/// Packed FP4 means nothing without the scales of its blocks.
void check_packing(const Problem& problem) {
  for (std::size_t index = 0; index < role_names.size(); ++index) {
    const auto role = static_cast<Role>(index);
    if (!problem.has(role) || !is_packed(problem.specs[role]->dtype)) continue;
    if (!problem.block_scaled || (role != Role::a && role != Role::b && role != Role::d)) {
      fail<TypeError>("{}: {} is {}, which is for a, b and the result under block_scaling", operation, role_name(role),
                      Dtype::float4_e2m1x2);
    }
  }
}

/// In elements: a packed result has half as many along one of its last two axes.
Dims stored_shape(const Problem& problem, Dtype dtype, bool column_major) {
  Dims shape = problem.result_shape;
  if (!is_packed(dtype) || shape.size() < 2) return shape;
  std::int64_t& extent = shape.end()[column_major ? -2 : -1];
  if (extent % 2 != 0) fail<ValueError>("{}: a result of shape {} cannot be packed in pairs", operation, shape);
  extent /= 2;
  return shape;
}

Spec result_spec(const Problem& problem, const std::optional<Spec>& given, Dtype dtype, bool column_major) {
  const Device device = problem.specs[Role::a]->device;
  if (!given) {
    const Dims shape = stored_shape(problem, dtype, column_major);
    const bool is_matrix = shape.size() == problem.batch.size() + 2;
    return Spec::ordered(dtype, shape, matrix_order(shape.size(), column_major && is_matrix), device);
  }
  require_on(device, operation, "d", *given);
  const Dims shape = stored_shape(problem, dtype, given->rank() > 0 && given->shape.back() == problem.n);
  const bool keeps_unit_axes = !is_packed(dtype) && given->shape == problem.batched({problem.m, problem.n});
  if (given->shape != shape && !keeps_unit_axes)
    fail<ValueError>("{}: d has shape {}, but the result has shape {}", operation, given->shape, shape);
  if (given->dtype != dtype) fail<TypeError>("{}: d is {}, but result_dtype is {}", operation, given->dtype, dtype);
  require_writable(operation, "d", *given);
  return *given;
}

void check_arithmetic(Arithmetic arithmetic, Dtype accumulator, Dtype a, Dtype b) {
  if (rounds_operands(arithmetic) && real_dtype(accumulator) != Dtype::float32)
    fail<TypeError>("{}: only float32 operands can be rounded, but a is {} and b is {}", operation, a, b);
  if (arithmetic == Arithmetic::half_sums && (a != Dtype::float16 || b != Dtype::float16))
    fail<TypeError>("{}: only products of float16 can be summed in it, but a is {} and b is {}", operation, a, b);
}

void check_preferences(const MatmulPreferences& preferences) {
  if (preferences.limit < 1 || preferences.limit > most_algorithms)
    fail<ValueError>("{}: the limit on algorithms is {}; expected 1 to {}", operation, preferences.limit,
                     most_algorithms);
  if (!(preferences.max_waves >= 0) || preferences.multiprocessors < 0) {
    fail<ValueError>("{}: the preferences ask for {} waves and {} multiprocessors; neither may be negative", operation,
                     preferences.max_waves, preferences.multiprocessors);
  }
}

}  // namespace

Dims matrix_order(std::size_t rank, bool column_major) {
  Dims order = all_axes(static_cast<int>(rank));
  if (column_major) std::swap(order[rank - 2], order[rank - 1]);
  return order;
}

Dims Problem::batched(const Dims& inner) const {
  Dims shape = batch;
  for (const std::int64_t extent : inner) shape.push_back(extent);
  return shape;
}

CacheKey Problem::key() const {
  CacheKey key(operation, bias, activation, bias_gradient, arithmetic, block_scaled, custom.has_value(),
               custom.value_or(""), preferences.limit, preferences.reduction_schemes, preferences.numerical_flags,
               preferences.max_waves, preferences.multiprocessors, preferences.workspace_limit.value_or(SIZE_MAX),
               algorithm ? to_string(*algorithm) : "", provider, threads);
  for (const Role role : factors) {
    const auto& [kind, triangle, unit_diagonal, held] = structures[role];
    key.add(kind, triangle, unit_diagonal, held.dtype, held.lines, held.length, held.architecture);
  }
  for (const std::optional<Spec>& spec : specs.all) {
    key.add(spec.has_value());
    if (spec) key.add(*spec);
  }
  return key;
}

Problem state_problem(const Context& context, const MatmulSpecs& specs, const MatmulOptions& options) {
  const Device device = context.device();
  Problem problem;
  problem.specs = {{specs.a.array, specs.b.array, specs.c, specs.bias, specs.auxiliary, specs.a_scale, specs.b_scale,
                    specs.c_scale, specs.d_scale, specs.auxiliary_scale, specs.epilog_data}};
  for (std::size_t role = 0; role < first_output; ++role) {
    if (const auto& spec = problem.specs.all.at(role)) require_on(device, operation, role_names.at(role), *spec);
  }
  problem.structures = {checked_structure(Role::a, specs.a), checked_structure(Role::b, specs.b)};
  problem.block_scaled = options.block_scaling;
  const Spec a = matrices_of(problem, Role::a);
  const Spec b = matrices_of(problem, Role::b);
  if (is_packed(a.dtype) != is_packed(b.dtype))
    fail<TypeError>("{}: a is {} and b is {}; both or neither must be packed", operation, a.dtype, b.dtype);
  set_extents(problem, a.shape, b.shape);
  const Dtype dtype =
      set_types(problem, a.dtype, b.dtype, specs.d && !options.result_dtype ? specs.d->dtype : options.result_dtype);
  problem.specs[Role::d] = result_spec(problem, specs.d, dtype, options.result_layout == ResultLayout::column_major);
  check_packing(problem);
  if (specs.c) static_cast<void>(repeated_c(problem));
  if (problem.block_scaled) state_block_scaling(problem);
  state_epilog(problem, options);

  check_arithmetic(options.arithmetic, problem.accumulator, a.dtype, b.dtype);
  check_preferences(options.preferences);
  problem.arithmetic = device.is_cpu() ? Arithmetic::standard : options.arithmetic;
  if (device.is_cuda()) problem.preferences = options.preferences;
  problem.algorithm = options.algorithm;
  problem.provider = options.provider;
  problem.threads = device.is_cpu() ? context.threads() : 0;
  for (std::optional<Spec>& spec : problem.specs.all) {
    if (spec) spec = canonical(*spec);
  }
  return problem;
}

}  // namespace gnomon::linalg

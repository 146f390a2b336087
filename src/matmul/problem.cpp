#include "matmul/problem.hpp"

#include "core/format.hpp"
#include "core/geometry.hpp"
#include "matmul/epilog_problem.hpp"
#include "matmul/types.hpp"
#include "plan/schedule.hpp"

namespace gnomon::linalg {
namespace {

void set_extents(Problem& problem) {
  const Dims& a = problem.specs[Role::a]->shape;
  const Dims& b = problem.specs[Role::b]->shape;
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
}

/// Sets the accumulator, and returns the result's dtype.
Dtype set_types(Problem& problem, std::optional<Dtype> wanted) {
  const Dtype a = problem.specs[Role::a]->dtype;
  const Dtype b = problem.specs[Role::b]->dtype;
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
  if (!is_floating(result) || result == Dtype::float4_e2m1x2 || (is_complex(natural) && !is_complex(result))) {
    fail<TypeError>("{}: the result cannot be {}: the operands make {} values", operation, result, natural);
  }
  problem.accumulator = accumulator_for(promoted(natural, result));
  return result;
}

Spec result_spec(const Problem& problem, const std::optional<Spec>& given, Dtype dtype, bool column_major) {
  Dims shape = problem.batch;
  if (problem.specs[Role::a]->rank() > 1) shape.push_back(problem.m);
  if (problem.specs[Role::b]->rank() > 1) shape.push_back(problem.n);
  const Device device = problem.specs[Role::a]->device;
  if (!given) {
    const bool is_matrix = shape.size() == problem.batch.size() + 2;
    return Spec::ordered(dtype, shape, matrix_order(shape.size(), column_major && is_matrix), device);
  }
  require_on(device, operation, "d", *given);
  if (given->shape != shape)
    fail<ValueError>("{}: d has shape {}, but the result has shape {}", operation, given->shape, shape);
  if (given->dtype != dtype) fail<TypeError>("{}: d is {}, but result_dtype is {}", operation, given->dtype, dtype);
  require_writable(operation, "d", *given);
  return *given;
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
  CacheKey key(operation, bias, activation, bias_gradient, rounding, threads);
  for (const std::optional<Spec>& spec : specs.all) {
    key.add(spec.has_value());
    if (spec) key.add(*spec);
  }
  return key;
}

Problem state_problem(const Context& context, const MatmulSpecs& specs, const MatmulOptions& options) {
  const Device device = context.device();
  const std::string_view provider = device.is_cpu() ? "cblas" : "cublaslt";
  if (!options.provider.empty() && options.provider != provider) {
    fail<ValueError>("{}: there is no provider '{}' on {}; expected '{}'", operation, options.provider, device,
                     provider);
  }
  Problem problem;
  problem.specs = {{specs.a, specs.b, specs.c, specs.bias, specs.auxiliary, specs.a_scale, specs.b_scale, specs.c_scale,
                    specs.d_scale}};
  for (std::size_t role = 0; role < first_output; ++role) {
    const std::optional<Spec>& spec = problem.specs.all.at(role);
    if (!spec) continue;
    require_on(device, operation, role_names.at(role), *spec);
    if (spec->dtype == Dtype::float4_e2m1x2) {
      fail<TypeError>("{}: {} is {}, whose elements hold two values each", operation, role_names.at(role), spec->dtype);
    }
  }
  set_extents(problem);
  const Dtype dtype = set_types(problem, specs.d && !options.result_dtype ? specs.d->dtype : options.result_dtype);
  const Spec& d = problem.specs[Role::d].emplace(result_spec(problem, specs.d, dtype, options.column_major_result));
  if (specs.c) broadcast_spec(operation, "c", *specs.c, d.shape);
  state_epilog(problem, options);

  if (options.rounding != Rounding::none && real_dtype(problem.accumulator) != Dtype::float32) {
    fail<TypeError>("{}: rounding is for float32 operands, but a is {} and b is {}", operation, specs.a.dtype,
                    specs.b.dtype);
  }
  problem.rounding = device.is_cpu() ? Rounding::none : options.rounding;
  problem.threads = device.is_cpu() ? context.threads() : 0;
  for (std::optional<Spec>& spec : problem.specs.all) {
    if (spec) spec = canonical(*spec);
  }
  return problem;
}

}  // namespace gnomon::linalg

#include "matmul/factor_problem.hpp"

#include "core/format.hpp"
#include "matmul/blocks.hpp"
#include "matmul/compression.hpp"
#include "matmul/types.hpp"

namespace gnomon::linalg {
namespace {

/// With one element along a new axis, before the last `after`.
Spec with_axis(const Spec& spec, int after) {
  Spec longer = spec;
  for (Dims* dims : {&longer.shape, &longer.strides}) {
    dims->push_back(1);
    std::rotate(dims->end() - 1 - after, dims->end() - 1, dims->end());
  }
  return longer;
}

bool broadcasts(const Dims& from, const Dims& to) {
  return from.size() <= to.size() && std::equal(from.begin(), from.end(), to.end() - from.size(),
                                                [](auto mine, auto theirs) { return mine == 1 || mine == theirs; });
}

}  // namespace

Structure checked_structure(Role role, const StructuredSpec& factor) {
  using enum Structure::Kind;
  const auto& [spec, given] = factor;
  const char* name = role_name(role);
  if (given.kind == general) return {};
  if (given.kind == two_four) {
    require_storage(operation, name, factor);
    if (given.compression.along_rows != (role == Role::a)) {
      fail<ValueError>("{}: {} is 2:4 along the wrong axis; its groups must lie along K, which is axis {}", operation,
                       name, role == Role::a ? -1 : -2);
    }
    return {.kind = two_four, .compression = given.compression};
  }
  if (given.kind == diagonal) return {.kind = diagonal};
  if (spec.rank() < 2 || spec.shape.back() != spec.shape.end()[-2]) {
    fail<ValueError>("{}: {} has shape {}; a symmetric, Hermitian or triangular matrix is square", operation, name,
                     spec.shape);
  }
  return {.kind = given.kind == hermitian && !is_complex(spec.dtype) ? symmetric : given.kind,
          .triangle = given.triangle,
          .unit_diagonal = given.kind == triangular && given.unit_diagonal};
}

Spec matrices_of(const Problem& problem, Role role) {
  Spec spec = *problem.specs[role];
  const Structure& structure = problem.structures[role];
  if (structure.kind == Structure::Kind::two_four) return dense_spec({spec, structure});
  if (structure.kind != Structure::Kind::diagonal || spec.rank() == 0) return spec;
  spec.shape.push_back(spec.shape.back());
  spec.strides.push_back(0);
  return role == Role::a ? spec : spec.permuted(matrix_order(spec.shape.size(), true));
}

Spec repeated_factor(const Problem& problem, Role role) {
  const Spec spec = matrices_of(problem, role);
  return role == Role::a ? broadcast_spec(operation, "a", spec, problem.batched({problem.m, problem.k}))
                         : broadcast_spec(operation, "b", spec.rank() == 1 ? with_axis(spec, 0) : spec,
                                          problem.batched({problem.k, problem.n}));
}

Spec with_unit_axes(const Problem& problem, Spec result) {
  if (result.shape.size() == problem.batch.size() + 2) return result;
  if (matrices_of(problem, Role::b).rank() == 1) result = with_axis(result, 0);
  return matrices_of(problem, Role::a).rank() == 1 ? with_axis(result, 1) : result;
}

Spec repeated_c(const Problem& problem) {
  const Spec& c = problem.specs[Role::c].value();
  const Dims matrices = problem.batched({problem.m, problem.n});
  if (c.rank() >= 2 && broadcasts(c.shape, matrices)) return broadcast_spec(operation, "c", c, matrices);
  return with_unit_axes(problem, broadcast_spec(operation, "c", c, problem.result_shape));
}

void state_block_scaling(Problem& problem) {
  for (const Role role : factors) {
    const Role scale = scale_of(role);
    if (problem.structures[role].kind != Structure::Kind::general)
      fail<ValueError>("{}: block_scaling is for general matrices, but {} has a structure", operation, role_name(role));
    const Spec expected = block_scales_spec(operation, role_name(role), *problem.specs[role], role == Role::a);
    if (!problem.has(scale)) fail<ValueError>("{}: block_scaling needs {}", operation, role_name(scale));
    require_block_scales(operation, role_name(scale), *problem.specs[scale], expected);
  }
  const Spec& d = *problem.specs[Role::d];
  if (!is_narrow(d.dtype)) return;
  if (problem.has(Role::d_scale)) {
    fail<ValueError>("{}: there is a d_scale, but under block_scaling a result of {} gets scales of its own", operation,
                     d.dtype);
  }
  const bool by_columns =
      d.shape.end()[-2] > 1 && (d.shape.back() == 1 || std::abs(d.strides.end()[-2]) < std::abs(d.strides.back()));
  problem.result_blocks_along_rows = is_packed(d.dtype) ? d.shape.back() != problem.n : !by_columns;
  problem.specs[Role::d_block_scales] = block_scales_spec(operation, "the result", d, problem.result_blocks_along_rows);
}

}  // namespace gnomon::linalg

#include "matmul/work.hpp"

namespace gnomon::linalg {

std::optional<BlasLayout> blas_layout(const Spec& matrices, bool prefer_transposed) {
  if (matrices.alignment < size_of(matrices.dtype) && matrices.device.is_cuda()) return std::nullopt;
  for (const bool by_rows : {prefer_transposed, !prefer_transposed}) {
    const int inner = matrices.rank() - (by_rows ? 1 : 2);
    const int outer = matrices.rank() - (by_rows ? 2 : 1);
    const std::int64_t run = std::max<std::int64_t>(matrices.shape[inner], 1);
    const std::int64_t leading = matrices.shape[outer] > 1 ? matrices.strides[outer] : run;
    const bool can_conjugate = by_rows || !matrices.conjugate;
    if ((run == 1 || matrices.strides[inner] == 1) && leading >= run && can_conjugate)
      return BlasLayout{by_rows, leading};
  }
  return std::nullopt;
}

Region transposed(Region matrices) {
  matrices.spec = matrices.spec.permuted(matrix_order(matrices.spec.shape.size(), true));
  return matrices;
}

Work by_columns(Work work) {
  const std::optional<BlasLayout> d = blas_layout(work[Role::d].spec);
  if (!d || !d->transposed) return work;
  std::swap(work.regions[Role::a], work.regions[Role::b]);
  std::swap(work.regions[Role::a_scale], work.regions[Role::b_scale]);
  for (const Role role : {Role::a, Role::b, Role::c, Role::bias, Role::recorded, Role::auxiliary, Role::d}) {
    if (work.has(role)) work.regions[role] = transposed(work[role]);
  }
  if (work.bias != Bias::none) work.bias = work.bias == Bias::per_row ? Bias::per_column : Bias::per_row;
  work.is_transposed = true;
  using enum BiasGradient;
  constexpr std::array mirrored{none, result_columns, result_rows, b_columns, a_rows};
  work.bias_gradient = mirrored.at(static_cast<std::size_t>(work.bias_gradient));
  return work;
}

}  // namespace gnomon::linalg

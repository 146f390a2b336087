// The one-call forms.

#include <gnomon/layout.hpp>

#include "core/format.hpp"
#include "dense/planned.hpp"

namespace gnomon::linalg {
namespace {

std::vector<Array> run(const Context& context, const DenseTask& task, const StructuredView& a, Array* statuses,
                       const std::optional<ConstView>& b = {}) {
  const DenseSpecs specs{.a = a.spec(), .b = b ? std::optional(b->spec()) : std::nullopt};
  return plan_task(dense::state_problem(context, task, specs), statuses == nullptr)->run(context, a.array, b, statuses);
}

/// The first of `parts` if there are `count`.
std::optional<Array> first_of(const std::vector<Array>& parts, std::size_t count) {
  return parts.size() == count ? std::optional(parts.front()) : std::nullopt;
}

Eigensystem eigensystem(const std::vector<Array>& parts) {
  return {parts[0], parts.size() > 1 ? std::optional(parts[1]) : std::nullopt};
}

SvdFactors svd_factors(const std::vector<Array>& parts) {
  return parts.size() == 1 ? SvdFactors{{}, parts[0], {}} : SvdFactors{parts[0], parts[1], parts[2]};
}

}  // namespace

Array solve(const Context& context, const StructuredView& a, const ConstView& b, const SolveOptions& options,
            Array* statuses) {
  return run(context, options, a, statuses, b)[0];
}

Array inverse(const Context& context, const StructuredView& a, const InverseOptions& options, Array* statuses) {
  return run(context, options, a, statuses)[0];
}

Array determinant(const Context& context, const StructuredView& a, Array* statuses) {
  return run(context, DeterminantOptions{}, a, statuses)[0];
}

LogDeterminant slogdet(const Context& context, const StructuredView& a, Array* statuses) {
  const std::vector<Array> parts = run(context, DeterminantOptions{.logarithm = true}, a, statuses);
  return {parts[0], parts[1]};
}

Array estimate_condition(const Context& context, const StructuredView& a, const ConditionOptions& options,
                         Array* statuses) {
  return run(context, options, a, statuses)[0];
}

LeastSquares least_squares(const Context& context, const StructuredView& a, const ConstView& b,
                           const LeastSquaresOptions& options, Array* statuses) {
  const std::vector<Array> parts = run(context, options, a, statuses, b);
  return {parts[0], parts[1], parts[2], parts[3]};
}

Array cholesky(const Context& context, const StructuredView& a, const CholeskyOptions& options, Array* statuses) {
  return run(context, options, a, statuses)[0];
}

LuFactors lu(const Context& context, const StructuredView& a, const LuOptions& options, Array* statuses) {
  const std::vector<Array> parts = run(context, options, a, statuses);
  return {first_of(parts, 3), parts.end()[-2], parts.back()};
}

LdlFactors ldl(const Context& context, const StructuredView& a, Array* statuses) {
  const std::vector<Array> parts = run(context, LdlOptions{}, a, statuses);
  return {parts[0], parts[1], parts[2]};
}

QrFactors qr(const Context& context, const StructuredView& a, const QrOptions& options, Array* statuses) {
  const std::vector<Array> parts = run(context, options, a, statuses);
  return {first_of(parts, 2), parts.back()};
}

Eigensystem eigh(const Context& context, const StructuredView& a, const EighOptions& options, Array* statuses) {
  return eigensystem(run(context, options, a, statuses));
}

Eigensystem eigh(const Context& context, const StructuredView& a, const ConstView& b, const EighOptions& options,
                 Array* statuses) {
  return eigensystem(run(context, options, a, statuses, b));
}

Eigensystem subset_by_value(const Context& context, Eigensystem system, double low, double high) {
  const Spec& spec = system.values.spec();
  if (spec.rank() != 1 || is_complex(spec.dtype))
    fail<ValueError>("subset_by_value: the eigenvalues are {}; expected the real ones of one matrix", spec);
  if (!(low <= high)) fail<ValueError>("subset_by_value: the interval is from {} to {}", low, high);
  std::vector<double> values(static_cast<std::size_t>(spec.size()));
  copy(context, system.values, view(values));
  const auto first = std::ranges::upper_bound(values, low) - values.begin();
  const auto count = std::ranges::upper_bound(values, high) - values.begin() - first;
  if (system.vectors) system.vectors = std::move(*system.vectors).sliced(1, first, count);
  return {std::move(system.values).sliced(0, first, count), system.vectors};
}

Eigensystem eig(const Context& context, const StructuredView& a, const EigOptions& options, Array* statuses) {
  return eigensystem(run(context, options, a, statuses));
}

SvdFactors svd(const Context& context, const StructuredView& a, const SvdOptions& options, Array* statuses) {
  return svd_factors(run(context, options, a, statuses));
}

SvdFactors randomized_svd(const Context& context, const StructuredView& a, const RandomizedSvdOptions& options,
                          Array* statuses) {
  return svd_factors(run(context, options, a, statuses));
}

PolarFactors polar(const Context& context, const StructuredView& a, const PolarOptions& options, Array* statuses) {
  const std::vector<Array> parts = run(context, options, a, statuses);
  return {parts[0], parts[1]};
}

}  // namespace gnomon::linalg

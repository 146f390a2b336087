#include <cmath>
#include <gnomon/layout.hpp>

#include "core/format.hpp"
#include "core/geometry.hpp"
#include "core/promotion.hpp"
#include "dense/warnings.hpp"
#include "distributed/shares.hpp"
#include "distributed/solvers/provider.hpp"

namespace gnomon::distributed {
namespace {

using linalg::Form;
using linalg::Method;
using Kind = linalg::Structure::Kind;

constexpr const char* solve_name = "solve";

/// It stays `automatic` for a triangular matrix.
Method checked_method(const linalg::Structure& structure, Method method) {
  if (method == Method::cholesky || (structure.kind == Kind::triangular && method == Method::automatic)) return method;
  if (structure.kind != Kind::general || method == Method::ldl) {
    fail<ValueError>(
        "the structure of a does not suit the method; expected LU or QR of a general matrix, Cholesky's method for a "
        "positive definite one, or no method for a triangular one");
  }
  return method == Method::qr ? method : Method::lu;
}

/// Returns the largest magnitude.
double check_pivots(Work& work, const char* name, const Tiles& factors) {
  const std::vector<double> pivots = diagonal_magnitudes(work, factors);
  const auto bad = std::ranges::find_if(pivots, [](double pivot) { return pivot == 0 || !std::isfinite(pivot); });
  if (bad == pivots.end()) return largest_of(pivots);
  const std::string which = text("pivot {} of {}", bad - pivots.begin() + 1, pivots.size());
  if (*bad != 0) fail<NumericalError>("{}: the factors of {} overflow at {}", work.operation, name, which);
  fail<NumericalError>("{}: {} {}: {} is zero", work.operation, name,
                       factors.rows() == factors.columns() ? "is singular" : "does not have full rank", which);
}

/// Whether every rank's share can be factored where it lies.
bool is_tiled(const Work& work, const Operand& a, const Tiling& tiling) {
  const Spec& own = a.local.spec();
  const bool suits = own.size() == 0 || (own.strides[0] == 1 && own.strides[1] >= own.shape[0] &&
                                         (own.device.is_cuda() || own.strides[1] * own.shape[1] < INT32_MAX));
  return a.distribution == tiling.distribution(a.distribution.shape()) &&
         std::ranges::min(work.ranks.group().one_from_each(suits ? 1 : 0)) == 1;
}

/// Powers of two that bring each column down far enough for its 2-norm, and a few times that, to be finite.
std::vector<double> headroom_for(Work& work, const Tiles& b) {
  const double down = std::ldexp(1.0, -std::ilogb(b.rows()) - 6);
  const double most = down * (real_dtype(b.dtype()) == Dtype::float32 ? 0x1p127 : 0x1p1023);
  std::vector<double> factors = mean_magnitudes(work, b, 1);
  for (double& factor : factors) factor = factor > most ? down : 1;
  return factors;
}

void scale_columns(Work& work, const Tiles& x, const std::vector<double>& factors, bool undoes) {
  const Indices& own = x.distribution.indices(work.rank)[1];
  work.step([&] {
    for (std::int64_t j = 0; j < own.count(); ++j) {
      const View column = x.local.sliced(1, j, 1);
      if (const double factor = factors[own.global(j)]; factor != 1)
        add_shares(work.context, undoes ? 1 / factor : factor, column, 0, column);
    }
  });
}

}  // namespace

void factor_definite(Work& work, Provider& provider, const char* name, const Tiles& tiles) {
  std::vector<int> pivots = work.ranks.group().one_from_each(provider.cholesky(work, tiles));
  std::erase(pivots, 0);
  if (!pivots.empty()) {
    fail<NumericalError>("{}: {} is not positive definite: pivot {} of {} is not positive", work.operation, name,
                         std::ranges::min(pivots), tiles.rows());
  }
  check_pivots(work, name, tiles);
}

StructuredOperand as_hermitian(const StructuredOperand& a) {
  const Kind kind = a.structure.kind;
  if (kind > Kind::hermitian || (kind == Kind::symmetric && is_complex(a.matrix.local.dtype())))
    fail<ValueError>("the structure of a is not Hermitian");
  return hermitian(a.matrix, kind == Kind::general ? linalg::Triangle::lower : a.structure.triangle);
}

Operand with_lower_triangle(const StructuredOperand& a) {
  return a.structure.triangle == linalg::Triangle::lower ? a.matrix : adjoint(a.matrix);
}

// One round of Hager's estimate, as on one rank. Exchanges of rows do not change the norm of the inverse.
void check_condition(Work& work, const char* name, const Tiles& factors, const std::vector<Sweep>& sweeps,
                     double mean) {
  const Tiles probe(work, factors.tiling, factors.dtype(), {factors.columns(), 1});
  const double scale = std::min(mean, 1.0);
  std::vector<std::complex<double>> values(static_cast<std::size_t>(probe.local.size()));
  const View on_host = view(values, probe.local.shape());
  const auto solve_for_values = [&](const auto& order, bool is_adjoint) {
    work.step([&] { copy_numbers(work.context, values, probe.local); });
    for (Sweep sweep : order) {
      sweep.is_adjoint = sweep.is_adjoint != is_adjoint;
      substitute(work, factors, sweep, probe);
    }
    work.together([&] { copy(work.context, probe.local, on_host); });
  };
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto index =
        static_cast<double>(probe.distribution.indices(work.rank)[0].global(static_cast<std::int64_t>(i)));
    values[i] = scale * std::sin(index * index + 1);
  }
  solve_for_values(std::vector(sweeps.rbegin(), sweeps.rend()), true);
  for (std::complex<double>& value : values) value = value == 0.0 ? scale : value / std::abs(value) * scale;
  solve_for_values(sweeps, false);
  std::vector<double> sizes;
  for (const std::complex<double> value : values) sizes.push_back(std::abs(value));
  const double condition = largest_of(work.ranks.group().one_from_each(largest_of(sizes))) * std::max(mean, 1.0) *
                           static_cast<double>(factors.columns());
  const bool is_single = real_dtype(factors.dtype()) == Dtype::float32;
  if (condition < (is_single ? 0x1p21 : 0x1p50)) return;
  work.warn(linalg::dense::condition_warning(name, is_single));
}

struct Factorization::State {
  State(const Context& context, const Communicator& all, StructuredOperand a, const FactorizationOptions& options,
        bool in_place)
      : ranks(all), shape(a.matrix.distribution.shape()) {
    Work work(context, ranks, solve_name);
    work.agree([&] {
      method = checked_method(a.structure, options.method);
      if (method == Method::cholesky) a = as_hermitian(a);
      dtype = checked_dtype(a.matrix.local.dtype(), options.dtype);
      words = checked_matrix(work, "a", a.matrix, method != Method::qr || in_place);
      if (in_place) checked_result(work, "a, which is overwritten,", a.matrix, dtype, shape);
      words += checked_options(work, options.dense) +
               text("the factors are {}; the method is {}; the triangle is {}; check_condition is {}; in place is {}; ",
                    dtype, name(), static_cast<int>(a.structure.triangle) + (a.structure.unit_diagonal ? 2 : 0),
                    options.check_condition, in_place);
      return words;
    });
    if (is_alone(work, options.dense) && !in_place) {
      alone.emplace(context, linalg::StructuredView(a.matrix.local, a.structure),
                    linalg::FactorizationOptions{method, options.check_condition, dtype});
      return;
    }
    const Operand source = method == Method::cholesky ? with_lower_triangle(a)
                           : is_wide()                ? adjoint(a.matrix)
                                                      : a.matrix;
    const Dims& extents = source.distribution.shape();
    const Tiling tiling = Tiling::of(work, source.distribution, options.dense);
    if (method != Method::automatic) provider = &provider_for(work, tiling, extents);
    const bool borrows = in_place && is_tiled(work, source, tiling);
    if (borrows) {
      const Array nothing = work.matrix(dtype, source.local.shape()[0], 0);
      const Spec spec{dtype, source.local.shape(), nothing.strides(), nothing.device()};
      factors.emplace(source.local.size() > 0 ? Array(writable(source.local), nullptr)
                                              : Array({nothing.data(), spec}, std::make_shared<Array>(nothing)),
                      tiling, extents);
    } else {
      work.move_all(source, factors.emplace(work, tiling, dtype, extents));
    }
    if (!shape.contains(0)) factorize(work, a, options.check_condition);
    if (in_place && !borrows) work.move_all(*factors, a.matrix);
    work.together([&] { context.synchronize(); });
  }

  [[nodiscard]] bool is_wide() const { return shape[0] < shape[1]; }
  [[nodiscard]] const char* name() const {
    return std::array{"substitution", "LU", "Cholesky's", "LDL", "QR"}.at(static_cast<std::size_t>(method));
  }

  void factorize(Work& work, const StructuredOperand& a, bool checks_condition) {
    double mean = survey(work, "a", a, *factors);
    const Sweep upper{.is_lower = false};
    if (method == Method::cholesky) {
      factor_definite(work, *provider, "a", *factors);
      sweeps = {{}, {.is_adjoint = true}};
    } else if (method == Method::lu) {
      extra = provider->lu(work, *factors);
      sweeps = {{.has_unit_diagonal = true}, upper};
    } else if (method == Method::qr) {
      extra = provider->qr(work, *factors);
      sweeps = {upper};
    } else {
      sweeps = {{a.structure.triangle == linalg::Triangle::lower}};
    }
    const double pivot = method == Method::cholesky ? 0 : check_pivots(work, "a", *factors);
    if (!checks_condition) return;
    const bool is_single = real_dtype(dtype) == Dtype::float32;
    if (method == Method::lu && pivot / static_cast<double>(shape[0] * linalg::dense::growth_limit(is_single)) > mean)
      return work.warn(linalg::dense::growth_warning("a", is_single));
    if (method == Method::qr) {
      const Tiles r(work, factors->tiling, dtype, {factors->columns(), factors->columns()});
      work.move_all(*factors, r);
      keep_triangle(work, r, {Kind::triangular, linalg::Triangle::upper});
      mean = largest_of(mean_magnitudes(work, r, 0));
    }
    check_condition(work, "a", *factors, sweeps, mean);
  }

  void solve_in_place(Work& work, bool is_adjoint, const Tiles& x) const {
    if (method == Method::lu) return provider->solve_lu(work, *factors, extra, is_adjoint, x);
    if (method == Method::cholesky) return provider->solve_cholesky(work, *factors, x);
    const Sweep sweep{.is_lower = sweeps[0].is_lower, .is_adjoint = is_adjoint};
    if (method != Method::qr) return substitute(work, *factors, sweep, x);
    const std::vector<double> headroom = headroom_for(work, x);
    scale_columns(work, x, headroom, false);
    if (!is_adjoint) provider->multiply_by_q(work, *factors, extra, true, x);
    substitute(work, *factors, sweep, x);
    if (is_adjoint) provider->multiply_by_q(work, *factors, extra, false, x);
    scale_columns(work, x, headroom, true);
  }

  Communicator ranks;
  Dims shape;
  Method method = Method::lu;
  Dtype dtype = Dtype::float32;
  std::string words;
  std::optional<linalg::Factorization> alone;
  /// The communicator owns it.
  Provider* provider = nullptr;
  /// Of a wide matrix, those of its adjoint.
  std::optional<Tiles> factors;
  /// The pivots, or the scales of the reflections.
  Array extra;
  std::vector<Sweep> sweeps;
};

Factorization::Factorization(const Context& context, const Communicator& ranks, const StructuredOperand& a,
                             const FactorizationOptions& options)
    : state_(std::make_shared<const State>(context, ranks, a, options, false)) {}

Factorization Factorization::in_place(const Context& context, const Communicator& ranks, const Distributed<View>& a,
                                      const FactorizationOptions& options) {
  return Factorization(std::make_shared<const State>(context, ranks, Operand(a), options, true));
}

Dtype Factorization::dtype() const { return state_->dtype; }
const Dims& Factorization::shape() const { return state_->shape; }

std::string Factorization::describe() const {
  const State& own = *state_;
  if (own.alone) return own.alone->describe();
  const char* library = own.provider == nullptr ? "Gnomon" : own.ranks.device().is_cpu() ? "ScaLAPACK" : "cuSOLVERMp";
  return text("solve: {}\n  by {}, on {}\n", own.words, library, to_string(own.factors->distribution));
}

void Factorization::solve(const Context& context, const Operand& b, const Distributed<View>& x, Form form) const {
  const State& own = *state_;
  Work work(context, own.ranks, solve_name);
  const Dims system = form == Form::plain ? own.shape : Dims{own.shape[1], own.shape[0]};
  work.agree([&] {
    return own.words + checked_sides(work, b, x, own.dtype, system) + text("the form is {}", static_cast<int>(form));
  });
  if (own.alone) return own.alone->solve(context, b.local, x.local, form);
  const Dims& sides = b.distribution.shape();
  const Dims extents{own.factors->rows(), sides.size() > 1 ? sides[1] : 1};
  if (own.provider != nullptr) provider_for(work, own.factors->tiling, extents);
  const Tiles solution(work, own.factors->tiling, own.dtype, extents);
  if (system[0] < extents[0]) work.fill(solution.local, 0);
  // A system with the transpose is one with the adjoint, for the conjugates.
  const auto oriented = [&](const Operand& matrix) { return form == Form::transposed ? conjugated(matrix) : matrix; };
  work.move_all(oriented(b), solution);
  if (!own.shape.contains(0) && extents[1] > 0)
    own.solve_in_place(work, (form != Form::plain) != own.is_wide(), solution);
  work.move_all(oriented(solution), x);
}

Distributed<Array> Factorization::solve(const Context& context, const Operand& b, Form form) const {
  Dims extents = b.distribution.shape();
  extents[0] = shape()[form == Form::plain ? 1 : 0];
  Distributed<Array> x = empty(context, state_->ranks, dtype(), distribution_like(b.distribution, extents));
  solve(context, b, x, form);
  return x;
}

Distributed<Array> solve(const Context& context, const Communicator& ranks, const StructuredOperand& a,
                         const Operand& b, FactorizationOptions options) {
  if (!options.dtype) options.dtype = working_dtype(a.matrix.local.dtype(), b.local.dtype());
  // Before the factorisation, which is long.
  ranks.agree(solve_name, [&] {
    const auto [whole, sides] = std::pair(a.matrix.distribution.shape(), b.distribution.shape());
    if (sides.size() > 2 || sides[0] != whole[0])
      fail<ValueError>("a is {}, which does not suit a b of {}", whole, sides);
    return checked_share(ranks, "b", b.spec());
  });
  return Factorization(context, ranks, a, options).solve(context, b);
}

}  // namespace gnomon::distributed

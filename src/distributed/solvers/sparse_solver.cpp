#include <algorithm>
#include <array>
#include <cmath>
#include <gnomon/layout.hpp>
#include <random>
#include <utility>

#include "core/format.hpp"
#include "distributed/shares.hpp"
#include "distributed/solvers/sparse_factors.hpp"
#include "sparse_solver/criteria.hpp"

namespace gnomon::distributed {
namespace {

using sparse::Strategy;
using sparse::direct::Criteria;

constexpr const char* sparse_solver_name = "sparse solver";
/// Up to this order the dense solver serves. With few rows a rank, MUMPS often refuses a parallel ordering.
constexpr std::int64_t small_order = 1000;
/// It also does up to this one, where that fails.
constexpr std::int64_t most_dense_order = 4000;

/// Without a matching, equilibration may leave errors that the norms do not show. So refinement also goes on, while it
/// gains, until each row's own error is within this multiple of the bound.
constexpr double slack_of_a_row = 16;

Wide shifted(Wide value, int exponent) { return value * std::ldexp(1.0L, exponent); }

/// What is not finite counts as the worst.
double backward_error(const Norms& norms, long double of_matrix) {
  if (!std::isfinite(norms.residual + norms.x)) return INFINITY;
  return norms.residual == 0 ? 0 : static_cast<double>(norms.residual / (of_matrix * norms.x + norms.b));
}

[[noreturn]] void fail_as_singular() { fail<NumericalError>("{}: a is singular: a pivot is zero", sparse_solver_name); }

bool same_pattern(const SparseRows& a, const SparseRows& b) {
  return std::ranges::equal(a.entries, b.entries,
                            [](const auto& x, const auto& y) { return x.row == y.row && x.column == y.column; });
}

}  // namespace

class SparseSolver::State {
 public:
  State(Work work, const SparseOperand& a, const SparseSolverOptions& given) : ranks(work.ranks), options(given) {
    work.agree([&] {
      if (ranks.device().is_cuda())
        fail<ValueError>("MUMPS runs on CPUs, but the communicator is for {}", ranks.device());
      const Dims& shape = a.distribution.shape();
      if (shape.size() != 2 || shape[0] != shape[1]) fail<ValueError>("a is {}; expected a square matrix", shape);
      options.dtype = checked_dtype(a.local.dtype(), options.dtype);
      // A distribution allows 2^58 elements, so 2^29 rows, which even doubled suit MUMPS's 32-bit indices.
      order_ = shape[0];
      return checked(a);
    });
    take(work, SparseRows(work, a, options));
  }

  void factorize(Work work, const SparseOperand& a) {
    work.agree([&] { return checked(a); });
    has_factors_ = is_singular_ = false;
    const Strategy before = info.strategy;
    try {
      SparseRows rows(work, a, options);
      rows.equilibrate(work);
      take(work, std::move(rows));
      make_factors(work);
    } catch (const Error&) {
      // Here all the ranks are known to have thrown, so MUMPS can end.
      factors_.reset();
      info.strategy = before;
      throw;
    }
  }

  sparse::SolveReport solve(Work work, const Operand& b, const Distributed<View>& x) {
    work.agree([&] {
      if (!has_factors_) fail<ValueError>("there are no factors; call factorize first");
      return checked_sides(work, b, x, *options.dtype, {order_, order_});
    });
    const Dims& shape = b.distribution.shape();
    const std::int64_t sides = shape.size() > 1 ? shape[1] : 1;
    const Distributed<Array> own(work.matrix(*options.dtype, rows_->count, sides),
                                 Distribution::slabs({order_, sides}, ranks.size()));
    work.move_all(b, own);
    sparse::SolveReport report;
    // A few at a time, as their residuals are wide.
    constexpr std::int64_t most_at_once = 16;
    for (std::int64_t first = 0; first < sides && order_ > 0; first += most_at_once) {
      const View some = own.local.sliced(1, first, std::min(most_at_once, sides - first));
      while (const std::optional<std::string> trouble = refine(work, some, report)) {
        escalate(*trouble);
        make_factors(work);
      }
    }
    work.move_all(own, x);
    report.strategy = info.strategy;
    report.is_singular = is_singular_;
    return report;
  }

  [[nodiscard]] std::string describe() const {
    return text(
        "{}: {} rows on {} ranks; {}\n  provider: {}\n  ordered by: {}\n  strategy: {}\n  factors: {} entries\n",
        sparse_solver_name, order_, ranks.size(), option_words(), info.provider, info.ordering, name_of(info.strategy),
        info.factor_entries);
  }

  [[nodiscard]] bool has_factors() const { return has_factors_; }
  void abandon() { static_cast<void>(factors_.release()); }

  int exceptions_at_birth = std::uncaught_exceptions();
  Communicator ranks;
  SparseSolverOptions options;
  sparse::SolverInfo info{.provider = "mumps", .ordering = {}};

 private:
  [[nodiscard]] bool is_single() const { return real_dtype(*options.dtype) == Dtype::float32; }
  [[nodiscard]] Criteria criteria() const { return Criteria::of(*options.dtype); }
  /// A lower bound, from the norms of any solve with the equilibrated matrix.
  [[nodiscard]] double condition_from(const Norms& norms) const {
    return norms.x > 0 ? static_cast<double>(rows_->norms[1] * norms.x / (norms.b + norms.residual)) : 0;
  }

  [[nodiscard]] std::string checked(const SparseOperand& a) const {
    if (a.distribution.shape() != Dims{order_, order_})
      fail<ValueError>("a is {}, but the solver is for an order of {}", a.distribution.shape(), order_);
    checked_dtype(a.local.dtype(), options.dtype);
    // Only its shape and its device matter.
    const Spec share{a.local.dtype(), a.local.shape(), Dims::filled(a.local.shape().size(), 0), a.local.device()};
    return checked_share(ranks, "a", {share, a.distribution}) + option_words();
  }

  [[nodiscard]] std::string option_words() const {
    constexpr std::array types{"general", "symmetric", "hermitian", "spd", "hpd"};
    constexpr std::array views{"full", "lower", "upper"};
    return text("the type is {}; the view is {}; the factors are {}; gather_pattern is {}",
                types.at(static_cast<std::size_t>(options.type)), views.at(static_cast<std::size_t>(options.view)),
                *options.dtype, options.gather_pattern);
  }

  std::unique_ptr<SparseFactors> analysed(Work& work, const SparseRows& rows) {
    const bool gathers = options.gather_pattern || ranks.size() == 1;
    if (!gathers && order_ <= small_order) return dense_factors(rows, info);
    Analysis analysis = analysed_by_mumps(work, rows, gathers, info);
    const std::string* obstacle = std::get_if<std::string>(&analysis);
    if (obstacle == nullptr) return std::get<0>(std::move(analysis));
    if (order_ <= most_dense_order) return dense_factors(rows, info);
    fail<LibraryError>("{}: {}, so the ranks cannot order a together; with the option gather_pattern, rank 0 does",
                       sparse_solver_name, *obstacle);
  }

  void take(Work& work, SparseRows rows) {
    const int is_new = factors_ && same_pattern(rows, *rows_) ? 0 : 1;
    if (std::ranges::max(ranks.group().one_from_each(is_new)) == 1 && order_ > 0) {
      factors_.reset();
      factors_ = analysed(work, rows);
      ++info.analyses;
    }
    rows_ = std::move(rows);
  }

  void escalate(const std::string& trouble) {
    if (rows_->is_definite() || info.strategy == Strategy::global_pivoting) {
      fail<NumericalError>("{}: {}. It may be singular{}", sparse_solver_name, trouble,
                           is_single() ? ", or need double precision" : "");
    }
    info.strategy = Strategy::global_pivoting;
  }

  void make_factors(Work& work) {
    has_factors_ = false;
    double condition = 0;
    bool met_zero_pivot = false;
    while (order_ > 0) {
      if (!factors_->factorize(work, *rows_)) {
        if (rows_->is_definite())
          fail<NumericalError>("{}: a is not positive definite: a pivot is not positive", sparse_solver_name);
        // With weaker pivoting, growth may have wiped out the pivot of a regular matrix.
        if (std::exchange(info.strategy, Strategy::global_pivoting) == Strategy::global_pivoting) fail_as_singular();
        met_zero_pivot = true;
      } else if (const std::optional<double> shown = probe(work)) {
        condition = *shown;
        if (met_zero_pivot && condition > 0) fail_as_singular();
        break;
      } else {
        escalate("the factors of a do not solve a probe");
      }
    }
    has_factors_ = true;
    if (condition > 0) warn_of(work, condition);
  }

  void warn_of(const Work& work, double condition) {
    if (std::exchange(is_singular_, true)) return;
    work.warn(
        text("a is singular or nearly so: even equilibrated, its condition number is past {:.0e}, so a solution may be "
             "far off",
             condition));
  }

  /// Each column goes to MUMPS at a size near 1. `norms` are those of `measure`.
  void add_solution(Work& work, const std::vector<Wide>& sides, const std::vector<Norms>& norms,
                    std::vector<Number>& x) {
    const std::size_t width = norms.size() / 2;
    std::vector<long double> scales;
    for (std::size_t side = 0; side < width; ++side) {
      const long double size = norms[2 * side + 1].residual;
      scales.push_back(size > 0 ? std::ldexp(1.0L, std::ilogb(size)) : 1);
    }
    std::vector<Number> scaled;
    work.together([&] { scaled.resize(sides.size()); });
    for (std::size_t i = 0; i < sides.size(); ++i) scaled[i] = sides[i] / scales[i % width];
    scaled = factors_->solve(work, scaled, width);
    for (std::size_t i = 0; i < x.size(); ++i) x[i] = Wide(x[i]) + Wide(scaled[i]) * scales[i % width];
  }

  /// Solves for a random vector, and if need be again for what is left of it, which for a singular matrix never
  /// vanishes. Returns the condition number that shows it singular, or zero; or nothing if the factors are unsound.
  std::optional<double> probe(Work& work) {
    std::vector<Wide> left;
    std::vector<Number> x;
    work.together([&] {
      std::mt19937_64 random(static_cast<std::uint64_t>(rows_->first));
      std::uniform_real_distribution<double> part(-1, 1);
      for (int i = 0; i < rows_->count; ++i) left.emplace_back(part(random));
      x.resize(left.size());
    });
    std::vector<Norms> norms(2, {.residual = 1});
    for (int round = 1;; ++round) {
      std::ranges::fill(x, 0);
      add_solution(work, left, norms, x);
      norms = rows_->measure(work, left, x, 1, left);
      const double condition = condition_from(norms[1]);
      const bool has_vanished = norms[1].residual * std::sqrt(order_) < criteria().vanished_probe;
      const bool goes_well =
          has_vanished || (norms[1].residual < norms[1].b / 2 && round < Criteria::most_probe_rounds);
      if (!goes_well || !(condition < criteria().singular_condition))
        return condition >= criteria().hopeless_condition ? std::optional(condition) : std::nullopt;
      if (has_vanished) return 0;
    }
  }

  /// Makes equilibrated unknowns those that the caller's dtype holds. With `leaves`, they become the caller's.
  void round(std::vector<Number>& x, std::size_t width, bool leaves) const {
    for (std::size_t i = 0; i < x.size(); ++i) {
      const int exponent = rows_->column_exponents[i / width];
      const Wide own = shifted(x[i], -exponent);
      const Wide rounded = is_single() ? Wide(std::complex<float>(own)) : Wide(Number(own));
      x[i] = leaves ? rounded : shifted(rounded, exponent);
    }
  }

  /// Replaces right-hand sides by their solutions, or says why not.
  std::optional<std::string> refine(Work& work, const View& sides, sparse::SolveReport& report) {
    const auto width = static_cast<std::size_t>(sides.shape()[1]);
    std::vector<Number> x;
    std::vector<Wide> b;
    std::vector<Wide> residual;
    work.together([&] {
      x.resize(static_cast<std::size_t>(sides.size()));
      copy(work.context, sides, view(x, sides.shape()));
      for (std::size_t i = 0; i < x.size(); ++i) {
        if (!std::isfinite(x[i].real()) || !std::isfinite(x[i].imag()))
          fail<NumericalError>("the right-hand side holds NaN or infinity in row {}", rows_->first + i / width);
        b.push_back(shifted(std::exchange(x[i], 0), -rows_->row_exponents[i / width]));
      }
    });
    std::vector<Norms> norms = rows_->measure(work, b, x, width, residual);
    double error = INFINITY;
    double by_rows = INFINITY;
    int step = 0;
    for (;; ++step) {
      add_solution(work, residual, norms, x);
      round(x, width, false);
      norms = rows_->measure(work, b, x, width, residual);
      const double before = std::exchange(error, 0);
      const double by_rows_before = std::exchange(by_rows, 0);
      for (std::size_t i = 0; i < norms.size(); ++i) {
        error = std::max(error, backward_error(norms[i], rows_->norms.at(i % 2)));
        by_rows = std::max(by_rows, static_cast<double>(norms[i].componentwise) / slack_of_a_row);
      }
      if (step == Criteria::most_refinement_steps) break;
      if (criteria().ends_refinement(error, before) && criteria().ends_refinement(by_rows, by_rows_before)) break;
    }
    for (std::size_t i = 0; i < norms.size() && error > criteria().bound; i += 2) {
      if (!std::isfinite(norms[i].x) || (norms[i].b > 0 && norms[i].x < criteria().least_solution))
        fail<NumericalError>("{}: the solution overflows or underflows", sparse_solver_name);
    }
    if (error > criteria().bound) {
      return text("the backward error for a is {:.1e} after {} steps of refinement, and at most {} is allowed", error,
                  step, criteria().bound);
    }
    report.refinement_steps = std::max(report.refinement_steps, step);
    for (std::size_t i = 0; i < norms.size(); i += 2) {
      report.backward_error = std::max(report.backward_error, backward_error(norms[i], rows_->norms[0]));
      if (norms[i].b > 0)
        report.residual = std::max(report.residual, static_cast<double>(norms[i].residual / norms[i].b));
      if (const double condition = condition_from(norms[i + 1]); condition >= criteria().singular_condition)
        warn_of(work, condition);
    }
    round(x, width, true);
    work.together([&] { copy_numbers(work.context, x, sides); });
    return std::nullopt;
  }

  std::int64_t order_ = 0;
  std::optional<SparseRows> rows_;
  std::unique_ptr<SparseFactors> factors_;
  bool has_factors_ = false;
  /// Of which it has warned.
  bool is_singular_ = false;
};

SparseSolver::SparseSolver(const Context& context, const Communicator& ranks, const SparseOperand& a,
                           const SparseSolverOptions& options)
    : state_(std::make_unique<State>(Work(context, ranks, sparse_solver_name), a, options)) {}

SparseSolver::~SparseSolver() {
  // The exception may be this rank's alone, and then the others would never join it.
  if (std::uncaught_exceptions() > state_->exceptions_at_birth) state_->abandon();
}

Dtype SparseSolver::dtype() const { return *state_->options.dtype; }
sparse::SolverInfo SparseSolver::info() const { return state_->info; }
std::string SparseSolver::describe() const { return state_->describe(); }
bool SparseSolver::has_factors() const { return state_->has_factors(); }

void SparseSolver::factorize(const Context& context, const SparseOperand& a) {
  state_->factorize({context, state_->ranks, sparse_solver_name}, a);
}

sparse::SolveReport SparseSolver::solve(const Context& context, const Operand& b, const Distributed<View>& x) {
  return state_->solve({context, state_->ranks, sparse_solver_name}, b, x);
}

}  // namespace gnomon::distributed

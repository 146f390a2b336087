// KLU takes columns, so it factorises the transpose. It works in double precision whatever the dtype.

#include <cmath>

#include "core/format.hpp"
#include "sparse_solver/engine.hpp"
#include "sparse_solver/klu_library.hpp"

namespace gnomon::sparse::direct {

const klu::Interface& klu::interface() {
  static const auto* const opened = new Interface{Library::open({
      .name = "KLU",
      .variable = "GNOMON_KLU_LIBRARY",
      .files = {"libklu.so.2", "libklu.so.1"},
      .package_folders = {},
      .symbol = "klu_factor",
      .check = [](const Library& library) { return library.find<void()>("klu_version") != nullptr ? "2" : "1 or 2"; },
      .advice = "Versions 1 and 2 work: apt install libsuitesparse-dev, or conda install suitesparse.",
  })};
  return *opened;
}

namespace {

class Klu final : public Engine {
 public:
  explicit Klu(const Recipe& recipe) : matrix_(recipe.matrix) {
    const SolverOptions& options = recipe.options();
    api_.defaults(&common_);
    common_.scaling = -1;
    // Its blocks stand in for a matching, and COLAMD bounds the fill wherever the pivots then fall.
    const bool distrusts_diagonal =
        recipe.strategy == Strategy::matching && options.reordering == Reordering::automatic;
    common_.ordering = orders_columns(options) || distrusts_diagonal ? 1 : 0;
    if (distrusts_diagonal) common_.tolerance = 0.1;
    common_.finds_blocks = (problem_.is_general() || orders_columns(options)) && recipe.ordering == nullptr &&
                                   options.reordering != Reordering::colamd
                               ? 1
                               : 0;
    // With zero it keeps to the diagonal, whose signs then show whether the matrix is definite.
    common_.tolerance =
        problem_.is_definite() || recipe.pivoting == Pivoting::none
            ? 0
            : options.pivot_threshold.value_or(recipe.strategy == Strategy::global_pivoting ? 1 : common_.tolerance);
    const int* given = recipe.ordering == nullptr ? nullptr : recipe.ordering->permutation.data();
    symbolic_ = given == nullptr ? api_.analyze(order_, starts_, indices_, &common_)
                                 : api_.analyze_given(order_, starts_, indices_, given, given, &common_);
    check("klu_analyze");
    info.provider = "klu";
    info.ordering = common_.ordering == 1 ? "COLAMD" : "AMD";
    // It has an estimate only from AMD.
    const double entries = matrix_.pattern.entries();
    count_entries(symbolic_->in_l > 0 ? symbolic_->in_l + symbolic_->in_u : 10 * entries);
  }

  ~Klu() override {
    api_.free_numeric.at(kind_)(&numeric_, &common_);
    api_.free_symbolic(&symbolic_, &common_);
  }

  [[nodiscard]] double flops() const {
    return symbolic_->flops >= 0 ? symbolic_->flops : 1e3 * order_ * std::sqrt(order_);
  }

  std::optional<Breakdown> factorize(const Context& context, const FactorizationOptions& /*options*/) override {
    const Array wide =
        problem_.dtype == dtype_ ? matrix_.equilibrated : gnomon::convert(context, matrix_.equilibrated, dtype_);
    const auto* values = static_cast<const double*>(wide.data());
    if (!refactor(values)) {
      api_.free_numeric.at(kind_)(&numeric_, &common_);
      numeric_ = api_.factor.at(kind_)(starts_, indices_, values, symbolic_, &common_);
      if (common_.status == klu::singular) return Breakdown{common_.singular_column};
      check("klu_factor");

      count_entries(static_cast<double>(numeric_->in_l) + numeric_->in_u);
    }
    for (int k = 0; problem_.is_definite() && k < order_; ++k) {
      const double pivot = static_cast<const double*>(numeric_->diagonal)[(kind_ + 1) * k];
      if (!(pivot > 0) || numeric_->rows[k] != symbolic_->columns[k]) return Breakdown{symbolic_->columns[k]};
    }
    return std::nullopt;
  }

  void solve(const Context& context, bool transposed, const ConstView& b, const View& x) override {
    const Array wide =
        problem_.dtype == dtype_ ? Array(x, nullptr) : empty(context, Spec::ordered(dtype_, x.shape(), {1, 0}));
    copy(context, b, wide);
    auto* data = static_cast<double*>(wide.data());
    const auto count = static_cast<int>(x.shape()[1]);
    if (transposed) {
      api_.solve.at(kind_)(symbolic_, numeric_, order_, count, data, &common_);
    } else if (kind_ == 0) {
      api_.solve_transposed(symbolic_, numeric_, order_, count, data, &common_);
    } else {
      api_.solve_transposed_complex(symbolic_, numeric_, order_, count, data, 0, &common_);
    }
    check("klu_solve");
    if (problem_.dtype != dtype_) copy(context, wide, x);
  }

  std::optional<std::int64_t> negative_eigenvalues() override { return std::nullopt; }

  std::optional<LogDeterminant> determinant() override {
    LogDeterminant product = product_of(pivots());
    product.sign *= sign_of(indices(numeric_->rows)) * sign_of(indices(symbolic_->columns));
    return product;
  }

  std::optional<Array> detail(Detail which) override {
    switch (which) {
      case Detail::row_order:
      case Detail::pivot_rows: return array_of(indices(symbolic_->columns));
      case Detail::column_order: return array_of(indices(symbolic_->rows));
      case Detail::pivot_columns: return array_of(indices(numeric_->rows));
      case Detail::diagonal: return diagonal();
      default: return std::nullopt;
    }
  }

 private:
  [[nodiscard]] std::span<const int> indices(const int* first) const { return {first, first + order_}; }
  [[nodiscard]] ConstView pivots() const { return {numeric_->diagonal, Spec::contiguous(dtype_, {order_})}; }

  /// By rows, and as Cholesky's method has it for a definite matrix.
  [[nodiscard]] Array diagonal() const {
    const auto* found = static_cast<const double*>(numeric_->diagonal);
    Array result = zeros(Context::cpu(1), dtype_, {order_});
    auto* parts = static_cast<double*>(result.data());
    for (std::size_t k = 0, width = kind_ + 1; const int row : indices(symbolic_->columns)) {
      std::copy_n(found + width * k++, width, parts + width * row);
      if (problem_.is_definite()) parts[width * row] = std::sqrt(parts[width * row]);
    }
    return result;
  }

  void count_entries(double in_blocks) {
    const double entries = in_blocks - order_ + symbolic_->outside_blocks;
    info.factor_entries = static_cast<std::int64_t>(entries);
    info.memory.host_kept =
        static_cast<std::int64_t>(entries * static_cast<double>(size_of(dtype_) + sizeof(int)) + 100.0 * order_);
    info.memory.host_peak = info.memory.host_kept * 5 / 4;
  }

  /// With the pivots of the last factorisation. Returns false if they no longer suit.
  bool refactor(const double* values) {
    if (numeric_ == nullptr) return false;
    api_.refactor.at(kind_)(starts_, indices_, values, symbolic_, numeric_, &common_);
    if (common_.status != 0 || problem_.is_definite()) return common_.status == 0;
    api_.measure_growth.at(kind_)(starts_, indices_, values, symbolic_, numeric_, &common_);
    return common_.stability >= 1e-6;
  }

  void check(const char* call) const {
    if (common_.status == klu::out_of_memory || common_.status == klu::too_large)
      fail<MemoryError>("{} ran out of memory, or of its 32-bit indices", call);
    if (common_.status < 0) fail<LibraryError>("{} failed with status {}", call, common_.status);
  }

  const klu::Interface& api_ = klu::interface();
  const Matrix& matrix_;
  const Problem& problem_ = matrix_.problem;
  const int order_ = matrix_.pattern.order();
  const int* starts_ = matrix_.pattern.starts.data();
  /// KLU takes no null pointer, even for no entries.
  const int* indices_ = matrix_.pattern.entries() > 0 ? matrix_.pattern.columns.data() : starts_;
  const std::size_t kind_ = is_complex(problem_.dtype) ? 1 : 0;
  const Dtype dtype_ = kind_ == 1 ? Dtype::complex128 : Dtype::float64;
  klu::Common common_{};
  klu::Symbolic* symbolic_ = nullptr;
  klu::Numeric* numeric_ = nullptr;
};

}  // namespace

std::unique_ptr<Engine> make_klu(const Recipe& recipe, double& flops) {
  auto engine = std::make_unique<Klu>(recipe);
  flops = engine->flops();
  return engine;
}

LibraryStatus klu_status() {
  return status_of("KLU", [] { return klu::interface().library; });
}

}  // namespace gnomon::sparse::direct

#include <bit>
#include <cstring>

#include "sparse_solver/cudss_session.hpp"
#include "sparse_solver/engine.hpp"

namespace gnomon::sparse::direct {
namespace {

using cudss::Field;
using cudss::Setting;

class Cudss final : public Engine {
 public:
  Cudss(const Context& context, const Recipe& recipe)
      : problem_(recipe.problem()),
        strategy_(recipe.strategy),
        pivoting_(recipe.pivoting),
        vectors_(zeros(lasting(context), problem_.dtype, {2, problem_.order()}).permuted({1, 0})),
        session_(context, recipe.matrix, is_lu() ? MatrixType::general : problem_.options.type) {
    info.provider = "cudss";
    choose_methods(recipe);
    tune();
    if (recipe.matrix.pattern.entries() == 0) return;
    try {
      execute(context, cudss::analysis);
    } catch (const MemoryError& error) {
      take_stock();
      throw_short_of_memory(error, info);
    }
    take_stock();
  }

  std::optional<Breakdown> factorize(const Context& context, const FactorizationOptions& options) override {
    session_.set(Setting::pivot_epsilon_method, options.scale_pivot_epsilon && !is_global() ? 1 : 0);
    session_.set(Setting::pivot_epsilon, options.pivot_epsilon.value_or(problem_.is_single() ? 1e-5 : 1e-13));
    if (failure_ != 0) {
      failure_ = 0;
      session_.give(Field::info, &failure_, sizeof failure_);
    }
    execute(context, cudss::factorization);
    context.synchronize();
    failure_ = session_.read<int>(Field::info);
    info.factor_entries = session_.read<std::int64_t>(Field::entries);
    info.perturbed_pivots = session_.read<int>(Field::perturbed_pivots);
    if (failure_ == 0) return std::nullopt;
    const std::optional<Array> order = detail(Detail::row_order);
    if (!problem_.is_definite() || !order || failure_ < 0 || failure_ > problem_.order()) return Breakdown{};
    return Breakdown{order->data<int>()[failure_ - 1]};
  }

  void solve(const Context& context, bool transposed, const ConstView& b, const View& x) override {
    if (can_transpose()) session_.set(Setting::solve_mode, transposed ? 1 : 0);
    const bool takes_one = problem_.options.deterministic || problem_.options.cudss.hybrid_execution;
    const std::int64_t width = takes_one ? 1 : x.shape()[1];
    for (std::int64_t first = 0; first < x.shape()[1]; first += width)
      session_.execute(context, cudss::solution, b.sliced(1, first, width), x.sliced(1, first, width));
  }

  [[nodiscard]] bool can_transpose() const override { return session_.api.is_one && !is_global(); }

  std::optional<std::int64_t> negative_eigenvalues() override {
    const auto [positive, negative] = session_.read<std::array<int, 2>>(Field::inertia);
    if (is_lu() || positive + negative != problem_.order()) return std::nullopt;
    return negative;
  }

  std::optional<LogDeterminant> determinant() override {
    // It does not tell its local exchanges.
    const bool is_unpivoted = problem_.is_definite() || (pivoting_ == Pivoting::none && strategy_ == Strategy::plain);
    const std::optional<Array> pivots = detail(Detail::diagonal);
    if (!pivots || !(is_unpivoted || is_global())) return std::nullopt;
    LogDeterminant product = product_of(*pivots);
    if (problem_.is_definite()) return LogDeterminant{1, 2 * product.logarithm};
    for (const Detail which : {Detail::pivot_rows, Detail::pivot_columns}) {
      if (!is_global()) break;
      const std::optional<Array> order = detail(which);
      if (!order) return std::nullopt;
      product.sign *= sign_of({order->data<int>(), static_cast<std::size_t>(order->size())});
    }
    return product;
  }

  std::optional<Array> detail(Detail which) override {
    constexpr std::array fields{Field::row_order,     Field::column_order, Field::matching,   Field::pivot_rows,
                                Field::pivot_columns, Field::diagonal,     Field::row_scales, Field::column_scales};
    const bool needs_matching = which == Detail::matching || which >= Detail::row_scales;
    const bool needs_global = which == Detail::pivot_rows || which == Detail::pivot_columns;
    if ((needs_matching && strategy_ != Strategy::matching) || (needs_global && !is_global())) return std::nullopt;
    const Dtype dtype = which < Detail::diagonal    ? Dtype::int32
                        : which == Detail::diagonal ? problem_.dtype
                                                    : real_dtype(problem_.dtype);
    Array result = empty(Context::cpu(1), dtype, {problem_.order()});
    if (!session_.read(fields.at(static_cast<std::size_t>(which)), result.data(), result.spec().bytes()))
      return std::nullopt;
    return which == Detail::diagonal && session_.api.is_old ? by_rows(result) : result;
  }

 private:
  /// 0.7 gives the diagonal in the order of elimination.
  Array by_rows(const Array& diagonal) {
    const Array order = detail(Detail::row_order).value();
    Array result = empty(Context::cpu(1), diagonal.spec());
    const std::size_t bytes = size_of(diagonal.dtype());
    for (std::int64_t k = 0; k < order.size(); ++k)
      std::memcpy(static_cast<std::byte*>(result.data()) + order.data<int>()[k] * bytes,
                  static_cast<std::byte*>(diagonal.data()) + k * bytes, bytes);
    return result;
  }

  [[nodiscard]] bool is_global() const { return strategy_ == Strategy::global_pivoting; }
  /// Before 1.0 its matching breaks the symmetry.
  [[nodiscard]] bool is_lu() const {
    return problem_.is_general() || is_global() || (strategy_ == Strategy::matching && !cudss::interface().is_one);
  }

  void choose_methods(const Recipe& recipe) {
    const SolverOptions& options = recipe.options();
    const bool is_own_choice = options.reordering != Reordering::automatic && options.reordering <= Reordering::amd;
    const Reordering reordering = is_own_choice ? options.reordering
                                  : is_global() ? Reordering::btf_colamd
                                                : Reordering::automatic;
    info.ordering = is_global() ? "COLAMD" : reordering == Reordering::amd ? "AMD" : "cuDSS's nested dissection";
    session_.set(Setting::reordering, static_cast<int>(reordering));
    session_.set_matching(recipe.matching());
    session_.set_pivoting(pivoting_);
    if (options.pivot_threshold) session_.set(Setting::pivot_threshold, *options.pivot_threshold);
    if (recipe.ordering == nullptr) {
      if (options.cudss.tree_levels) session_.set(Setting::tree_levels, *options.cudss.tree_levels);
      return;
    }
    const auto& [permutation, tree] = *recipe.ordering;
    session_.set(Setting::tree_levels, static_cast<int>(std::bit_width(tree.size())));
    session_.give(Field::given_permutation, permutation.data(), sizeof(int) * permutation.size());
    session_.give(Field::given_tree, tree.data(), sizeof(int) * tree.size());
  }

  void tune() {
    const CudssOptions& options = problem_.options.cudss;
    // It refuses one under global pivoting.
    if (problem_.options.cancellation && !is_global())
      session_.give(Field::interrupt, &problem_.options.cancellation->flag, sizeof(int*));
    session_.set(Setting::deterministic, problem_.options.deterministic ? 1 : 0);
    session_.set(Setting::hybrid_execution, options.hybrid_execution ? 1 : 0);
    session_.set(Setting::hybrid_memory, options.hybrid_memory ? 1 : 0);
    session_.set(Setting::registers_memory, options.register_host_memory ? 1 : 0);
    session_.set(Setting::superpanels, options.superpanels ? 1 : 0);
    if (options.hybrid_device_bytes) session_.set(Setting::hybrid_device_bytes, *options.hybrid_device_bytes);
    if (options.max_entries) session_.set(Setting::max_entries, *options.max_entries);
  }

  void execute(const Context& context, cudss::Phase phase) {
    session_.execute(context, phase, vectors_.sliced(1, 0, 1), vectors_.sliced(1, 1, 1));
  }

  void take_stock() {
    const auto bytes = session_.read<std::array<std::int64_t, 16>>(Field::memory);
    info.memory = {bytes[0], bytes[1], bytes[2], bytes[3], bytes[4], bytes[5]};
    info.factor_entries = session_.read<std::int64_t>(Field::entries);
    info.superpanels = session_.read<int>(Field::superpanels);
  }

  const Problem& problem_;
  Strategy strategy_;
  Pivoting pivoting_;
  /// Stand-ins for b and x.
  Array vectors_;
  cudss::Session session_;
  int failure_ = 0;
};

}  // namespace

std::unique_ptr<Engine> make_cudss(const Context& context, const Recipe& recipe) {
  return std::make_unique<Cudss>(context, recipe);
}

}  // namespace gnomon::sparse::direct

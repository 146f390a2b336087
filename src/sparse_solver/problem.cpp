#include "sparse_solver/problem.hpp"

#include <cmath>

#include "core/format.hpp"
#include "core/geometry.hpp"
#include "core/promotion.hpp"
#include "core/provider.hpp"
#include "core/thread_pool.hpp"
#include "sparse_solver/kernels/entries.cuh"
#include "sparse_solver/ordering/ordering.hpp"

namespace gnomon::sparse::direct {
namespace {

void require_holds(Dtype dtype, const Tensor& a) {
  const Dtype given = is_floating(a.dtype()) ? a.dtype() : dtype;
  if (working_dtype(given, dtype) != dtype)
    fail<TypeError>(
        "sparse solver: a is {} and the factors are to be {}; expected a floating type, of float32's precision or "
        "more, that holds a",
        a.dtype(), dtype);
}

void require_in_range(const SolverOptions& options) {
  if (options.type > MatrixType::hpd || options.view > MatrixView::upper || options.reordering > Reordering::none ||
      options.matching > Matching::automatic || options.pivoting > Pivoting::bunch_kaufman)
    fail<ValueError>("sparse solver: an option is outside its enumeration");
  if (const double threshold = options.pivot_threshold.value_or(0);
      std::isnan(threshold) || threshold < 0 || threshold > 1)
    fail<ValueError>("sparse solver: the pivot threshold is {}; expected 0 to 1", threshold);
  if (options.threads < 0 || options.threads > 4096)
    fail<ValueError>("sparse solver: the count of threads is {}; expected at most 4096", options.threads);
  if (const int levels = options.cudss.tree_levels.value_or(2); levels < 2 || levels > 20)
    fail<ValueError>("sparse solver: the tree is to have {} levels; expected 2 to 20", levels);
}

void require_consistent(const SolverOptions& options, Device device) {
  const std::string& provider = options.provider;
  require_provider("sparse solver", provider, device, {"klu", "mumps"}, {"cudss"});
  const auto refuse = [](bool clashes, const char* reason) {
    if (clashes) fail<ValueError>("sparse solver: {}", reason);
  };
  const bool matches =
      options.matching.value_or(Matching::none) != Matching::none && options.matching != Matching::automatic;
  const bool is_hybrid = options.cudss.hybrid_memory || options.cudss.hybrid_execution;
  refuse(options.type == MatrixType::general && options.view != MatrixView::full,
         "a view of one triangle needs a symmetric or Hermitian type");
  refuse(options.ordering && options.reordering != Reordering::automatic,
         "both an ordering and a way to make one are given");
  refuse(options.ordering && (matches || orders_columns(options)), "an ordering excludes matching and global pivoting");
  refuse(matches && options.reordering == Reordering::none, "matching needs a reordering");
  refuse(orders_columns(options) && options.reordering > Reordering::colamd,
         "global pivoting needs a reordering with COLAMD");
  refuse(orders_columns(options) && (matches || provider == "mumps"),
         "COLAMD and global pivoting exclude matching and MUMPS");
  refuse(orders_columns(options) && options.type >= MatrixType::spd,
         "COLAMD and global pivoting are for LU, which cannot show that a matrix is positive definite");
  refuse(matches && provider == "klu", "KLU has no matching by values");
  refuse(is_hybrid && device.is_cpu(), "hybrid memory and hybrid execution need a GPU");
  refuse(options.cudss.hybrid_memory && options.cudss.hybrid_execution, "hybrid memory excludes hybrid execution");
  refuse(is_hybrid && options.deterministic, "cuDSS has no deterministic mode for hybrid memory or hybrid execution");
  refuse(device.is_cuda() && orders_columns(options) && (is_hybrid || options.deterministic),
         "cuDSS has no deterministic or hybrid mode for COLAMD and global pivoting");
}

void require_square(const Context& context, const Tensor& a, bool is_list) {
  if (a.device() != context.device())
    fail<ValueError>("sparse solver: a is on {}, but the context is on {}", a.device(), context.device());
  const Dims& shape = a.shape();
  if (shape.size() < 2 || shape.back() != shape.end()[-2] || (is_list && shape.size() > 2))
    fail<ValueError>("sparse solver: a has shape {}; expected a square matrix{}", shape,
                     is_list ? "" : ", or a batch of them");
  if (shape.size() > kernels::sparse_solver::StartRows::most_axes)
    fail<ValueError>("sparse solver: a has {} axes, past the limit of 16", shape.size());
}

}  // namespace

bool orders_columns(const SolverOptions& options) {
  return options.reordering == Reordering::btf_colamd || options.reordering == Reordering::colamd ||
         options.pivoting == Pivoting::global_column || options.pivoting == Pivoting::global_row;
}

void require_within_limit(std::int64_t count, const char* what) {
  if (count >= size_limit) fail<ValueError>("sparse solver: there are {} {}, past the limit of 2^30 - 1", count, what);
}

Problem::Problem(const Context& context, std::span<const Tensor> a, bool is_list, SolverOptions given)
    : options(std::move(given)), device(context.device()), dtype(Dtype::float64) {
  require_in_range(options);
  require_consistent(options, device);
  if (a.empty()) fail<ValueError>("sparse solver: the list of matrices is empty");
  if (options.threads == 0) options.threads = device.is_cpu() ? context.threads() : default_thread_count();
  Dtype widest = a.front().dtype();
  for (const Tensor& piece : a) {
    require_square(context, piece, is_list);
    widest = working_dtype(widest, piece.dtype());
    shapes.push_back(piece.shape());
    batch = is_list ? Dims{std::ssize(a)} : Dims(piece.shape().begin(), piece.shape().end() - 2);
    const std::int64_t count = is_list ? 1 : Spec::contiguous(Dtype::uint8, batch).size();
    require_within_limit(std::max(count, piece.shape().back()), "rows or members");
    require_within_limit(order() + count * piece.shape().back(), "rows");
    for (std::int64_t i = 0; i < count; ++i) firsts.push_back(order() + static_cast<int>(piece.shape().back()));
  }
  dtype = options.dtype.value_or(widest);
  require_like(context, a);
  const bool is_real = std::ranges::none_of(a, [](const Tensor& piece) { return is_complex(piece.dtype()); });
  if (options.type == MatrixType::spd && !is_real)
    fail<TypeError>("sparse solver: a is complex, and SPD is for real matrices; expected the type HPD or symmetric");
  stays_real = is_real && (options.type == MatrixType::spd || options.type == MatrixType::symmetric);
  if (stays_real) options.type = options.type == MatrixType::spd ? MatrixType::hpd : MatrixType::hermitian;
  if (options.ordering) require_permutation("sparse solver", options.ordering->permutation, order());
}

void Problem::require_like(const Context& context, std::span<const Tensor> a) const {
  if (a.size() != shapes.size())
    fail<ValueError>("sparse solver: there are {} matrices; the analysis had {}", a.size(), shapes.size());
  for (std::size_t i = 0; i < a.size(); ++i) {
    require_square(context, a[i], false);
    if (a[i].shape() != shapes[i])
      fail<ValueError>("sparse solver: a has shape {}; the analysis had {}", a[i].shape(), shapes[i]);
    require_holds(dtype, a[i]);
    if (stays_real && is_complex(a[i].dtype()))
      fail<TypeError>("sparse solver: a is complex; the analysis was of a real symmetric matrix");
  }
}

int Problem::member_of(int row) const {
  return static_cast<int>(std::ranges::upper_bound(firsts, row) - firsts.begin()) - 1;
}

std::string Problem::subject(int member) const {
  return batch.empty() ? "a" : text("member {} of a", index_words(batch, member));
}

void Problem::poll() const {
  if (options.cancellation && options.cancellation->flag != 0) cancel();
}

void Problem::cancel() { throw Cancelled("sparse solver: the work was cancelled"); }

}  // namespace gnomon::sparse::direct

#pragma once

// What a solver was asked, validated. A batch is one system, with its members along the diagonal.

#include <algorithm>
#include <bit>
#include <gnomon/sparse/solver.hpp>

#include "sparse_solver/criteria.hpp"

namespace gnomon::sparse::direct {

struct Problem {
  /// Throws TypeError or ValueError.
  Problem(const Context& context, std::span<const Tensor> a, bool is_list, SolverOptions given);

  /// Throws unless `a` is like the matrices that were analysed.
  void require_like(const Context& context, std::span<const Tensor> a) const;

  [[nodiscard]] int members() const { return static_cast<int>(firsts.size()) - 1; }
  [[nodiscard]] int order() const { return firsts.back(); }
  [[nodiscard]] int member_of(int row) const;
  /// "a", or such as "member (2, 1) of a".
  [[nodiscard]] std::string subject(int member) const;
  /// A row's number within its member.
  [[nodiscard]] int within(int row) const { return row - firsts[member_of(row)]; }

  [[nodiscard]] bool is_general() const { return options.type == MatrixType::general; }
  [[nodiscard]] bool is_definite() const { return options.type == MatrixType::hpd; }
  /// A real symmetric matrix is too.
  [[nodiscard]] bool is_hermitian() const { return !is_general() && options.type != MatrixType::symmetric; }
  [[nodiscard]] bool is_single() const { return real_dtype(dtype) == Dtype::float32; }
  /// Leaves of about a hundred rows keep a GPU busiest.
  [[nodiscard]] int tree_levels() const {
    return options.cudss.tree_levels.value_or(
        std::clamp(static_cast<int>(std::bit_width(static_cast<unsigned>(order()))) - 7, 10, 13));
  }
  [[nodiscard]] Criteria criteria() const { return Criteria::of(dtype); }

  /// Throws Cancelled if that was requested.
  void poll() const;
  [[noreturn]] static void cancel();

  /// With `threads` set, and real types as their Hermitian names.
  SolverOptions options;
  bool stays_real = false;
  Device device;
  Dtype dtype;
  std::vector<Dims> shapes;
  Dims batch;
  /// The first row of each member, and the end.
  std::vector<int> firsts{0};
};

/// True if a setting calls for COLAMD, and so for LU with global pivoting.
bool orders_columns(const SolverOptions& options);

/// Fewer than this many rows and entries.
inline constexpr std::int64_t size_limit = 1 << 30;
void require_within_limit(std::int64_t count, const char* what);

}  // namespace gnomon::sparse::direct

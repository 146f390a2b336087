#include <gnomon/layout.hpp>

#include "distributed/solvers/sparse_factors.hpp"

namespace gnomon::distributed {
namespace {

class DenseFactors final : public SparseFactors {
 public:
  explicit DenseFactors(const sparse::SolverInfo& info) : info_(info) {}

  bool factorize(Work& work, const SparseRows& rows) override {
    factors_.reset();
    const Distributed<Array> a(work.matrix(rows.dtype, rows.count, rows.order, true),
                               Distribution::slabs({rows.order, rows.order}, work.ranks.size()));
    work.together([&] {
      std::vector<Number> line(static_cast<std::size_t>(rows.order));
      auto entry = rows.entries.begin();
      for (int row = 0; row < rows.count; ++row) {
        std::ranges::fill(line, 0);
        for (; entry != rows.entries.end() && entry->row == rows.first + row; ++entry)
          line[entry->column] += entry->value;
        copy_numbers(work.context, line, a.local.sliced(0, row, 1));
      }
    });
    // The dense solver cannot pivot globally, but QR is as safe from growth.
    const auto method = rows.is_definite()                                    ? linalg::Method::cholesky
                        : info_.strategy == sparse::Strategy::global_pivoting ? linalg::Method::qr
                                                                              : linalg::Method::lu;
    try {
      factors_.emplace(work.context, work.ranks, a, FactorizationOptions{.method = method, .check_condition = false});
    } catch (const NumericalError&) {
      return false;
    }
    return true;
  }

  std::vector<Number> solve(Work& work, const std::vector<Number>& b, std::size_t width) override {
    const auto sides = static_cast<std::int64_t>(width);
    const Distributed<Array> x(work.matrix(factors_.value().dtype(), std::ssize(b) / sides, sides),
                               Distribution::slabs({factors_->shape()[0], sides}, work.ranks.size()));
    std::vector<Number> found;
    work.together([&] {
      found.resize(b.size());
      copy_numbers(work.context, b, x.local);
    });
    factors_->solve(work.context, x, x);
    work.together([&] { copy(work.context, x.local, view(found, x.local.shape())); });
    return found;
  }

 private:
  const sparse::SolverInfo& info_;
  std::optional<Factorization> factors_;
};

}  // namespace

std::unique_ptr<SparseFactors> dense_factors(const SparseRows& rows, sparse::SolverInfo& info) {
  const std::int64_t order = rows.order;
  info.provider = "scalapack";
  info.ordering = "none";
  info.factor_entries = rows.is_definite() ? order * (order + 1) / 2 : order * order;
  info.memory = {};
  return std::make_unique<DenseFactors>(info);
}

}  // namespace gnomon::distributed

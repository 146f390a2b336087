#include "distributed/solvers/sparse_rows.hpp"

#include <algorithm>
#include <cmath>
#include <gnomon/layout.hpp>

#include "core/format.hpp"

namespace gnomon::distributed {
namespace {

using Entry = SparseRows::Entry;
bool comes_before(const Entry& a, const Entry& b) { return a.row != b.row ? a.row < b.row : a.column < b.column; }

/// Sends each entry that `list` makes to the rank that has its row. Returns this rank's, in order.
std::vector<Entry> routed(Work& work, int order, const std::function<void(const std::function<void(Entry)>&)>& list) {
  const int size = work.ranks.size();
  Lists<Entry> lists(static_cast<std::size_t>(size));
  work.step([&] { list([&](Entry entry) { lists[owner_of(entry.row, order, size)].push_back(entry); }); });
  lists = swapped(work, std::move(lists));
  std::vector<Entry> own = std::move(lists[work.rank]);
  work.together([&] {
    for (const std::vector<Entry>& other : lists) own.insert(own.end(), other.begin(), other.end());
    if (!std::is_sorted(own.begin(), own.end(), comes_before)) std::sort(own.begin(), own.end(), comes_before);
  });
  return own;
}

/// Exponents travel as numbers. That of zero is minus infinity.
double exponent_of(Number value) { return std::logb(std::max(std::abs(value.real()), std::abs(value.imag()))); }
void keep_greater(Number& kept, Number other) { kept = std::max(kept.real(), other.real()); }
constexpr double of_zero = -std::numeric_limits<double>::infinity();

void require_filled(Work& work, const std::vector<Number>& exponents, const char* line, int first) {
  work.together([&] {
    if (const auto empty = std::ranges::find(exponents, Number(of_zero)); empty != exponents.end())
      fail<NumericalError>("a is singular: {} {} is empty", line, first + (empty - exponents.begin()));
  });
}

long double size_of(Wide value) {
  const long double size = value.imag() == 0 ? std::abs(value.real()) : std::sqrt(std::norm(value));
  return std::isnan(size) ? INFINITY : size;
}

}  // namespace

SparseRows::SparseRows(Work& work, const SparseOperand& a, const SparseSolverOptions& options)
    : type(options.type),
      dtype(options.dtype.value()),
      order(static_cast<int>(a.distribution.shape()[0])),
      first(first_of(work.rank, order, work.ranks.size())),
      count(first_of(work.rank + 1, order, work.ranks.size()) - first) {
  const bool is_half = !is_general() && options.view != sparse::MatrixView::full;
  entries = routed(work, order, [&](const auto& add) {
    if (a.local.stored() == 0 || (a.distribution.is_replicated() && work.rank > 0)) return;
    const sparse::Tensor share = sparse::convert(work.context, a.local, sparse::formats::csr(), {Dtype::int64, dtype});
    const auto* starts = share.positions(1)->data<std::int64_t>();
    const auto* columns = share.coordinates(1)->data<std::int64_t>();
    const Array values = convert(work.context, share.values(), Dtype::complex128);
    const std::span<const Indices> own = a.distribution.indices(work.rank);
    for (std::int64_t row = 0; row < share.shape()[0]; ++row) {
      const auto i = static_cast<int>(own[0].global(row));
      for (std::int64_t at = starts[row]; at < starts[row + 1]; ++at) {
        const auto j = static_cast<int>(own[1].is_range() ? own[1].begin + columns[at] : own[1].global(columns[at]));
        const Number value = static_cast<const Number*>(values.data())[at];
        if (is_half && i != j && (i > j) != (options.view == sparse::MatrixView::lower)) continue;
        add({i, j, value});
        if (is_half && i != j) add({j, i, is_hermitian() ? std::conj(value) : value});
      }
    }
  });
}

std::vector<Number> SparseRows::scale_general(Work& work) {
  std::vector<Number> of_rows(row_exponents.size(), of_zero);
  std::vector<Number> of_columns = of_rows;
  for (const Entry& entry : entries) keep_greater(of_rows[entry.row - first], exponent_of(entry.value));
  require_filled(work, of_rows, "row", first);
  std::vector<Number> listed = columns_.fetch(work, of_columns, 1);
  for (std::size_t at = 0; at < entries.size(); ++at)
    keep_greater(listed[places_[at]], exponent_of(entries[at].value) - of_rows[entries[at].row - first]);
  columns_.deliver(work, listed, 1, of_columns, keep_greater);
  require_filled(work, of_columns, "column", first);
  for (int i = 0; i < count; ++i) row_exponents[i] = static_cast<int>(of_rows[i].real());
  return of_columns;
}

// Each round halves the exponent of every row's largest entry.
std::vector<Number> SparseRows::scale_symmetric(Work& work) {
  std::vector<Number> exponents(row_exponents.size());
  constexpr int most_rounds = 12;
  for (int round = 0, moves = 1; round < most_rounds && moves > 0; ++round) {
    const std::vector<Number> listed = columns_.fetch(work, exponents, 1);
    std::vector<Number> largest(exponents.size(), of_zero);
    for (std::size_t at = 0; at < entries.size(); ++at) {
      const int i = entries[at].row - first;
      keep_greater(largest[i], exponent_of(entries[at].value) - exponents[i] - listed[places_[at]]);
    }
    require_filled(work, largest, "row", first);
    moves = 0;
    for (int i = 0; i < count; ++i) {
      const int change = static_cast<int>(largest[i].real()) / 2;
      exponents[i] = row_exponents[i] += change;
      moves = std::max(moves, std::abs(change));
    }
    moves = std::ranges::max(work.ranks.group().one_from_each(moves));
  }
  return exponents;
}

void SparseRows::check_symmetry(Work& work) const {
  const std::vector<Entry> mirrored = routed(work, order, [&](const auto& add) {
    for (const auto& [row, column, value] : entries) add({column, row, is_hermitian() ? std::conj(value) : value});
  });
  const double allowed = real_dtype(dtype) == Dtype::float32 ? 1e-4 : 1e-10;
  work.together([&] {
    auto other = mirrored.begin();
    for (const Entry& entry : entries) {
      while (other != mirrored.end() && comes_before(*other, entry)) ++other;
      const bool has_mirror = other != mirrored.end() && !comes_before(entry, *other);
      if (std::norm(entry.value - (has_mirror ? other->value : 0)) > allowed * allowed) {
        fail<ValueError>("a is not {}, as its entry at ({}, {}) shows",
                         is_hermitian() && is_complex(dtype) ? "Hermitian" : "symmetric", entry.row, entry.column);
      }
    }
  });
}

void SparseRows::equilibrate(Work& work) {
  std::vector<int> distinct;
  work.together([&] {
    // This rank's own columns come first, so only the others need sorting.
    for (int i = 0; i < count; ++i) distinct.push_back(first + i);
    const auto is_own = [&](int column) { return column >= first && column < first + count; };
    for (const auto& [row, column, value] : entries) {
      if (!std::isfinite(value.real()) || !std::isfinite(value.imag()))
        fail<NumericalError>("a holds NaN or infinity at ({}, {})", row, column);
      if (!is_own(column)) distinct.push_back(column);
    }
    std::sort(distinct.begin() + count, distinct.end());
    distinct.erase(std::unique(distinct.begin() + count, distinct.end()), distinct.end());
    places_.reserve(entries.size());
    for (const Entry& entry : entries) {
      places_.push_back(is_own(entry.column) ? entry.column - first
                                             : static_cast<int>(std::lower_bound(distinct.begin() + count,
                                                                                 distinct.end(), entry.column) -
                                                                distinct.begin()));
    }
    row_exponents.resize(static_cast<std::size_t>(count));
    column_exponents.resize(row_exponents.size());
  });
  columns_ = Routes(work, order, distinct);
  const std::vector<Number> of_columns = is_general() ? scale_general(work) : scale_symmetric(work);
  for (int i = 0; i < count; ++i) column_exponents[i] = static_cast<int>(of_columns[i].real());
  const std::vector<Number> listed = columns_.fetch(work, of_columns, 1);
  std::array<long double, 2> sums{};
  for (std::size_t at = 0; at < entries.size(); ++at) {
    auto& [row, column, value] = entries[at];
    if (at > 0 && entries[at - 1].row != row) sums = {};
    const int down = -row_exponents[row - first] - static_cast<int>(listed[places_[at]].real());
    norms[0] = std::max(norms[0], sums[0] += size_of(value));
    value = {std::ldexp(value.real(), down), std::ldexp(value.imag(), down)};
    norms[1] = std::max(norms[1], sums[1] += size_of(value));
  }
  for (long double& norm : norms) norm = std::ranges::max(work.ranks.group().one_from_each(norm));
  if (!is_general()) check_symmetry(work);
}

std::vector<Norms> SparseRows::measure(Work& work, const std::vector<Wide>& b, const std::vector<Number>& x,
                                       std::size_t width, std::vector<Wide>& residual) const {
  work.step([&] { residual = b; });
  std::vector<Norms> own(2 * width);
  const auto include = [&](long double Norms::* which, const auto& vector, const std::vector<int>& exponents,
                           int sign) {
    for (std::size_t i = 0; i < exponents.size(); ++i) {
      const long double scale = std::ldexp(1.0L, sign * exponents[i]);
      for (std::size_t side = 0; side < width; ++side) {
        const long double size = size_of(vector[i * width + side]);
        own[2 * side].*which = std::max(own[2 * side].*which, size * scale);
        own[2 * side + 1].*which = std::max(own[2 * side + 1].*which, size);
      }
    }
  };
  const std::vector<Number> listed = columns_.fetch(work, x, width);
  // Before the products, as `residual` may be `b`.
  include(&Norms::b, b, row_exponents, 1);
  auto entry = entries.begin();
  for (int row = 0; row < count; ++row) {
    const auto end = std::find_if(entry, entries.end(), [&](const Entry& other) { return other.row > first + row; });
    for (std::size_t side = 0; side < width; ++side) {
      Wide& left = residual[row * width + side];
      long double terms = size_of(left);
      for (auto at = entry; at != end; ++at) {
        const Number unknown = listed[places_[at - entries.begin()] * width + side];
        const Wide term = unknown.imag() == 0 ? Wide(at->value) * static_cast<long double>(unknown.real())
                                              : Wide(at->value) * Wide(unknown);
        left -= term;
        terms += std::abs(term.real()) + std::abs(term.imag());
      }
      if (terms > 0) own[2 * side].componentwise = std::max(own[2 * side].componentwise, size_of(left) / terms);
    }
    entry = end;
  }
  include(&Norms::residual, residual, row_exponents, 1);
  include(&Norms::x, x, column_exponents, -1);
  const std::vector<Norms> all = work.ranks.group().all_gather(std::span<const Norms>(own));
  for (std::size_t i = 0; i < all.size(); ++i) {
    Norms& kept = own[i % own.size()];
    kept = {std::max(kept.residual, all[i].residual), std::max(kept.x, all[i].x), std::max(kept.b, all[i].b),
            std::max(kept.componentwise, all[i].componentwise)};
  }
  return own;
}

}  // namespace gnomon::distributed

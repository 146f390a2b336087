// Sparse times sparse.

#include "core/format.hpp"
#include "core/promotion.hpp"
#include "sparse/entries.hpp"
#include "sparse/fast_paths.hpp"
#include "sparse/hooks.hpp"
#include "sparse/kernels/pairs.cuh"
#include "sparse/problem.hpp"

namespace gnomon::sparse {
namespace {

using ops::Rows;

Rows rows_of(const Tensor& matrix) {
  const Structure& structure = *matrix.structure();
  return {structure.segments(1), structure.coordinates(1), values_of(matrix.values()), matrix.shape()[0],
          matrix.stored()};
}

/// By cuSPARSE if it can. Otherwise it lists every term, and has a conversion sort them and add them up.
Tensor by_terms(const Context& context, const Tensor& left, const Tensor& right, const Structure& target) {
  const Rows a = rows_of(left);
  const Rows b = rows_of(right);
  const Array starts = zeros(context, Dtype::int64, {a.stored + 1});
  run(context, a.stored, ops::CountTerms{a, b, starts.data<Long>()});
  const std::int64_t count = sum_before_each(context, starts);
  if (count > 0 && count < 1 << 30 && suits_cusparse(left) && suits_cusparse(right)) {
    if (std::optional<Tensor> product = cusparse_product(context, left, right)) return std::move(*product);
  }
  Entries entries(context, target, count, count);
  const Array terms = empty(context, left.dtype(), {count});
  run(context, count,
      ops::ListTerms{a, b, starts.data<Long>(), entries.keys, indices_of(entries.origins), values_of(terms)});
  entries.sort(context, false);
  return assemble(context, entries, target, terms, true).value();
}

/// Gustavson's method, for the CPU: each thread adds up one row at a time in a dense array.
template <class T>
class DenseRow {
 public:
  DenseRow(const Rows& a, const Rows& b, std::int64_t width) : a_(a), b_(b), seen_in_(width, -1), sums_(width) {}

  std::int64_t count(std::int64_t row) {
    std::int64_t found = 0;
    for_each_term(row, [&](Long column, Long, Long) { found += std::exchange(seen_in_[column], row) != row ? 1 : 0; });
    return found;
  }

  void write(std::int64_t row, ops::Indices columns, T* values, std::int64_t first) {
    const std::int64_t mark = -2 - row;
    present_.clear();
    for_each_term(row, [&](Long column, Long left, Long right) {
      if (std::exchange(seen_in_[column], mark) != mark) {
        present_.push_back(column);
        sums_[column] = T{};
      }
      sums_[column] =
          sums_[column] + static_cast<const T*>(a_.values.data)[left] * static_cast<const T*>(b_.values.data)[right];
    });
    std::ranges::sort(present_);
    for (const std::int64_t column : present_) {
      columns.set(first, column);
      values[first++] = sums_[column];
    }
  }

 private:
  template <class Visit>
  void for_each_term(std::int64_t row, const Visit& visit) const {
    const ops::Indices columns = b_.columns;
    for (Long left = a_.positions[row], last = a_.positions[row + 1]; left < last; ++left) {
      const Long inner = a_.columns[left];
      for (Long right = b_.positions[inner], end = b_.positions[inner + 1]; right < end; ++right)
        visit(columns[right], left, right);
    }
  }

  Rows a_;
  Rows b_;
  std::vector<std::int64_t> seen_in_;
  std::vector<T> sums_;
  std::vector<std::int64_t> present_;
};

template <class T>
Tensor by_dense_rows(const Context& context, const Rows& a, const Rows& b, const Structure& target) {
  const std::int64_t width = target.shape[1];
  std::vector<std::unique_ptr<DenseRow<T>>> workers(context.threads());
  const auto for_each_row = [&](const auto& work) {
    parallel_for(context.threads(), a.count, 1 + a.count * 1024 / (a.stored + 1),
                 [&](std::int64_t begin, std::int64_t end, int worker) {
                   if (!workers[worker]) workers[worker] = std::make_unique<DenseRow<T>>(a, b, width);
                   for (std::int64_t row = begin; row < end; ++row) work(*workers[worker], row);
                 });
  };
  const Array positions = zeros(context, Dtype::int64, {a.count + 1});
  auto* starts = positions.data<std::int64_t>();
  for_each_row([&](DenseRow<T>& own, std::int64_t row) { starts[row] = own.count(row); });
  const std::int64_t count = sum_before_each(context, positions);
  const Dtype index_dtype = index_dtype_for(std::max(count, width)) == Dtype::int32 ? target.index_dtype : Dtype::int64;
  const Array columns = empty(context, index_dtype, {count});
  const Array values = empty(context, dtype_of<T>(), {count});
  for_each_row([&, to = values.data<T>(), indices = indices_of(columns)](DenseRow<T>& own, std::int64_t row) {
    own.write(row, indices, to, starts[row]);
  });
  return Tensor::csr(context, target.shape, plain(context, positions, index_dtype), columns, values);
}

}  // namespace

Tensor matmul(const Context& context, const Tensor& a, const Tensor& b) {
  require_here(context, "matmul", "a", a);
  require_here(context, "matmul", "b", b);
  if (a.format().rank() != 2 || b.format().rank() != 2 || a.shape()[1] != b.shape()[0])
    fail<ValueError>("matmul: a has shape {} and b {}; expected two matrices, with a's columns equal to b's rows",
                     a.shape(), b.shape());
  const Dtype dtype = product_dtype(a.dtype(), b.dtype());
  const Dtype compute = accumulator_for(dtype);
  const Format& csr = formats::named("CSR");
  const auto as_rows = [&](const Tensor& matrix) {
    if (matrix.format() != csr) return convert(context, matrix, csr, {.dtype = compute});
    return matrix.with_values(plain(context, matrix.values(), compute));
  };
  const Tensor left = as_rows(a);
  const Tensor right = as_rows(b);
  const Structure target(csr, {a.shape()[0], b.shape()[1]}, std::max(a.index_dtype(), b.index_dtype()),
                         context.device());
  const bool has_short_rows = b.shape()[1] <= 8 * (left.stored() + right.stored());
  Tensor product = context.device().is_cpu() && has_short_rows
                       ? with_element_type(compute,
                                           [&]<class T>(T /*type*/) {
                                             return by_dense_rows<T>(context, rows_of(left), rows_of(right), target);
                                           })
                       : by_terms(context, left, right, target);
  if (dtype != compute) product = product.with_values(gnomon::convert(context, product.values(), dtype));
  context.synchronize();
  return product;
}

}  // namespace gnomon::sparse

#include "distributed/product_companions.hpp"

#include <cmath>
#include <gnomon/layout.hpp>
#include <gnomon/tensor/elementwise.hpp>

#include "distributed/shares.hpp"

namespace gnomon::distributed {
namespace {

using linalg::BiasGradient;

void sum_rows(const Context& context, const ConstView& matrix, const View& vector) {
  const tensor::ContractionOperands operands{.operands = {matrix}};
  const tensor::ElementwiseOptions options{.reduce = tensor::Binary::add, .result_dtype = vector.dtype()};
  tensor::ElementwisePlan(context, "ij->i", {.operands = {matrix.spec()}, .d = vector.spec()}, options)
      .execute(context, operands, vector);
}

/// Without its axes of one element.
View as_vector(const View& view) {
  Spec spec = view.spec();
  const auto axis = std::ranges::find(spec.shape, spec.size()) - spec.shape.begin();
  spec.strides = {spec.strides[axis]};
  spec.shape = {spec.size()};
  return {view.data(), spec};
}

}  // namespace

BiasGradientSum::BiasGradientSum(const Communicator& ranks, const MatmulDistributions& distributions, BiasGradient kind,
                                 Dtype wide)
    : ranks_(ranks), kind_(kind) {
  const std::size_t axis = kind == BiasGradient::result_rows || kind == BiasGradient::a_rows ? 0 : 1;
  const Distribution& summed = is_of_result() ? distributions.d : axis == 0 ? distributions.a : distributions.b;
  const auto held = [&](int rank) { return std::vector{summed.indices(rank)[axis], Indices{rank, rank + 1}}; };
  const auto wanted = [&](int rank) {
    return std::vector{distributions.d.indices(rank)[axis], Indices{0, ranks.size()}};
  };
  own_ = matrix_spec(wide, held(ranks.rank())[0].count(), 1, true, ranks.device());
  parts_ = matrix_spec(wide, wanted(ranks.rank())[0].count(), ranks.size(), true, ranks.device());
  Exchange::Side source(held, own_);
  source.is_replicated = summed.is_replicated();
  exchange_.emplace(ranks, source, Exchange::Side(wanted, parts_), true);
}

bool BiasGradientSum::is_of_result() const {
  return kind_ == BiasGradient::result_rows || kind_ == BiasGradient::result_columns;
}

void BiasGradientSum::run(const Context& context, const linalg::MatmulOperands& operands, const View& gradient) const {
  Array own;
  Array parts;
  Array packing;
  ranks_.agree("matmul", [&] {
    own = gnomon::empty(context, own_);
    parts = zeros(context, parts_.dtype, {parts_.shape[1], parts_.shape[0]}).permuted({1, 0});
    packing = scratch(context, exchange_->workspace_bytes());
    if (is_of_result()) {
      copy(context, as_vector(gradient), as_vector(own));
    } else {
      sum_rows(context, kind_ == BiasGradient::a_rows ? operands.a.array : operands.b.array.permuted({1, 0}),
               as_vector(own));
    }
    return std::string();
  });
  Attempt attempt;
  exchange_->start(context, own, parts, packing.data(), attempt)();
  attempt([&] { sum_rows(context, parts, as_vector(gradient)); });
  attempt.settle(ranks_.group(), "matmul");
}

void take_largest(const Context& context, const Communicator& ranks, const View& value) {
  float largest = 0;
  Attempt attempt;
  attempt([&] { copy(context, value, view(&largest, value.shape())); });
  for (const float each : ranks.group().one_from_each(largest))
    largest = std::isnan(each) || each > largest ? each : largest;
  attempt([&] { copy(context, view(&largest, value.shape()), value); });
  attempt.settle(ranks.group(), "matmul");
}

}  // namespace gnomon::distributed

// The one-call forms: a plan from the cache, the results, and one execution.

#include "core/format.hpp"
#include "matmul/planned.hpp"

namespace gnomon::linalg {
namespace {

MatmulParts<Array> executed(const Context& context, const MatmulPlan& plan, const MatmulOperands& operands) {
  MatmulParts<Array> results = allocated(context, plan.outputs());
  plan.execute(context, operands, views_of(results));
  return results;
}

}  // namespace

MatmulSpecs MatmulOperands::specs() const {
  const auto spec_of = [](const std::optional<ConstView>& view) {
    return view ? std::optional(view->spec()) : std::nullopt;
  };
  return {a.spec(),
          b.spec(),
          spec_of(c),
          spec_of(bias),
          spec_of(auxiliary),
          spec_of(a_scale),
          spec_of(b_scale),
          spec_of(c_scale),
          spec_of(d_scale),
          spec_of(auxiliary_scale),
          spec_of(epilog_data)};
}

MatmulParts<Array> matmul(const Context& context, const MatmulOperands& operands, const MatmulOptions& options) {
  return executed(context, MatmulPlan(context, operands.specs(), options), operands);
}

Array matmul(const Context& context, const StructuredView& a, const StructuredView& b) {
  return matmul(context, MatmulOperands{.a = a, .b = b}).d;
}
Array matmul(const Context& context, const ConstView& a, const ConstView& b) {
  return matmul(context, StructuredView(a), StructuredView(b));
}
Array matmul(const StructuredView& a, const StructuredView& b) { return matmul(Context::on(a.array.device()), a, b); }
Array matmul(const ConstView& a, const ConstView& b) { return matmul(StructuredView(a), StructuredView(b)); }

std::vector<MatmulParts<Array>> matmul_each(const Context& context, std::span<const MatmulOperands> products,
                                            const MatmulOptions& options) {
  std::vector<MatmulPlan> plans;
  for (const MatmulOperands& operands : products) {
    try {
      plans.emplace_back(context, operands.specs(), options);
    } catch (const ValueError& error) {
      fail<ValueError>("{} (in product {})", error.what(), plans.size());
    } catch (const TypeError& error) {
      fail<TypeError>("{} (in product {})", error.what(), plans.size());
    }
  }
  std::vector<MatmulParts<Array>> results;
  results.reserve(plans.size());
  for (const MatmulPlan& plan : plans) results.push_back(executed(context, plan, products[results.size()]));
  return results;
}

}  // namespace gnomon::linalg

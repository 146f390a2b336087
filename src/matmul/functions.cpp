// The one-call forms: a plan from the cache, the results, and one execution.

#include <gnomon/linalg/matmul.hpp>

namespace gnomon::linalg {

MatmulSpecs MatmulOperands::specs() const {
  const auto spec_of = [](const std::optional<ConstView>& view) {
    return view ? std::optional(view->spec()) : std::nullopt;
  };
  return {a.spec(),         b.spec(),         spec_of(c),       spec_of(bias),   spec_of(auxiliary),
          spec_of(a_scale), spec_of(b_scale), spec_of(c_scale), spec_of(d_scale)};
}

MatmulParts<Array> matmul(const Context& context, const MatmulOperands& operands, const MatmulOptions& options) {
  const MatmulPlan plan(context, operands.specs(), options);
  const MatmulParts<Spec> specs = plan.outputs();
  const auto allocated = [&](const std::optional<Spec>& spec) {
    return spec ? std::optional(empty(context, *spec)) : std::nullopt;
  };
  MatmulParts<Array> results{empty(context, specs.d), allocated(specs.auxiliary), allocated(specs.bias_gradient),
                             allocated(specs.amax)};
  plan.execute(context, operands, MatmulParts<View>{results.d, results.auxiliary, results.bias_gradient, results.amax});
  return results;
}

Array matmul(const ConstView& a, const ConstView& b) { return matmul(Context::on(a.device()), {.a = a, .b = b}).d; }

}  // namespace gnomon::linalg

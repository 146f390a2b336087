#include <nanobind/stl/complex.h>

#include "bindings.hpp"
#include "core/promotion.hpp"
#include "sparse/problem.hpp"
#include "sparse_layout.hpp"

namespace gnomon::python {
namespace {

struct SparseRequest {
  sparse::MatmulOptions options;
  bool transpose_b;
  bool conjugate_b;
  /// The options borrow these, if they are Python functions.
  nb::object prolog_a;
  nb::object prolog_b;

  [[nodiscard]] ConstView right(Call& call, nb::handle b) const {
    ConstView view = call.input("b", b);
    if (transpose_b && view.spec().rank() > 1) {
      Dims axes = all_axes(view.spec().rank());
      std::swap(axes.end()[-1], axes.end()[-2]);
      view = view.permuted(axes);
    }
    return conjugate_b ? view.conjugated() : view;
  }
};

SparseRequest request_of(bool transpose_a, bool conjugate_a, bool transpose_b, bool conjugate_b,
                         const std::optional<std::string>& compute, const nb::object& prolog_a,
                         const nb::object& prolog_b, std::string provider) {
  const std::optional<Dtype> dtype = dtype_from(compute);
  const auto function = [&](nb::handle given) { return sparse_function(given, false, dtype.value_or(Dtype::float64)); };
  return {{transpose_a, conjugate_a, dtype, function(prolog_a), function(prolog_b), std::move(provider)},
          transpose_b,
          conjugate_b,
          prolog_a,
          prolog_b};
}

/// A given `c` comes first, so that it is copied in and out where the work runs elsewhere.
struct Operands {
  Operands(Call& call, const SparseRequest& request, const SparseLayout& layout, nb::handle values, nb::handle given_b,
           nb::handle given_c)
      : c(given_c.is_none() ? std::nullopt : std::optional(call.input("c", given_c).spec())),
        a(layout.with(call, "a", values)),
        b(request.right(call, given_b)) {}

  std::optional<Spec> c;
  sparse::Tensor a;
  ConstView b;
};

sparse::MatmulPlan plan_product(const SparseRequest& request, const SparseLayout& layout, nb::handle values,
                                nb::handle b, nb::handle c, const Placement& placement, nb::handle stream) {
  Call call("matmul", placement, stream);
  const Operands given(call, request, layout, values, b, c);
  return without_gil(
      [&] { return sparse::MatmulPlan(call.context(), given.a, given.b.spec(), request.options, given.c); });
}

nb::object multiply(const SparseRequest& request, const sparse::MatmulPlan* plan, const SparseLayout& layout,
                    nb::handle values, nb::handle b, nb::handle c, std::complex<double> alpha,
                    std::complex<double> beta, const Placement& placement, nb::handle stream) {
  Call call("matmul", placement, stream);
  const Operands given(call, request, layout, values, b, c);
  const Context& context = call.context();
  const View result =
      given.c ? call.output_in_place()
              : call.output(plan != nullptr ? plan->output()
                                            : state_problem(context, given.a, given.b.spec(), {}, request.options).c);
  const sparse::Scales scales{alpha, given.c ? beta : 0};
  return call.run([&] {
    if (plan != nullptr) {
      plan->execute(context, given.a, given.b, result, scales);
    } else {
      matmul(context, given.a, given.b, result, scales, request.options);
    }
  });
}

nb::tuple multiply_sparse(const SparseLayout& a, nb::handle of_a, const SparseLayout& b, nb::handle of_b,
                          const Placement& placement, nb::handle stream) {
  Call call("matmul", placement, stream);
  const sparse::Tensor left = a.with(call, "a", of_a);
  const sparse::Tensor right = b.with(call, "b", of_b);
  const sparse::Tensor product = without_gil([&] { return matmul(call.context(), left, right); });
  const Placement here;
  Call home("matmul", here, stream);
  home.input("a", of_a);
  return handed_over(home, product.device().is_cuda() ? call.context() : home.context(), product);
}

nb::tuple tuned(const SparseRequest& request, const SparseLayout& layout, nb::handle values, nb::handle b,
                const Placement& placement, nb::handle stream) {
  Call call("tune", placement, stream);
  const Operands given(call, request, layout, values, b, nb::none());
  const sparse::Tuned best =
      without_gil([&] { return tune(call.context(), given.a, given.b.spec(), request.options); });
  nb::dict seconds;
  for (const sparse::Trial& trial : best.trials) seconds[trial.format.c_str()] = trial.seconds;
  const Placement here;
  Call home("tune", here, stream);
  home.input("a", values);
  return nb::make_tuple(
      handed_over(home, best.tensor.device().is_cuda() ? call.context() : home.context(), best.tensor), seconds);
}

}  // namespace

void bind_sparse_matmul(nb::module_& module) {
  const auto one = nb::arg();
  const auto any = nb::arg().none();
  nb::class_<SparseRequest>(module, "SparseRequest")
      .def("__init__", initialiser(request_of), one, one, one, one, any, any, any, one);
  nb::class_<sparse::MatmulPlan, BasicPlan>(module, "SparsePlan")
      .def("__init__", initialiser(plan_product), one, one, one, any, any, one, any);
  module.def("sparse_matmul", multiply, one, any, one, one, any, any, one, one, one, any);
  module.def("sparse_times_sparse", multiply_sparse, one, one, one, one, one, any);
  module.def("sparse_tune", tuned, one, one, one, any, one, any);
  module.def("sparse_compute_type", [](std::string_view a, std::string_view b) {
    return name_of(accumulator_for(sparse::product_dtype(dtype_named(a), dtype_named(b))));
  });
}

}  // namespace gnomon::python

#include <nanobind/stl/pair.h>

#include "core/format.hpp"
#include "core/promotion.hpp"
#include "distributed/ranks.hpp"
#include "sparse_layout.hpp"

namespace gnomon::python {
namespace {

using namespace distributed;  // NOLINT(google-build-using-namespace)

/// A tuple of the kind, whether the triangle is the upper, and whether its diagonal is a unit one.
linalg::Structure structure_of(nb::handle reading) {
  return {static_cast<linalg::Structure::Kind>(nb::cast<int>(reading[0])),
          nb::cast<bool>(reading[1]) ? linalg::Triangle::upper : linalg::Triangle::lower, nb::cast<bool>(reading[2])};
}

/// A share is a tuple of an array and its distribution.
Operand input_of(Call& call, const char* name, nb::handle share) {
  return {call.input(name, share[0]), nb::cast<Distribution>(share[1])};
}

Distributed<View> output_like(Call& call, const Communicator& ranks, const Distribution& like, const Dims& shape,
                              Dtype dtype) {
  const Distribution distribution = distribution_like(like, shape);
  const Dims own = distribution.local_shape(ranks.rank());
  return {call.output(own.size() == 2 ? Spec::ordered(dtype, own, {1, 0}, ranks.device())
                                      : Spec::contiguous(dtype, own, ranks.device())),
          distribution};
}

std::optional<Dtype> dtype_or_none(const std::string& name) {
  return name.empty() ? std::nullopt : std::optional(dtype_named(name));
}

Factorization factorize(const Communicator& ranks, nb::handle a, nb::handle reading, int method, bool check_condition,
                        const std::string& dtype, const DenseOptions& dense, bool in_place, const Placement& placement,
                        nb::handle stream) {
  Call call("solve", placement, stream);
  FactorizationOptions options{static_cast<linalg::Method>(method), check_condition, {}, dense};
  const auto distribution = nb::cast<Distribution>(a[1]);
  const linalg::Structure structure = structure_of(reading);
  View written;
  ConstView read;
  import_together(ranks, "solve", [&] {
    options.dtype = dtype_or_none(dtype);
    read = in_place ? written = call.output(a[0], "a") : call.input("a", a[0]);
  });
  std::optional<Factorization> made;
  const auto work = [&] {
    // The factors outlive the caller's stream and its package's pool.
    call.context().synchronize();
    const Context home = ranks.device().is_cpu() ? call.context() : Context::on(ranks.device());
    made = in_place ? Factorization::in_place(home, ranks, {written, distribution}, options)
                    : Factorization(home, ranks, {{read, distribution}, structure}, options);
  };
  in_place ? static_cast<void>(call.run(work)) : without_gil(work);
  return *made;
}

/// `solve` takes the context, b and x.
template <class Solve>
nb::object solve_for(const Communicator& ranks, const char* operation, nb::handle b, bool in_place, Dtype dtype,
                     std::optional<std::int64_t> rows, const Placement& placement, nb::handle stream,
                     const Solve& solve) {
  Call call(operation, placement, stream);
  std::optional<Operand> sides;
  std::optional<Distributed<View>> x;
  import_together(ranks, operation, [&] {
    sides = input_of(call, "b", b);
    Dims shape = sides->distribution.shape();
    shape[0] = rows.value_or(shape[0]);
    x = in_place ? Distributed(call.output(b[0], "b"), sides->distribution)
                 : output_like(call, ranks, sides->distribution, shape, dtype);
  });
  return call.run([&] {
    solve(call.context(), *sides, *x);
    call.context().synchronize();
  });
}

nb::object solve_dense(const Factorization& factors, const Communicator& ranks, nb::handle b, bool in_place, int form,
                       const Placement& placement, nb::handle stream) {
  return solve_for(ranks, "solve", b, in_place, factors.dtype(), factors.shape()[form == 0 ? 1 : 0], placement, stream,
                   [&](const Context& context, const Operand& sides, const Distributed<View>& x) {
                     factors.solve(context, sides, x, static_cast<linalg::Form>(form));
                   });
}

/// `flag` asks for the vectors of "eigh", the Q of "qr" or the left side of "polar".
nb::list decompose(const Communicator& ranks, const std::string& name, nb::handle given, nb::handle metric,
                   nb::handle reading, bool flag, const DenseOptions& options, const Placement& placement,
                   nb::handle stream) {
  Call call(name.c_str(), placement, stream);
  std::function<void()> work;
  import_together(ranks, name.c_str(), [&] {
    const StructuredOperand a(input_of(call, "a", given), structure_of(reading));
    const std::optional<Operand> b = metric.is_none() ? std::nullopt : std::optional(input_of(call, "b", metric));
    const Dims& shape = a.matrix.distribution.shape();
    if (shape.size() != 2) fail<ValueError>("a is {}; expected a matrix", shape);
    const Dtype dtype = working_dtype(a.matrix.local.dtype(), b.value_or(a.matrix).local.dtype());
    const auto result = [&](std::int64_t rows, std::int64_t columns) {
      return output_like(call, ranks, a.matrix.distribution, {rows, columns}, dtype);
    };
    const auto [m, n] = std::pair(shape[0], shape[1]);
    const Context context = call.context();
    if (name == "cholesky") {
      work = [=, l = result(m, n)] { cholesky(context, ranks, a, l, options); };
    } else if (name == "qr") {
      const auto q = flag ? std::optional(result(m, std::min(m, n))) : std::nullopt;
      work = [=, r = result(std::min(m, n), n)] { qr(context, ranks, a.matrix, q, r, options); };
    } else if (name == "eigh") {
      const View values = call.output(Spec::contiguous(real_dtype(dtype), {m}, ranks.device()));
      const auto vectors = flag ? std::optional(result(m, n)) : std::nullopt;
      work = [=] { eigh(context, ranks, a, b, values, vectors, options); };
    } else {
      const Distributed<View> u = result(m, n);
      work = [=, p = flag ? result(m, m) : result(n, n)] { polar(context, ranks, a.matrix, u, p, {flag, options}); };
    }
  });
  call.run(work);
  return call.results();
}

/// Ending MUMPS is collective, and the garbage collector is not, so only `free` does it.
struct KeptSparseSolver {
  SparseSolver* solver = nullptr;
};

/// The first call makes the solver. `a` is a layout, its values and the distribution.
void analyse_or_factorize(KeptSparseSolver& kept, const Communicator& ranks, nb::handle a, int type, int view,
                          const std::string& dtype, bool gather_pattern, const Placement& placement) {
  Call call("sparse solver", placement, nb::none());
  std::optional<SparseOperand> operand;
  SparseSolverOptions options{
      static_cast<sparse::MatrixType>(type), static_cast<sparse::MatrixView>(view), {}, gather_pattern};
  import_together(ranks, "sparse solver", [&] {
    operand = {nb::cast<const SparseLayout&>(a[0]).with(call, "a", a[1]), nb::cast<Distribution>(a[2])};
    options.dtype = dtype_or_none(dtype);
  });
  const nb::gil_scoped_release released;
  if (kept.solver != nullptr) return kept.solver->factorize(call.context(), *operand);
  kept.solver = new SparseSolver(call.context(), ranks, *operand, options);
}

nb::tuple solve_sparse(const KeptSparseSolver& kept, const Communicator& ranks, nb::handle b,
                       const Placement& placement) {
  sparse::SolveReport report;
  const nb::object x = solve_for(ranks, "sparse solver", b, false, kept.solver->dtype(), {}, placement, nb::none(),
                                 [&](const Context& context, const Operand& sides, const Distributed<View>& solution) {
                                   report = kept.solver->solve(context, sides, solution);
                                 });
  return nb::make_tuple(x, report.backward_error, report.residual, report.refinement_steps, name_of(report.strategy),
                        report.is_singular);
}

}  // namespace

void bind_distributed_solvers(nb::module_& module) {
  const auto any = nb::arg().none();
  const nb::arg one;
  nb::class_<DenseOptions>(module, "DistributedDenseOptions")
      .def(nb::init<std::optional<std::int64_t>, std::string>(), any, one);
  nb::class_<Factorization>(module, "DistributedFactorization")
      .def("describe", &Factorization::describe)
      .def("solve", solve_dense, one, one, one, one, one, any);
  nb::class_<KeptSparseSolver>(module, "DistributedSparseSolver")
      .def(nb::init<>())
      .def("analyse_or_factorize", analyse_or_factorize)
      .def("solve", solve_sparse)
      .def("describe", [](const KeptSparseSolver& kept) { return kept.solver->describe(); })
      .def(
          "free", [](KeptSparseSolver& kept) { delete std::exchange(kept.solver, nullptr); },
          nb::call_guard<nb::gil_scoped_release>());
  module.def("factorize_distributed", factorize, one, one, one, one, one, one, one, one, one, any);
  module.def("decompose_distributed", decompose, one, one, one, any, one, one, one, one, any);
  module.def("working_dtype", [](const std::string& a, const std::string& b) {
    return name_of(working_dtype(dtype_named(a), dtype_named(b)));
  });
}

}  // namespace gnomon::python

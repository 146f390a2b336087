#include <nanobind/stl/complex.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include <gnomon/layout.hpp>
#include <mutex>

#include "bindings.hpp"
#include "core/promotion.hpp"
#include "interrupts.hpp"
#include "sparse_layout.hpp"
#include "sparse_solver/right_sides.hpp"

namespace gnomon::python {
namespace {

using sparse::Ordering;
using sparse::SolverOptions;

template <class T>
void read(const nb::dict& given, const char* key, T& field) {
  if (!given.contains(key) || given[key].is_none()) return;
  if constexpr (std::is_enum_v<T>) {
    field = static_cast<T>(nb::cast<std::uint8_t>(given[key]));
  } else {
    field = nb::cast<T>(given[key]);
  }
}

/// The keys are the names in C++, and None is the default.
SolverOptions options_of(const nb::dict& given) {
  SolverOptions options;
  read(given, "type", options.type);
  read(given, "view", options.view);
  read(given, "check", options.check);
  read(given, "deterministic", options.deterministic);
  read(given, "ordering", options.ordering);
  read(given, "reordering", options.reordering);
  if (!given["matching"].is_none()) read(given, "matching", options.matching.emplace());
  read(given, "pivoting", options.pivoting);
  read(given, "pivot_threshold", options.pivot_threshold);
  read(given, "threads", options.threads);
  read(given, "provider", options.provider);
  read(given, "hybrid_memory", options.cudss.hybrid_memory);
  read(given, "hybrid_device_bytes", options.cudss.hybrid_device_bytes);
  read(given, "register_host_memory", options.cudss.register_host_memory);
  read(given, "hybrid_execution", options.cudss.hybrid_execution);
  read(given, "max_entries", options.cudss.max_entries);
  read(given, "tree_levels", options.cudss.tree_levels);
  read(given, "superpanels", options.cudss.superpanels);
  read(given, "threading_layer", options.cudss.threading_layer);
  if (!given["dtype"].is_none()) options.dtype = dtype_named(nb::cast<std::string>(given["dtype"]));
  options.cancellation = std::make_shared<sparse::Cancellation>();
  return options;
}

/// Each item is a layout and its values.
std::vector<sparse::Tensor> tensors_of(Call& call, const nb::list& a) {
  std::vector<sparse::Tensor> tensors;
  for (const nb::handle item : a) tensors.push_back(nb::cast<const SparseLayout&>(item[0]).with(call, "a", item[1]));
  return tensors;
}

/// The factors outlive the call, and the libraries allocate from threads of their own, so no package's pool serves.
Context with_own_pool(const Context& context) { return context.with_allocator(default_pool(context.device())); }

/// Needs the GIL to be released.
template <class Work>
auto interruptibly(sparse::Cancellation& cancellation, bool hears_ctrl_c, const Work& work) {
  try {
    cancellation.reset();
    const CancelOnInterrupt scope(hears_ctrl_c ? &cancellation : nullptr);
    return work();
  } catch (const Cancelled&) {
    const nb::gil_scoped_acquire held;
    if (PyErr_CheckSignals() == 0) PyErr_SetNone(PyExc_KeyboardInterrupt);
    throw nb::python_error();
  }
}

/// Throws what a solver would for these operands, and returns the dtype that holds them all.
std::string_view check_system(const nb::list& a, bool a_is_list, const std::vector<Spec>& b, bool b_is_list) {
  const Placement here;
  Call call("direct_solver", here, nb::none());
  const std::vector<sparse::Tensor> tensors = tensors_of(call, a);
  Dtype dtype = Dtype::boolean;
  const auto include = [&](Dtype own) {
    dtype = is_floating(own) ? working_dtype(is_floating(dtype) ? dtype : own, own) : dtype;
  };
  for (const sparse::Tensor& tensor : tensors) include(tensor.dtype());
  for (const Spec& spec : b) include(spec.dtype);
  const sparse::direct::Problem problem(call.context(), tensors, a_is_list, {.dtype = working_dtype(dtype, dtype)});
  const sparse::direct::RightSides sides(problem, b, b_is_list);
  return name_of(problem.dtype);
}

class SparseSolver {
 public:
  SparseSolver(const nb::list& a, bool is_list, const nb::dict& given, const Placement& placement, nb::handle stream,
               bool hears_ctrl_c) {
    Call call("direct_solver", placement, stream);
    const std::vector<sparse::Tensor> tensors = tensors_of(call, a);
    const SolverOptions options = options_of(given);
    cancellation_ = options.cancellation;
    const Context context = with_own_pool(call.context());
    home_ = context.device().is_cpu() ? context : Context::on(context.device());
    const nb::gil_scoped_release released;
    solver_ = interruptibly(*cancellation_, hears_ctrl_c, [&] {
      return is_list ? sparse::Solver(context, tensors, options) : sparse::Solver(context, tensors.front(), options);
    });
  }
  SparseSolver(const SparseSolver&) = delete;
  SparseSolver& operator=(const SparseSolver&) = delete;
  ~SparseSolver() {
    const nb::gil_scoped_release released;
    solver_.reset();
  }

  void factorize(const nb::list& a, std::optional<double> epsilon, bool scales_epsilon, const Placement& placement,
                 nb::handle stream, bool hears_ctrl_c) {
    Call call("direct_solver", placement, stream);
    const std::vector<sparse::Tensor> tensors = tensors_of(call, a);
    const nb::gil_scoped_release released;
    alone(hears_ctrl_c, [&](sparse::Solver& solver) {
      solver.factorize(with_own_pool(call.context()), tensors, {epsilon, scales_epsilon});
    });
  }

  nb::tuple solve(const nb::list& b, bool is_list, const nb::list& out, int form, std::optional<int> steps,
                  const Placement& placement, nb::handle stream, bool hears_ctrl_c) {
    Call call("direct_solver", placement, stream);
    std::vector<ConstView> right;
    for (const nb::handle item : b) right.push_back(call.input("b", item));
    const std::vector<Spec> specs = call.specs();
    std::vector<View> x;
    for (const nb::handle item : out) x.push_back(call.output(item));
    if (x.empty()) {
      const sparse::Solver& solver = solver_.value();
      for (const Spec& spec : is_list ? solver.solutions_for(specs) : std::vector{solver.solution_for(specs.front())})
        x.push_back(call.output(spec));
    }
    sparse::SolveReport report;
    call.run([&] {
      report = alone(hears_ctrl_c, [&](sparse::Solver& solver) {
        const Context context = with_own_pool(call.context());
        const sparse::SolveOptions options{static_cast<linalg::Form>(form), steps};
        return is_list ? solver.solve(context, right, x, options)
                       : solver.solve(context, right.front(), x.front(), options);
      });
    });
    return nb::make_tuple(call.results(),
                          nb::make_tuple(report.backward_error, report.residual, report.refinement_steps,
                                         name_of(report.strategy), report.is_singular));
  }

  /// Calls `question(solver, context)`.
  template <class Question>
  auto ask(bool hears_ctrl_c, const Question& question) {
    const nb::gil_scoped_release released;
    return alone(hears_ctrl_c, [&](sparse::Solver& solver) { return question(solver, home_); });
  }

 private:
  template <class Work>
  auto alone(bool hears_ctrl_c, const Work& work) -> std::invoke_result_t<Work, sparse::Solver&> {
    const std::lock_guard lock(mutex_);
    return interruptibly(*cancellation_, hears_ctrl_c, [&] { return work(solver_.value()); });
  }

  std::mutex mutex_;
  std::shared_ptr<sparse::Cancellation> cancellation_;
  Context home_ = Context::cpu(1);
  std::optional<sparse::Solver> solver_;
};

nb::dict info_of(SparseSolver& self) {
  const sparse::SolverInfo info =
      self.ask(false, [](const sparse::Solver& solver, const Context&) { return solver.info(); });
  const auto& [device_kept, device_peak, host_kept, host_peak, hybrid_device, hybrid_host] = info.memory;
  nb::dict result;
  result["provider"] = info.provider;
  result["memory"] = nb::make_tuple(device_kept, device_peak, host_kept, host_peak, hybrid_device, hybrid_host);
  result["factor_entries"] = info.factor_entries;
  result["perturbed_pivots"] = info.perturbed_pivots;
  result["superpanels"] = info.superpanels;
  result["analyses"] = info.analyses;
  return result;
}

nb::object schur_complement(const nb::list& a, const std::vector<std::int64_t>& kept, const nb::dict& given,
                            const Placement& placement, nb::handle stream, bool hears_ctrl_c) {
  Call call("schur_complement", placement, stream);
  const sparse::Tensor tensor = tensors_of(call, a).front();
  const SolverOptions options = options_of(given);
  const Context context = with_own_pool(call.context());
  const Array found = without_gil([&] {
    return interruptibly(*options.cancellation, hears_ctrl_c,
                         [&] { return schur_complement(context, tensor, kept, options); });
  });
  const View result = call.output(found.spec());
  return call.run([&] { copy(context, found, result); });
}

std::vector<int> numbers_of(const nb::bytes& bytes) {
  const auto* first = static_cast<const int*>(bytes.data());
  return {first, first + bytes.size() / sizeof(int)};
}

void bind_ordering(nb::module_& module) {
  const auto array_of = [](const std::vector<int>& numbers) { return copy_to(Context::cpu(1), view(numbers)); };
  nb::class_<Ordering>(module, "SparseOrdering")
      .def("__init__", initialiser(+[](const nb::bytes& permutation, const nb::bytes& tree) {
             return Ordering{numbers_of(permutation), numbers_of(tree)};
           }))
      .def_prop_ro(
          "permutation", [=](const Ordering& self) { return array_of(self.permutation); }, nb::rv_policy::move)
      .def_prop_ro(
          "tree", [=](const Ordering& self) { return array_of(self.tree); }, nb::rv_policy::move)
      .def("write", [](const Ordering& self, const nb::bytes& path) { write_ordering(path.c_str(), self); })
      .def_static("read", [](const nb::bytes& path) { return sparse::read_ordering(path.c_str()); });
}

}  // namespace

void bind_sparse_solver(nb::module_& module) {
  using sparse::Solver;
  const auto one = nb::arg();
  const auto any = nb::arg().none();
  bind_ordering(module);
  nb::class_<SparseSolver>(module, "SparseSolver")
      .def(nb::init<const nb::list&, bool, const nb::dict&, const Placement&, nb::handle, bool>(), one, one, one, one,
           any, one)
      .def("factorize", &SparseSolver::factorize, one, any, one, one, any, one)
      .def("solve", &SparseSolver::solve, one, one, one, one, any, one, any, one)
      .def("has_factors",
           [](SparseSolver& self) {
             return self.ask(false, [](const Solver& solver, const Context&) { return solver.has_factors(); });
           })
      .def("info", info_of)
      .def("describe",
           [](SparseSolver& self) {
             return self.ask(false, [](const Solver& solver, const Context&) { return solver.describe(); });
           })
      .def("ordering", [](SparseSolver& self, bool hears) { return self.ask(hears, std::mem_fn(&Solver::ordering)); })
      .def("inertia",
           [](SparseSolver& self, bool hears) {
             const auto [positive, negative] = self.ask(hears, std::mem_fn(&Solver::inertia));
             return std::pair(positive, negative);
           })
      .def("slogdet",
           [](SparseSolver& self, bool hears) {
             const auto [sign, log] = self.ask(hears, std::mem_fn(&Solver::slogdet));
             return std::pair(sign, log);
           })
      .def("detail", [](SparseSolver& self, std::uint8_t which, bool hears) {
        return self.ask(hears, [&](Solver& solver, const Context& context) {
          return solver.detail(context, static_cast<sparse::Detail>(which));
        });
      });
  module.def("sparse_check_system", check_system);
  module.def("sparse_schur_complement", schur_complement, one, one, one, one, any, one);
}

}  // namespace gnomon::python

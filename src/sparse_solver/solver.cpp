#include <cmath>
#include <gnomon/sparse/solver.hpp>
#include <utility>

#include "core/cache.hpp"
#include "core/geometry.hpp"
#include "core/log.hpp"
#include "core/promotion.hpp"
#include "cuda/device.hpp"
#include "sparse_solver/right_sides.hpp"
#include "sparse_solver/system.hpp"

namespace gnomon::sparse {

using direct::Piece;
using direct::RightSides;

struct Solver::State : std::enable_shared_from_this<State> {
  /// Of a solve: its columns, and whether it transposes.
  using Form = std::pair<std::int64_t, bool>;

  State(const Context& context, std::span<const Tensor> a, bool is_list, const SolverOptions& options)
      : problem(context, a, is_list, options) {
    const cuda::DeviceScope scope = enter(context);
    if (problem.order() > 0) analyse(context, pieces_of(context, a));
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  [[nodiscard]] cuda::DeviceScope enter(const Context& context, bool may_capture = false) const {
    if (context.device() != problem.device)
      fail<ValueError>("sparse solver: it is on {}, but the context is on {}", problem.device, context.device());
    if (problem.device.is_cuda()) {
      const cuda::DeviceScope scope(problem.device);
      if (!may_capture && cuda::is_capturing(context))
        fail<ValueError>(
            "sparse solver: a CUDA graph can capture only an unchecked solve, with no refinement and no hybrid mode");
    }
    return cuda::DeviceScope(problem.device);
  }

  [[nodiscard]] std::vector<Piece> pieces_of(const Context& context, std::span<const Tensor> a) const {
    std::vector<Piece> pieces;
    pieces.reserve(a.size());
    for (const Tensor& tensor : a) pieces.emplace_back(context, tensor, problem.dtype);
    return pieces;
  }

  void analyse(const Context& context, std::span<const Piece> pieces) {
    system.reset();
    system.emplace(context, problem, pieces).factors.analysed(context);
    ++analyses;
    context.synchronize();
  }

  /// Null for an empty system.
  direct::System* with_factors(const char* purpose) {
    if (!has_factors) fail<ValueError>("sparse solver: there are no factors {}; factorize first", purpose);
    return system ? &*system : nullptr;
  }

  /// cuDSS arranges its buffers in a solve of a new form, and a graph would go on using the old ones.
  void require_repeat_for_graphs(const Context& context, const Form& form) {
    const bool captures = problem.device.is_cuda() && cuda::is_capturing(context);
    if (is_in_graph && !last_form)
      fail<ValueError>("sparse solver: a solve failed after a CUDA graph took its factors; make another solver");
    if (form != last_form && (captures || is_in_graph))
      fail<ValueError>("sparse solver: {} the same number of right-hand sides, and the same transposition",
                       is_in_graph ? "a CUDA graph holds it, so each solve must have"
                                   : "before capturing a CUDA graph, solve once with these factors,");
    if (captures && !std::exchange(is_in_graph, true)) keep_forever(shared_from_this());
  }

  SolveReport solve(const Context& context, std::span<const ConstView> b, std::span<const View> x, bool is_list,
                    const SolveOptions& options);

  direct::Problem problem;
  std::optional<direct::System> system;
  int analyses = 0;
  bool has_factors = false;
  std::optional<Form> last_form;
  bool is_in_graph = false;
};

SolveReport Solver::State::solve(const Context& context, std::span<const ConstView> b, std::span<const View> x,
                                 bool is_list, const SolveOptions& options) {
  const CudssOptions& cudss = problem.options.cudss;
  const bool waits =
      problem.options.check || options.max_refinement_steps > 0 || cudss.hybrid_memory || cudss.hybrid_execution;
  const cuda::DeviceScope scope = enter(context, !waits);
  direct::System* const factored = with_factors("to solve with");
  if (const int steps = options.max_refinement_steps.value_or(0); steps < 0)
    fail<ValueError>("sparse solver: the steps of refinement are {}; expected zero or more", steps);
  if (x.size() != b.size())
    fail<ValueError>("sparse solver: there are {} right-hand sides, and arrays for {} solutions", b.size(), x.size());
  std::vector<Spec> specs;
  for (const ConstView& item : b) require_on(problem.device, "sparse solver", "b", specs.emplace_back(item.spec()));
  const RightSides sides(problem, specs, is_list);
  for (std::size_t i = 0; i < x.size(); ++i) {
    require_on(problem.device, "sparse solver", "x", x[i].spec());
    require_writable("sparse solver", "x", x[i].spec());
    if (x[i].dtype() != problem.dtype)
      fail<TypeError>("sparse solver: x is {}; expected {}", x[i].dtype(), problem.dtype);
    if (x[i].shape() != sides.solutions[i].shape)
      fail<ValueError>("sparse solver: x has shape {}; expected {}", x[i].shape(), sides.solutions[i].shape);
  }
  if (factored == nullptr || sides.columns == 0) return {};
  const Form form{sides.columns, options.form != linalg::Form::plain};
  require_repeat_for_graphs(context, form);

  // conj(a) x = b is a conj(x) = conj(b).
  const auto flipped = [&](const ConstView& array) {
    return options.form == linalg::Form::adjoint ? array.conjugated() : array;
  };
  const Dims shape{sides.columns, problem.order()};
  const Array right =
      (is_list ? zeros(context, problem.dtype, shape) : empty(context, problem.dtype, shape)).permuted({1, 0});
  const Array solution = empty(context, right.spec());
  for (std::size_t i = 0; i < b.size(); ++i) copy(context, flipped(b[i].broadcast(x[i].shape())), sides.part(right, i));
  last_form.reset();
  const SolveReport report = factored->solve(context, right, solution, options);
  last_form = form;
  for (std::size_t i = 0; i < x.size(); ++i) copy(context, flipped(sides.part(solution, i)), x[i]);
  if (problem.options.check) context.synchronize();
  return report;
}

std::string_view name_of(Strategy strategy) {
  return strategy == Strategy::plain ? "plain" : strategy == Strategy::matching ? "matching" : "global pivoting";
}

Solver::Solver(const Context& context, const Tensor& a, const SolverOptions& options)
    : state_(std::make_shared<State>(context, std::span(&a, 1), false, options)) {}
Solver::Solver(const Context& context, std::span<const Tensor> a, const SolverOptions& options)
    : state_(std::make_shared<State>(context, a, true, options)) {}
Solver::Solver(Solver&& other) noexcept = default;
Solver& Solver::operator=(Solver&& other) noexcept = default;
Solver::~Solver() = default;

Solver::State& Solver::state() const {
  if (!state_) fail<ValueError>("the sparse solver was moved from");
  return *state_;
}

void Solver::factorize(const Context& context, const Tensor& a, const FactorizationOptions& options) {
  factorize(context, std::span(&a, 1), options);
}

void Solver::factorize(const Context& context, std::span<const Tensor> a, const FactorizationOptions& options) {
  State& own = state();
  const cuda::DeviceScope scope = own.enter(context);
  if (own.is_in_graph)
    fail<ValueError>("sparse solver: a CUDA graph holds its factors; make another solver for new ones");
  if (const double epsilon = options.pivot_epsilon.value_or(0); std::isnan(epsilon) || epsilon < 0 || epsilon > 1)
    fail<ValueError>("sparse solver: the pivot epsilon is {}; expected 0 to 1", epsilon);
  own.problem.require_like(context, a);
  own.has_factors = false;
  own.last_form.reset();
  if (own.problem.order() > 0) {
    const std::vector<Piece> pieces = own.pieces_of(context, a);
    if (!own.system || !own.system->matrix.take(context, pieces)) own.analyse(context, pieces);
    own.system.value().factorize(context, options);
  }
  own.has_factors = true;
}

bool Solver::has_factors() const { return state().has_factors; }

SolveReport Solver::solve(const Context& context, const ConstView& b, const View& x, const SolveOptions& options) {
  return state().solve(context, std::span(&b, 1), std::span(&x, 1), false, options);
}

SolveReport Solver::solve(const Context& context, std::span<const ConstView> b, std::span<const View> x,
                          const SolveOptions& options) {
  return state().solve(context, b, x, true, options);
}

Spec Solver::solution_for(const Spec& b) const {
  return RightSides(state().problem, std::span(&b, 1), false).solutions.front();
}
std::vector<Spec> Solver::solutions_for(std::span<const Spec> b) const {
  return RightSides(state().problem, b, true).solutions;
}

Inertia Solver::inertia(const Context& context) {
  const cuda::DeviceScope scope = state().enter(context);
  if (!state().problem.is_hermitian())
    fail<ValueError>("sparse solver: the inertia needs a real symmetric or a Hermitian type");
  direct::System* const system = state().with_factors("to give the inertia");
  const std::int64_t negative = system == nullptr ? 0 : system->factors.negative_eigenvalues(context);
  return {state().problem.order() - negative, negative};
}

LogDeterminant Solver::slogdet(const Context& context) {
  const cuda::DeviceScope scope = state().enter(context);
  direct::System* const system = state().with_factors("to give the determinant");
  return system == nullptr ? LogDeterminant{1, 0} : system->determinant(context);
}

Array Solver::detail(const Context& context, Detail which) {
  State& own = state();
  const cuda::DeviceScope scope = own.enter(context);
  if (which > Detail::column_scales) fail<ValueError>("sparse solver: the detail is outside its enumeration");
  if (which >= Detail::pivot_rows) own.with_factors("to look into");
  return own.system ? own.system->detail(context, which)
                    : empty(Context::cpu(1), which < Detail::diagonal ? Dtype::int32 : own.problem.dtype, {0});
}

Ordering Solver::ordering(const Context& context) {
  State& own = state();
  const cuda::DeviceScope scope = own.enter(context);
  return own.system ? own.system->ordering(context) : Ordering{};
}

SolverInfo Solver::info() const {
  const State& own = state();
  SolverInfo info = own.system ? own.system->factors.info() : SolverInfo{.provider = "none", .ordering = "nothing"};
  info.analyses = own.analyses;
  return info;
}

std::string Solver::describe() const {
  const State& own = state();
  const direct::Problem& problem = own.problem;
  const SolverInfo known = info();
  const bool is_real = !is_complex(problem.dtype);
  const char* type = problem.is_general()                 ? "general"
                     : problem.is_definite()              ? "positive definite"
                     : problem.is_hermitian() && !is_real ? "Hermitian"
                                                          : "symmetric";
  return text(
      "sparse solver: {} {}, {} rows{} and {} entries, on {}\n  provider: {}\n  ordered by: {}\n  strategy: {}{}\n  "
      "factors: {} entries{}\n  memory: about {} at the peak\n",
      type, problem.dtype, problem.order(), problem.batch.empty() ? "" : text(" in {} members", problem.members()),
      own.system ? own.system->matrix.pattern.entries() : 0, problem.device, known.provider, known.ordering,
      name_of(known.strategy), problem.options.check ? "" : ", unchecked", known.factor_entries,
      own.has_factors ? "" : ", as estimated",
      byte_count(problem.device.is_cpu() ? known.memory.host_peak : known.memory.device_peak));
}

Array solve(const Context& context, const Tensor& a, const ConstView& b, SolverOptions options, SolveReport* report) {
  if (!options.dtype) options.dtype = working_dtype(a.dtype(), b.dtype());
  Solver solver(context, a, options);
  Array x = empty(context, solver.solution_for(b.spec()));
  solver.factorize(context, a);
  const SolveReport made = solver.solve(context, b, x);
  if (report != nullptr) *report = made;
  return x;
}

}  // namespace gnomon::sparse

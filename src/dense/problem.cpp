#include "dense/problem.hpp"

#include "core/format.hpp"
#include "core/promotion.hpp"
#include "core/provider.hpp"
#include "dense/factors.hpp"
#include "dense/tasks.hpp"

namespace gnomon::linalg::dense {
namespace {

Spec checked(const Context& context, const char* operation, const char* name, const Spec& spec, int least_rank) {
  require_on(context.device(), operation, name, spec);
  if (spec.rank() < least_rank)
    fail<ValueError>("{}: {} has shape {}; expected at least {}", operation, name, spec.shape,
                     least_rank == 1 ? "one axis" : "two axes");
  if (spec.dtype == Dtype::float4_e2m1x2)
    fail<TypeError>("{}: {} is {}, which has two values in an element", operation, name, spec.dtype);
  return canonical(spec);
}

void require_within_limit(const char* operation, const char* name, const Dims& tail) {
  double elements = 1;
  for (const std::int64_t extent : tail) elements *= static_cast<double>(std::max<std::int64_t>(extent, 1));
  if (elements >= 0x1p31 - 0x1p22)
    fail<ValueError>("{}: each matrix of {} has shape {}, past the limit of 2^31 - 2^22 elements", operation, name,
                     tail);
}

void read_structure(Problem& problem, const Structure& structure) {
  using enum Structure::Kind;
  if (structure.kind == general) return;
  if (structure.kind != symmetric && structure.kind != hermitian && structure.kind != triangular)
    fail<ValueError>("{}: a must be general, symmetric, Hermitian or triangular", problem.operation);
  if (problem.rows() != problem.columns())
    fail<ValueError>("{}: a has shape {}; a symmetric, Hermitian or triangular matrix is square", problem.operation,
                     problem.a.shape);
  const bool upper = structure.triangle == Triangle::upper;
  if (structure.kind == triangular) {
    problem.fill = structure.unit_diagonal ? upper ? Fill::unit_upper : Fill::unit_lower
                   : upper                 ? Fill::upper
                                           : Fill::lower;
    return;
  }
  problem.fill = structure.kind == symmetric && is_complex(problem.a.dtype) ? Fill::symmetric : Fill::hermitian;
  problem.mirrors_upper = upper;
}

Problem with_a(const Context& context, const char* operation, const DenseTask& task, const StructuredSpec& a,
               const std::string& provider) {
  Problem problem{
      .operation = operation, .task = task, .a = checked(context, operation, "a", a.array, 2), .provider = provider};
  problem.threads = context.device().is_cpu() ? context.threads() : 1;
  require_within_limit(operation, "a", {problem.rows(), problem.columns()});
  read_structure(problem, a.structure);
  require_provider(operation, provider, context.device(), {"small", "lapack"}, {"small", "cusolver"});
  return problem;
}

void add_b(const Context& context, Problem& problem, const std::optional<Spec>& b) {
  const bool needs_b =
      std::holds_alternative<SolveOptions>(problem.task) || std::holds_alternative<LeastSquaresOptions>(problem.task);
  if (needs_b != b.has_value() && !std::holds_alternative<EighOptions>(problem.task))
    fail<ValueError>("{}: b is {}", problem.operation, needs_b ? "missing" : "given, but the task has none");
  problem.status_batch = problem.batch = batch_of(problem.a, 2);
  if (!b) return;
  problem.b = checked(context, problem.operation, "b", *b, 1);
  require_within_limit(problem.operation, "b", Dims(b->shape.end() - problem.b_rank(), b->shape.end()));
  Dims other = batch_of(*b, problem.b_rank());
  if (other.size() > problem.batch.size()) std::swap(other, problem.batch);
  for (std::int64_t back = 1; back <= std::ssize(other); ++back) {
    std::int64_t& extent = problem.batch.end()[-back];
    const std::int64_t wanted = other.end()[-back];
    if (extent != wanted && extent != 1 && wanted != 1)
      fail<ValueError>("{}: a has shape {} and b {}; their batches do not broadcast", problem.operation,
                       problem.a.shape, b->shape);
    extent = extent == 1 ? wanted : extent;
  }
  if (!needs_b) problem.status_batch = problem.batch;
}

/// Small matrices go by rows, and large ones by columns, as the libraries leave them.
Spec laid_out(const Problem& problem, const Result& result) {
  const Dims shape = joined(problem.batch, result.tail);
  Dims order = all_axes(static_cast<int>(shape.size()));
  if (result.tail.size() == 2 && std::max(problem.rows(), problem.columns()) > small_order)
    std::swap(order.end()[-1], order.end()[-2]);
  return Spec::ordered(result.dtype, shape, order, problem.a.device);
}

void lay_out_results(const Context& context, Problem& problem, const std::vector<Spec>& given) {
  if (!given.empty() && given.size() != problem.results.size())
    fail<ValueError>("{}: {} results are laid out; the task has {}", problem.operation, given.size(),
                     problem.results.size());
  for (const Result& result : problem.results) {
    require_within_limit(problem.operation, result.name, result.tail);
    const Spec usual = laid_out(problem, result);
    const Spec& spec = given.empty() ? usual : given[problem.result_specs.size()];
    require_on(context.device(), problem.operation, result.name, spec);
    require_writable(problem.operation, result.name, spec);
    if (spec.dtype != usual.dtype)
      fail<TypeError>("{}: the array for {} is {}; expected {}", problem.operation, result.name, spec.dtype,
                      usual.dtype);
    if (spec.shape != usual.shape)
      fail<ValueError>("{}: the array for {} has shape {}; expected {}", problem.operation, result.name, spec.shape,
                       usual.shape);
    problem.result_specs.push_back(canonical(spec));
  }
}

}  // namespace

Dims batch_of(const Spec& array, int tail_rank) { return {array.shape.begin(), array.shape.end() - tail_rank}; }

Dims joined(Dims first, const Dims& second) {
  for (const std::int64_t number : second) first.push_back(number);
  return first;
}

Problem state_problem(const Context& context, const DenseTask& task, const DenseSpecs& specs, const char* operation) {
  Problem problem = with_a(context, operation != nullptr ? operation : task_name(task), task, specs.a, specs.provider);
  add_b(context, problem, specs.b);
  problem.factors_dtype = problem.dtype = working_dtype(problem.a.dtype, problem.b.value_or(problem.a).dtype);
  settle_task(problem);
  lay_out_results(context, problem, specs.results);
  return problem;
}

Problem state_factorization(const Context& context, const StructuredSpec& a, const FactorizationOptions& options,
                            const std::optional<Spec>& packed) {
  const SolveOptions task{.method = options.method, .check_condition = options.check_condition};
  Problem problem = with_a(context, "factorize", task, a, options.provider);
  problem.stage = Problem::Stage::factorize;
  problem.status_batch = problem.batch = batch_of(problem.a, 2);
  problem.factors_dtype = problem.dtype = working_dtype(problem.a.dtype, options.dtype.value_or(problem.a.dtype));
  if (options.dtype.value_or(problem.dtype) != problem.dtype) {
    fail<TypeError>(
        "{}: dtype is {}, but a is {}; expected a floating type, of float32's precision or more, that holds it",
        problem.operation, *options.dtype, problem.a.dtype);
  }
  settle_task(problem);
  if (packed) {
    problem.results.push_back({"the packed factors", problem.dtype, {problem.rows(), problem.columns()}});
    lay_out_results(context, problem, {*packed});
  }
  const Dims bytes{storage_bytes(problem)};
  problem.results.insert(problem.results.begin(), {"the storage", Dtype::uint8, bytes});
  problem.result_specs.insert(problem.result_specs.begin(),
                              canonical(Spec::contiguous(Dtype::uint8, bytes, context.device())));
  return problem;
}

Problem state_use(const Context& context, const Problem& factorization, const DenseTask& task,
                  const DenseSpecs& specs) {
  Problem problem = factorization;
  problem.operation = task_name(task);
  problem.task = task;
  problem.stage = Problem::Stage::factored;
  problem.threads = context.device().is_cpu() ? context.threads() : 1;
  problem.result_specs.clear();
  require_on(context.device(), problem.operation, "the factorization", problem.a);
  add_b(context, problem, specs.b);
  if (problem.b && is_floating(problem.b->dtype)) problem.dtype = promoted(problem.dtype, problem.b->dtype);
  if (real_dtype(problem.dtype) != real_dtype(problem.factors_dtype)) {
    fail<TypeError>("{}: b is {}, but the factors are only {}; round b, or factorize with a wider dtype",
                    problem.operation, problem.b.value().dtype, problem.factors_dtype);
  }
  settle_task(problem);
  lay_out_results(context, problem, specs.results);
  return problem;
}

std::string Problem::words() const {
  constexpr std::array readings{"symmetric",
                                "Hermitian",
                                "general",
                                "lower triangular",
                                "unit lower triangular",
                                "upper triangular",
                                "unit upper triangular"};
  return text("{}{}, for {} {} in {}{}", stage == Stage::factorize ? "factors for " : "", task_words(task),
              readings.at(static_cast<std::size_t>(fill)), a.shape, dtype,
              stage == Stage::factored ? ", from stored factors" : "");
}

CacheKey Problem::key() const {
  CacheKey key("dense", std::string_view(operation), task.index(), task_words(task), stage, dtype, factors_dtype,
               method, a, fill, mirrors_upper, provider, threads, is_always_checked, b.has_value());
  if (b) key.add(*b);
  for (const Spec& spec : result_specs) key.add(spec);
  return key;
}

}  // namespace gnomon::linalg::dense

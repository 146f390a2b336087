#include "dense/statuses.hpp"

#include <gnomon/layout.hpp>

#include "core/log.hpp"
#include "dense/warnings.hpp"

namespace gnomon::linalg::dense {
namespace {

static_assert(Status::ill_conditioned == kernels::dense::ill_conditioned && Status::not_finite == device::not_finite &&
              Status::not_converged == device::not_converged && Status::unstable == kernels::dense::unstable);
static_assert(growth_limit(true) == kernels::dense::most_growth<float> &&
              growth_limit(false) == kernels::dense::most_growth<double>);

/// Such as "member (2, 1) of a".
std::string subject(const Problem& problem, std::int64_t member, const char* operand) {
  return problem.status_batch.empty() ? operand
                                      : text("member {} of {}", index_words(problem.status_batch, member), operand);
}

std::string account(const Problem& problem, std::int64_t member, std::int32_t status) {
  const bool is_pencil = problem.b && std::holds_alternative<EighOptions>(problem.task);
  const std::string factored = subject(problem, member, is_pencil ? "b" : "a");
  const std::int64_t pivots = std::min(problem.rows(), problem.columns());
  if (status == Status::not_finite)
    return text("{} holds NaN or infinity, or overflows", subject(problem, member, is_pencil ? "a or b" : "a"));
  if (status == Status::not_converged)
    return text("the iteration did not converge for {}", subject(problem, member, "a"));
  const bool is_single = real_dtype(problem.dtype) == Dtype::float32;
  if (status == Status::ill_conditioned) return condition_warning(factored, is_single);
  if (status == Status::unstable) return growth_warning(factored, is_single);
  if (is_pencil || problem.method == Method::cholesky)
    return text("{} is not positive definite: pivot {} of {} is not positive", factored, status, pivots);
  return text("{} {}: pivot {} of {} is zero", factored,
              problem.rows() == problem.columns() ? "is singular" : "does not have full rank", status, pivots);
}

void throw_or_warn(const Problem& problem, std::span<const std::int32_t> statuses) {
  const auto fails = [](std::int32_t status) {
    return status != Status::succeeded && status != Status::ill_conditioned && status != Status::unstable;
  };
  const bool any_fails = std::ranges::any_of(statuses, fails);
  const auto counts = [&](std::int32_t status) { return any_fails ? fails(status) : status != Status::succeeded; };
  const auto first = std::ranges::find_if(statuses, counts);
  if (first == statuses.end()) return;
  std::string message = text("{}: {}", problem.operation, account(problem, first - statuses.begin(), *first));
  if (const auto count = std::ranges::count_if(statuses, counts); count > 1)
    message += text(" ({} of the {} members {})", count, statuses.size(), any_fails ? "fail" : "are in doubt");
  if (any_fails) throw NumericalError(message);
  warn(message);
}

}  // namespace

void add_verdict(Work& work) {
  const Problem& problem = work.problem;
  if (problem.stage == Problem::Stage::factored || members(work.statuses) == 0) return;
  work.begin_statuses();
  work.builder.add(
      {.description = "check the statuses", .run = [problem, statuses = work.statuses](const Frame& frame) {
         const Context& context = *frame.context;
         const Execution& execution = Execution::of(frame);
         const auto written = [&] {
           return view(reinterpret_cast<const std::int32_t*>(frame[statuses.place]), problem.status_batch,
                       context.device());
         };
         if (execution.statuses != nullptr) {
           copy(context, written(), *execution.statuses);
           return;
         }
         context.synchronize();
         if (*execution.trouble == 0) return;
         const Array read = to_host(context, written());
         throw_or_warn(problem, {read.data<std::int32_t>(), static_cast<std::size_t>(read.size())});
       }});
}

}  // namespace gnomon::linalg::dense

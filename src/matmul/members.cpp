// The loop over a batch, for routines that take one matrix at a call.

#include <limits>

#include "blas/cblas_library.hpp"
#include "core/format.hpp"
#include "layout/loops.hpp"
#include "matmul/providers.hpp"

namespace gnomon::linalg {
namespace {

// BLAS threads a larger product itself. Smaller ones are spread over our threads, whole.
constexpr double products_worth_blas_threads = 1 << 18;

}  // namespace

int checked_int(std::int64_t value) {
  if (value > std::numeric_limits<int>::max())
    fail<ValueError>("{}: an extent or a stride of {} is past the library's limit of 2^31 - 1", operation, value);
  return static_cast<int>(value);
}

Step member_by_member(const Work& work, std::string description, MemberCall call) {
  const Spec& d = work[Role::d].spec;
  const Spec& a = work[Role::a].spec;
  const double products = static_cast<double>(d.shape.end()[-2] * d.shape.back()) * static_cast<double>(a.shape.back());
  const bool is_small = d.device.is_cpu() && products <= products_worth_blas_threads;
  const auto grain = static_cast<std::int64_t>(products_worth_blas_threads / (products + 64)) + 1;
  layout::Loops batch = layout::loops_over(d.shape, {d.strides, a.strides, work[Role::b].spec.strides}, matrix_axes(d));
  count_in_bytes(batch, {d.dtype, d.dtype, d.dtype});

  return {
      .description = std::move(description),
      .run = [call = std::move(call), batch, is_small, grain, uses_alpha = work.selection != nullptr,
              uses_beta = work.has(Role::c),
              places = std::array{work[Role::d].place, work[Role::a].place, work[Role::b].place}](const Frame& frame) {
        const Execution& given = Execution::of(frame);
        const Execution execution{uses_alpha ? given.alpha : 1, uses_beta ? given.beta : 0};
        const auto multiply = [&](std::int64_t begin, std::int64_t end, int) {
          for (std::int64_t member = begin; member < end; ++member) {
            const layout::Offsets at = layout::offsets_at(batch, member);
            call(frame, execution, frame[places[1]] + at[1], frame[places[2]] + at[2], frame[places[0]] + at[0]);
          }
        };
        const Context& context = *frame.context;
        if (is_small) {
          parallel_for(context.threads(), layout::step_count(batch), grain, std::cref(multiply));
          return;
        }
        std::optional<cblas::ThreadLimit> limit;
        if (context.device().is_cpu()) limit.emplace(context.threads());
        multiply(0, layout::step_count(batch), 0);
      }};
}

}  // namespace gnomon::linalg

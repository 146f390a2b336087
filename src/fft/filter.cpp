#include <gnomon/fft/filter.hpp>

#include "core/cache.hpp"
#include "core/format.hpp"
#include "core/geometry.hpp"
#include "core/provider.hpp"
#include "fft/filter_steps.hpp"
#include "fft/operands.hpp"

namespace gnomon::fft {
namespace {

constexpr const char* filter_name = "spectral_filter";

struct FilterProblem {
  Spec x;
  Spec h;
  Spec output;
  Dims axes;
  std::string provider;
  int threads;

  [[nodiscard]] Spec repeated_h() const {
    Dims shape = x.shape;
    if (!is_complex(x.dtype) && shape[axes.back()] > 0) shape[axes.back()] = shape[axes.back()] / 2 + 1;
    return broadcast_spec(filter_name, "h", h, shape);
  }
};

FilterProblem state_problem(const Context& context, const Spec& x, const Spec& h, const Spec* output,
                            const FilterOptions& options) {
  const Device device = context.device();
  require_on(device, filter_name, "x", x);
  require_on(device, filter_name, "h", h);
  require_provider(filter_name, options.provider, device, {"fused", "separate"}, {"fused", "separate"});
  // A scalar h is a gain, which broadcasts like any other.
  const Dtype precision = std::max(result_precision(filter_name, "x", x),
                                   result_precision(filter_name, "h", Spec::contiguous(h.dtype, {1})));
  const Dtype dtype = is_complex(x.dtype) ? complex_dtype(precision) : precision;

  FilterProblem problem{canonical(x), canonical(h), {}, {}, options.provider, device.is_cpu() ? context.threads() : 0};
  problem.axes = options.axes.empty() ? all_axes(x.rank()) : normalized_axes(filter_name, options.axes, x.rank());
  for (const std::int64_t axis : problem.axes) {
    if (x.shape[axis] == 0)
      fail<ValueError>("{}: x has shape {}, so there are no points along axis {}", filter_name, x.shape, axis);
  }
  static_cast<void>(problem.repeated_h());
  if (output == nullptr) {
    problem.output = dense_result(at_least_single(dtype), x.shape, x, options.result_layout);
  } else {
    widened_dtype(filter_name, dtype, output->dtype);
    problem.output = checked_output(filter_name, *output, x.shape, device);
  }
  return problem;
}

std::shared_ptr<const Schedule> filter_schedule(const FilterProblem& problem) {
  const CacheKey key(filter_name, problem.x, problem.h, problem.output, problem.axes, problem.provider,
                     problem.threads);
  return cached<Schedule>(key, [&] {
    ScheduleBuilder builder(filter_name, problem.x.device, problem.threads);
    Filter filter{builder.operand("x", problem.x), builder.operand("h", problem.h),
                  builder.operand("output", problem.output), problem.axes};
    filter.h.spec = problem.repeated_h();
    const FilterChoice choice = problem.x.size() == 0 ? FilterChoice{false, "there is nothing to do"}
                                                      : add_filter(builder, filter, problem.provider);
    return builder.finish(text("along axes {}", problem.axes), choice.name(), choice.reason,
                          [problem](std::span<const Spec> specs) {
                            return filter_schedule({canonical(specs[0]), canonical(specs[1]), canonical(specs[2]),
                                                    problem.axes, problem.provider, problem.threads});
                          });
  });
}

}  // namespace

FilterPlan::FilterPlan(const Context& context, const Spec& x, const Spec& h, const FilterOptions& options)
    : BasicPlan(filter_schedule(state_problem(context, x, h, nullptr, options))) {}

FilterPlan::FilterPlan(const Context& context, const Spec& x, const Spec& h, const Spec& output,
                       const FilterOptions& options)
    : BasicPlan(filter_schedule(state_problem(context, x, h, &output, options))) {}

void FilterPlan::execute(const Context& context, const ConstView& x, const ConstView& h, const View& output,
                         Workspace workspace) const {
  const std::array<const ConstView*, 3> operands{&x, &h, &output};
  schedule().execute(context, operands, workspace);
}

}  // namespace gnomon::fft

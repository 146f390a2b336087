#include <gnomon/fft/filter.hpp>

#include "core/cache.hpp"
#include "core/format.hpp"
#include "core/geometry.hpp"
#include "core/provider.hpp"
#include "fft/convolve_steps.hpp"
#include "fft/operands.hpp"

namespace gnomon::fft {
namespace {

constexpr const char* convolve_name = "convolve";

struct ConvolveProblem {
  Spec x;
  Spec kernel;
  Spec output;
  /// Those along which both operands have more than one element.
  Dims axes;
  std::string provider;
  int threads;

  [[nodiscard]] std::int64_t full_extent(std::int64_t axis) const {
    return axes.contains(axis) ? x.shape[axis] + kernel.shape[axis] - 1 : std::max(x.shape[axis], kernel.shape[axis]);
  }
};

Dims result_shape(const ConvolveProblem& problem, ConvolveMode mode) {
  const Dims& x = problem.x.shape;
  const Dims& kernel = problem.kernel.shape;
  if (problem.x.size() == 0 || problem.kernel.size() == 0) return {0};
  Dims shape;
  for (int axis = 0; axis < problem.x.rank(); ++axis) {
    const bool convolved = problem.axes.contains(axis);
    if (!convolved && x[axis] != kernel[axis] && x[axis] != 1 && kernel[axis] != 1) {
      fail<ValueError>("{}: x has shape {} and kernel {}; along axis {}, which is not convolved, they must broadcast",
                       convolve_name, x, kernel, axis);
    }
    shape.push_back(mode == ConvolveMode::valid && convolved ? std::abs(x[axis] - kernel[axis]) + 1
                                                             : problem.full_extent(axis));
  }
  const auto covers = [&](const Dims& a, const Dims& b) {
    return std::ranges::all_of(problem.axes, [&](std::int64_t axis) { return a[axis] >= b[axis]; });
  };
  if (mode == ConvolveMode::valid && !covers(x, kernel) && !covers(kernel, x)) {
    fail<ValueError>(
        "{}: x has shape {} and kernel {}; in mode 'valid' one must be at least as long along every convolved axis",
        convolve_name, x, kernel);
  }
  return mode == ConvolveMode::same ? x : shape;
}

ConvolveProblem state_problem(const Context& context, const Spec& x, const Spec& kernel, const Spec* output,
                              const ConvolveOptions& options) {
  const Device device = context.device();
  require_on(device, convolve_name, "x", x);
  require_on(device, convolve_name, "kernel", kernel);
  require_provider(convolve_name, options.provider, device, {"fused", "separate"}, {"fused", "separate"});
  const Dtype precision =
      std::max(result_precision(convolve_name, "x", x), result_precision(convolve_name, "kernel", kernel));
  const Dtype dtype = is_complex(x.dtype) || is_complex(kernel.dtype) ? complex_dtype(precision) : precision;
  if (x.rank() != kernel.rank()) {
    fail<ValueError>("{}: x has shape {} and kernel {}; they must have the same number of axes", convolve_name, x.shape,
                     kernel.shape);
  }

  ConvolveProblem problem{canonical(x), canonical(kernel), {},
                          {},           options.provider,  device.is_cpu() ? context.threads() : 0};
  const Dims named = options.axes.empty() ? all_axes(x.rank()) : normalized_axes(convolve_name, options.axes, x.rank());
  for (const std::int64_t axis : x.axis_order()) {
    if (named.contains(axis) && x.shape[axis] > 1 && kernel.shape[axis] > 1) problem.axes.push_back(axis);
  }
  const Dims shape = result_shape(problem, options.mode);
  if (output == nullptr) {
    problem.output = dense_result(at_least_single(dtype), shape, x, options.result_layout);
  } else {
    widened_dtype(convolve_name, dtype, output->dtype);
    problem.output = checked_output(convolve_name, *output, shape, device);
  }
  return problem;
}

/// Every mode keeps the middle of the full result.
void select_middle(const ConvolveProblem& problem, Convolution& convolution) {
  const auto start = [&](std::int64_t axis) { return (problem.full_extent(axis) - problem.output.shape[axis]) / 2; };
  for (const std::int64_t axis : problem.axes) convolution.starts.push_back(start(axis));
  for (int axis = 0; axis < problem.x.rank(); ++axis) {
    if (problem.axes.contains(axis) || problem.kernel.shape[axis] == 1) continue;
    convolution.kernel = convolution.kernel.sliced(axis, start(axis), problem.output.shape[axis]);
  }
  if (!problem.axes.empty()) return;
  // A plain product is a convolution along any axis where an operand has one element, or failing that along a new one.
  convolution.starts = {0};
  for (const std::int64_t axis : problem.output.axis_order()) {
    if (problem.x.shape[axis] == 1 || problem.kernel.shape[axis] == 1) convolution.axes = {axis};
  }
  if (!convolution.axes.empty()) return;
  convolution.axes = {problem.x.rank()};
  for (Region* region : {&convolution.x, &convolution.kernel, &convolution.output}) {
    region->spec.shape.push_back(1);
    region->spec.strides.push_back(1);
  }
}

std::shared_ptr<const Schedule> convolve_schedule(const ConvolveProblem& problem) {
  const CacheKey key(convolve_name, problem.x, problem.kernel, problem.output, problem.axes, problem.provider,
                     problem.threads);
  return cached<Schedule>(key, [&] {
    ScheduleBuilder builder(convolve_name, problem.x.device, problem.threads);
    Convolution convolution{builder.operand("x", problem.x),
                            builder.operand("kernel", problem.kernel),
                            builder.operand("output", problem.output),
                            problem.axes,
                            {}};
    FilterChoice choice{false, "there is nothing to do"};
    if (problem.output.size() > 0) {
      select_middle(problem, convolution);
      choice = add_convolution(builder, convolution, problem.provider);
    }
    return builder.finish(text("along axes {}", problem.axes), choice.name(), choice.reason,
                          [problem](std::span<const Spec> specs) {
                            return convolve_schedule({canonical(specs[0]), canonical(specs[1]), canonical(specs[2]),
                                                      problem.axes, problem.provider, problem.threads});
                          });
  });
}

}  // namespace

ConvolvePlan::ConvolvePlan(const Context& context, const Spec& x, const Spec& kernel, const ConvolveOptions& options)
    : BasicPlan(convolve_schedule(state_problem(context, x, kernel, nullptr, options))) {}

ConvolvePlan::ConvolvePlan(const Context& context, const Spec& x, const Spec& kernel, const Spec& output,
                           const ConvolveOptions& options)
    : BasicPlan(convolve_schedule(state_problem(context, x, kernel, &output, options))) {}

void ConvolvePlan::execute(const Context& context, const ConstView& x, const ConstView& kernel, const View& output,
                           Workspace workspace) const {
  const std::array<const ConstView*, 3> operands{&x, &kernel, &output};
  schedule().execute(context, operands, workspace);
}

}  // namespace gnomon::fft

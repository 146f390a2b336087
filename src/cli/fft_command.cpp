#include "fft_command.hpp"

#include <gnomon/npy.hpp>

#include "print.hpp"

namespace gnomon::cli {
namespace {

/// Widens as scipy.fft does. A .npy file could not hold the complex32 result of float16 values.
Array load(const Context& context, const std::string& path) {
  Array array = npy::read(path);
  if (!is_floating(array.dtype())) return convert(context, array, Dtype::float64);
  if (array.dtype() == Dtype::float16) return convert(context, array, Dtype::float32);
  if (context.device().is_cuda()) return copy_to(context, array);
  return array;
}

/// Lays a kernel that has just the axes to convolve along onto those axes of x, so one kernel serves many channels.
ConstView with_rank_of(const Spec& x, const ConstView& kernel, const Dims& axes) {
  const int rank = x.rank();
  const auto is_axis = [&](std::int64_t axis) { return axis >= -rank && axis < rank; };
  if (kernel.spec().rank() >= rank || axes.empty() || kernel.shape().size() != axes.size()) return kernel;
  Spec spec = kernel.spec();
  spec.shape = spec.strides = Dims::filled(x.shape.size(), 1);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (!is_axis(axes[i])) continue;  // The plan reports it.
    spec.shape[(axes[i] + rank) % rank] = kernel.shape()[i];
    spec.strides[(axes[i] + rank) % rank] = kernel.strides()[i];
  }
  return {kernel.data(), spec};
}

template <class Plan, class Options, class... Operands>
Array plan_and_execute(const Context& context, bool describe, const Options& options, const Operands&... operands) {
  const Plan plan(context, operands.spec()..., options);
  if (describe) print(plan.describe());
  Array result = empty(context, plan.output());
  plan.execute(context, operands..., result);
  return result;
}

Array compute(const Context& context, const FftRequest& request) {
  const Array x = load(context, request.input);
  if (!request.filter.empty()) {
    const fft::FilterOptions options{.axes = request.axes};
    return plan_and_execute<fft::FilterPlan>(context, request.describe, options, x, load(context, request.filter));
  }
  if (!request.kernel.empty()) {
    const fft::ConvolveOptions options{.axes = request.axes, .mode = request.mode};
    const Array kernel = load(context, request.kernel);
    return plan_and_execute<fft::ConvolvePlan>(context, request.describe, options, x,
                                               with_rank_of(x.spec(), kernel, request.axes));
  }
  const fft::Options options{.axes = request.axes,
                             .norm = request.norm,
                             .direction = request.inverse ? fft::Direction::inverse : fft::Direction::forward};
  return plan_and_execute<fft::Plan>(context, request.describe, options, x);
}

}  // namespace

void run_fft(const FftRequest& request) { npy::write(request.output, compute(Context::on(request.device), request)); }

}  // namespace gnomon::cli

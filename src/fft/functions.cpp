// The one-call forms: a plan from the cache, a result, and one execution.

#include <gnomon/fft.hpp>

#include "core/format.hpp"
#include "core/geometry.hpp"
#include "fft/problem.hpp"

namespace gnomon::fft {
namespace {

Array transformed(const Context& context, const ConstView& x, Options options, Kind kind, Direction direction) {
  const char* operation = operation_name(kind, direction);
  if ((options.kind != Kind::c2c && options.kind != kind) || options.direction.value_or(direction) != direction) {
    fail<ValueError>("{}: the options ask for another kind or direction; use transform or Plan to choose them",
                     operation);
  }
  if (options.in_place)
    fail<ValueError>("{}: the result is a new array, so it cannot be in place; use transform", operation);
  options.kind = kind;
  options.direction = direction;
  const Plan plan(context, x.spec(), options);
  Array result = empty(context, plan.output());
  plan.execute(context, x, result);
  return result;
}

template <class BinaryPlan, class BinaryOptions>
Array combined(const Context& context, const ConstView& a, const ConstView& b, const BinaryOptions& options) {
  const BinaryPlan plan(context, a.spec(), b.spec(), options);
  Array result = empty(context, plan.output());
  plan.execute(context, a, b, result);
  return result;
}

}  // namespace

Array fft(const Context& context, const ConstView& x, const Options& options) {
  return transformed(context, x, options, Kind::c2c, Direction::forward);
}
Array ifft(const Context& context, const ConstView& x, const Options& options) {
  return transformed(context, x, options, Kind::c2c, Direction::inverse);
}
Array rfft(const Context& context, const ConstView& x, const Options& options) {
  return transformed(context, x, options, Kind::r2c, Direction::forward);
}
Array irfft(const Context& context, const ConstView& x, const Options& options) {
  return transformed(context, x, options, Kind::c2r, Direction::inverse);
}
Array spectral_filter(const Context& context, const ConstView& x, const ConstView& h, const FilterOptions& options) {
  return combined<FilterPlan>(context, x, h, options);
}
Array convolve(const Context& context, const ConstView& x, const ConstView& kernel, const ConvolveOptions& options) {
  return combined<ConvolvePlan>(context, x, kernel, options);
}

Array fft(const ConstView& x, const Options& options) { return fft(Context::on(x.device()), x, options); }
Array ifft(const ConstView& x, const Options& options) { return ifft(Context::on(x.device()), x, options); }
Array rfft(const ConstView& x, const Options& options) { return rfft(Context::on(x.device()), x, options); }
Array irfft(const ConstView& x, const Options& options) { return irfft(Context::on(x.device()), x, options); }
Array spectral_filter(const ConstView& x, const ConstView& h, const FilterOptions& options) {
  return spectral_filter(Context::on(x.device()), x, h, options);
}
Array convolve(const ConstView& x, const ConstView& kernel, const ConvolveOptions& options) {
  return convolve(Context::on(x.device()), x, kernel, options);
}

void transform(const Context& context, const ConstView& x, const View& out, const Options& options) {
  Options placed = options;
  placed.in_place = options.in_place || (options.kind == Kind::c2c && same_elements(x, out) && !x.spec().conjugate);
  Plan(context, x.spec(), out.spec(), placed).execute(context, x, out);
}

}  // namespace gnomon::fft

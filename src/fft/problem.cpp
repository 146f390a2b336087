#include "fft/problem.hpp"

#include <cmath>

#include "core/format.hpp"
#include "core/geometry.hpp"
#include "core/provider.hpp"
#include "fft/hooks.hpp"
#include "fft/operands.hpp"

namespace gnomon::fft {
namespace {

Dims transformed_axes(const char* operation, const Options& options, int rank) {
  if (options.axes.empty()) {
    const auto count = options.lengths.empty() ? rank : std::ssize(options.lengths);
    if (count > rank) {
      fail<ValueError>("{}: there are {} lengths, but the input has {} axes", operation, count, rank);
    }
    const Dims all = all_axes(rank);
    return {all.end() - count, all.end()};
  }
  if (!options.lengths.empty() && options.lengths.size() != options.axes.size()) {
    fail<ValueError>("{}: lengths {} and axes {} differ in number", operation, options.lengths, options.axes);
  }
  return normalized_axes(operation, options.axes, rank);
}

Dims transform_lengths(const Problem& problem, const Options& options) {
  Dims lengths;
  for (std::size_t i = 0; i < problem.axes.size(); ++i) {
    const std::int64_t extent = problem.input.shape[problem.axes[i]];
    std::int64_t length = options.lengths.empty() || options.lengths[i] == -1 ? extent : options.lengths[i];
    if (options.lengths.empty() && problem.kind == Kind::c2r && i + 1 == problem.axes.size() && extent > 0) {
      length = 2 * (extent - 1) + (options.last_axis_parity == Parity::odd ? 1 : 0);
    }
    if (length < 1) {
      fail<ValueError>("{}: the transform along axis {} of shape {} would have {} points; expected at least 1",
                       problem.operation(), problem.axes[i], problem.input.shape, length);
    }
    lengths.push_back(length);
  }
  return lengths;
}

double scale_for(Norm norm, Direction direction, const Dims& lengths) {
  double points = 1;
  for (const std::int64_t length : lengths) points *= static_cast<double>(length);
  if (norm == Norm::ortho) return 1 / std::sqrt(points);
  return norm == (direction == Direction::forward ? Norm::forward : Norm::backward) ? 1 / points : 1;
}

Spec output_spec(const Problem& problem, const Spec* output, const Options& options, Dtype precision) {
  const char* operation = problem.operation();
  Dims shape = problem.input.shape;
  for (std::size_t i = 0; i < problem.axes.size(); ++i) shape[problem.axes[i]] = problem.lengths[i];
  if (problem.kind == Kind::r2c) shape[problem.axes.back()] = problem.lengths.back() / 2 + 1;

  Dtype dtype = problem.kind == Kind::c2r ? precision : complex_dtype(precision);
  if (options.result_dtype) dtype = widened_dtype(operation, dtype, *options.result_dtype);
  if (output != nullptr) dtype = widened_dtype(operation, dtype, output->dtype);

  if (options.in_place) {
    const Spec& input = problem.input;
    const bool is_input = output == nullptr || same_layout(*output, input);
    if (problem.kind != Kind::c2c || dtype != input.dtype || shape != input.shape || !is_input) {
      fail<ValueError>(
          "{}: only a complex-to-complex transform whose output has its input's dtype, shape and strides "
          "can be in place, but this one is from {} to {} {}",
          operation, input, dtype, shape);
    }
    require_writable(operation, "the input", input);
    return input;
  }
  if (output != nullptr) return checked_output(operation, *output, shape, problem.input.device);
  return dense_result(dtype, shape, problem.input, options.result_layout);
}

Hook without_function(const Hook& hook) {
  return {.form = hook.form, .code = hook.code, .data = hook.data, .dtype = hook.dtype};
}

}  // namespace

const char* operation_name(Kind kind, Direction direction) {
  if (kind == Kind::c2c) return direction == Direction::forward ? "fft" : "ifft";
  return kind == Kind::r2c ? "rfft" : "irfft";
}

CacheKey Problem::key() const {
  CacheKey key("fft", kind, direction, input, output, axes, lengths, scale, in_place, any_output_order, provider,
               threads);
  for (const Hook* hook : {&prolog, &epilog}) {
    key.add(hook->form);
    key.add(hook->code);
    key.add(reinterpret_cast<std::uintptr_t>(hook->data));
  }
  return key;
}

Problem state_problem(Device device, const Spec& input, const Spec* output, const Options& options) {
  Problem problem;
  problem.kind = options.kind;
  const Direction usual = options.kind == Kind::c2r ? Direction::inverse : Direction::forward;
  problem.direction = options.direction.value_or(usual);
  const char* operation = problem.operation();
  if (options.kind != Kind::c2c && problem.direction != usual) {
    fail<ValueError>("{}: a real-to-complex transform can only be forward, and a complex-to-real one inverse",
                     operation);
  }
  require_on(device, operation, "the input", input);
  const Dtype precision = result_precision(operation, "the input", input);
  if (options.kind == Kind::r2c && is_complex(input.dtype)) {
    fail<TypeError>("{}: the input is {}; expected a real type", operation, input.dtype);
  }
  problem.input = canonical(input);
  problem.axes = transformed_axes(operation, options, input.rank());
  problem.lengths = transform_lengths(problem, options);
  problem.scale = scale_for(options.norm, problem.direction, problem.lengths);
  problem.output = output_spec(problem, output, options, precision);
  problem.in_place = options.in_place;
  problem.any_output_order = output == nullptr && !options.in_place && options.result_layout == ResultLayout::optimized;

  require_usable(operation, HookRole::prolog, options.prolog, problem.input);
  require_usable(operation, HookRole::epilog, options.epilog, problem.output);
  problem.prolog = without_function(options.prolog);
  problem.epilog = without_function(options.epilog);
  require_provider(operation, options.provider, device, {"fftw", "builtin"}, {"cufft", "block"});
  problem.provider = options.provider;
  return problem;
}

Spec result_spec(const Spec& input, const Options& options) {
  Spec result = state_problem(input.device, input, nullptr, options).output;
  if (!options.in_place) result.alignment = max_alignment;
  return result;
}

}  // namespace gnomon::fft

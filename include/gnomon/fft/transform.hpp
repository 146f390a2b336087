#pragma once

#include <gnomon/fft/hook.hpp>
#include <gnomon/plan.hpp>
#include <optional>

namespace gnomon::fft {

/// Complex to complex (real input is widened), real to half a spectrum, and half a spectrum to real.
enum class Kind : std::uint8_t { c2c, r2c, c2r };

/// The sign of the exponent.
enum class Direction : std::int8_t { forward = -1, inverse = 1 };

/// `none` scales neither direction. The others are NumPy's: they divide the inverse by N, both by sqrt(N), or the
/// forward transform by N.
enum class Norm : std::uint8_t { none, backward, ortho, forward };

/// Of the length that c2r gives its last axis when `lengths` is empty: 2(m - 1) or 2m - 1.
enum class Parity : std::uint8_t { even, odd };

/// The layout of a result that the plan chooses.
enum class ResultLayout : std::uint8_t {
  natural,    ///< Dense, with the axes in the input's order in memory.
  optimized,  ///< Dense, in whichever order is fastest.
  row_major,  ///< C order.
};

struct Options {
  /// The axes to transform; negative ones count from the end. Empty means all, or the last `lengths.size()`.
  /// Real transforms halve the last one listed.
  Dims axes{};
  /// The length of the transform along each of `axes`; -1 is the input's extent, as in NumPy.
  /// The input is cut or padded with zeros.
  Dims lengths{};
  Norm norm = Norm::none;
  /// fft, ifft, rfft and irfft have their own kind and direction, and refuse others.
  Kind kind = Kind::c2c;
  /// By default inverse for c2r, and otherwise forward.
  std::optional<Direction> direction{};
  Parity last_axis_parity = Parity::even;
  /// Plans for a c2c transform whose output is its input.
  bool in_place = false;
  ResultLayout result_layout = ResultLayout::natural;
  /// A wider dtype for the result, such as complex64 from float16. The work is done in that precision.
  std::optional<Dtype> result_dtype{};
  Hook prolog{};
  Hook epilog{};
  /// Forces "fftw" or "builtin" on the CPU, "cufft" or "block" on the GPU.
  std::string provider{};
};

/// A transform that is validated and planned once, and executed many times.
class GNOMON_API Plan : public BasicPlan {
 public:
  /// Plans with a result of the plan's choice: see output().
  Plan(const Context& context, const Spec& input, const Options& options = {});
  /// Plans for a result with the dtype and strides of `output`.
  Plan(const Context& context, const Spec& input, const Spec& output, const Options& options = {});

  /// Queues the transform on the context's stream. The operands must have the planned dtypes, shapes and strides.
  /// The input is left as it was unless it is the output.
  void execute(const Context& context, const ConstView& input, const View& output, Workspace workspace = {}) const;

 private:
  Plan(std::shared_ptr<const Schedule> schedule, const Options& options);

  Hook::Callable prolog_;
  Hook::Callable epilog_;
  bool in_place_;
};

/// Validates a transform and returns the spec of its result, without planning it or touching a device.
/// An optimized layout is reported as the natural one.
GNOMON_API Spec result_spec(const Spec& input, const Options& options = {});

/// One-call transforms. Without a context they run where `x` lives, on the default stream.
/// @{
GNOMON_API Array fft(const ConstView& x, const Options& options = {});
GNOMON_API Array ifft(const ConstView& x, const Options& options = {});
GNOMON_API Array rfft(const ConstView& x, const Options& options = {});
GNOMON_API Array irfft(const ConstView& x, const Options& options = {});
GNOMON_API Array fft(const Context& context, const ConstView& x, const Options& options = {});
GNOMON_API Array ifft(const Context& context, const ConstView& x, const Options& options = {});
GNOMON_API Array rfft(const Context& context, const ConstView& x, const Options& options = {});
GNOMON_API Array irfft(const Context& context, const ConstView& x, const Options& options = {});
/// Into `out`, which may be `x` or overlap it. The kind and the direction are those of `options`.
GNOMON_API void transform(const Context& context, const ConstView& x, const View& out, const Options& options = {});
/// @}

/// The least length of the form 2^a 3^b 5^c 7^d that is at least `length`.
GNOMON_API std::int64_t next_fast_length(std::int64_t length);

}  // namespace gnomon::fft

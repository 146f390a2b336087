#pragma once

#include <gnomon/fft/transform.hpp>

namespace gnomon::fft {

struct FilterOptions {
  /// The axes to transform; empty means all. For real x the last one listed is halved.
  Dims axes{};
  /// Optimized is the same as natural.
  ResultLayout result_layout = ResultLayout::natural;
  /// Forces "fused" (each line is transformed, multiplied and transformed back on chip or in cache) or "separate".
  std::string provider{};
};

/// NumPy's `ifftn(fftn(x) * h)`, or `irfftn(rfftn(x) * h, s)` for real x, planned once.
///
/// `h` is real or complex, and broadcasts to the shape of x's spectrum. The result has x's shape and the wider of the
/// operands' precisions, float32 at least, and is complex if x is. For half-precision operands an output may be half.
class GNOMON_API FilterPlan : public BasicPlan {
 public:
  FilterPlan(const Context& context, const Spec& x, const Spec& h, const FilterOptions& options = {});
  /// Plans for a result with the strides of `output`.
  FilterPlan(const Context& context, const Spec& x, const Spec& h, const Spec& output,
             const FilterOptions& options = {});

  /// Queues the work on the context's stream. `output` may be `x`.
  void execute(const Context& context, const ConstView& x, const ConstView& h, const View& output,
               Workspace workspace = {}) const;
};

/// FilterPlan in one call. Without a context it runs where `x` lives, on the default stream.
GNOMON_API Array spectral_filter(const ConstView& x, const ConstView& h, const FilterOptions& options = {});
GNOMON_API Array spectral_filter(const Context& context, const ConstView& x, const ConstView& h,
                                 const FilterOptions& options = {});

/// How much of a convolution is kept: all of it, the middle with x's shape, or the part that needs no padding.
enum class ConvolveMode : std::uint8_t { full, same, valid };

struct ConvolveOptions {
  /// The axes to convolve along; empty means all. Along the others the operands broadcast.
  Dims axes{};
  ConvolveMode mode = ConvolveMode::full;
  /// Optimized is the same as natural.
  ResultLayout result_layout = ResultLayout::natural;
  /// Forces "fused" (overlap-save along one axis) or "separate".
  std::string provider{};
};

/// `scipy.signal.fftconvolve(x, kernel)`, planned once. The operands have the same number of axes.
class GNOMON_API ConvolvePlan : public BasicPlan {
 public:
  ConvolvePlan(const Context& context, const Spec& x, const Spec& kernel, const ConvolveOptions& options = {});
  /// Plans for a result with the strides of `output`.
  ConvolvePlan(const Context& context, const Spec& x, const Spec& kernel, const Spec& output,
               const ConvolveOptions& options = {});

  /// Queues the work on the context's stream.
  void execute(const Context& context, const ConstView& x, const ConstView& kernel, const View& output,
               Workspace workspace = {}) const;
};

/// ConvolvePlan in one call. Without a context it runs where `x` lives, on the default stream.
GNOMON_API Array convolve(const ConstView& x, const ConstView& kernel, const ConvolveOptions& options = {});
GNOMON_API Array convolve(const Context& context, const ConstView& x, const ConstView& kernel,
                          const ConvolveOptions& options = {});

}  // namespace gnomon::fft

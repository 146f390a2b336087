#pragma once

// A product as steps see it.

#include "matmul/problem.hpp"
#include "plan/builder.hpp"

namespace gnomon::linalg {

/// What Frame::extra points to.
struct Coefficients {
  std::complex<double> alpha = 1;
  std::complex<double> beta = 0;
};

/// A problem, or a part of one. Every matrix has the whole batch's axes, through strides of zero where it repeats.
/// The bias is M x N in that way too.
struct Work {
  ByRole<std::optional<Region>> regions;
  Dtype accumulator = Dtype::float32;
  Bias bias = Bias::none;
  Activation activation = Activation::none;
  BiasGradient bias_gradient = BiasGradient::none;
  Rounding rounding = Rounding::none;
  /// False for a product that is not the caller's own, whose alpha is 1.
  bool uses_alpha = true;
  /// This is the caller's product transposed.
  bool is_transposed = false;

  [[nodiscard]] bool has(Role role) const { return regions[role].has_value(); }
  [[nodiscard]] const Region& operator[](Role role) const { return regions[role].value(); }
  /// True when it is d = alpha a b + beta c and no more.
  [[nodiscard]] bool is_plain() const {
    const auto count = std::ranges::count_if(regions.all, [](const auto& region) { return region.has_value(); });
    return activation == Activation::none && count == (has(Role::c) ? 4 : 3);
  }
};

/// How BLAS reads a matrix: by columns, or if `transposed` by rows, `leading` elements apart.
struct BlasLayout {
  bool transposed = false;
  std::int64_t leading = 1;
};

/// Of the last two axes. A vector can be read either way, and `prefer_transposed` says which.
std::optional<BlasLayout> blas_layout(const Spec& matrices, bool prefer_transposed = false);

/// False for a half type on a GPU: given c and d in one place, cuBLASLt rounds the product before it adds c.
inline bool may_add_in_place(const Spec& d) { return d.device.is_cpu() || size_of(d.dtype) != 2; }

/// With the last two axes swapped.
Region transposed(Region matrices);

/// The same work with d stored by columns, as BLAS has it: if need be, as the transposed product.
Work by_columns(Work work);

/// The last two axes.
inline Dims matrix_axes(const Spec& matrices) { return {matrices.rank() - 2, matrices.rank() - 1}; }

/// A step that does all of `work`, or nothing. `a`, `b` and `d` have BLAS layouts, `d` by columns; a conjugated one is
/// transposed. `c` has the dtype and the strides of `d`. It may reserve workspace, and adds no steps.
std::optional<Step> build_with_cblas(const Work& work, ScheduleBuilder& builder);
std::optional<Step> build_with_cublaslt(const Work& work, ScheduleBuilder& builder);

LibraryStatus cblas_status();
/// Empty in a build without CUDA.
std::optional<LibraryStatus> cublaslt_status();

}  // namespace gnomon::linalg

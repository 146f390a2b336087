#pragma once

// What the kernels for small matrices and the steps around a library have in common.

#include <gnomon/device/solver/condition.cuh>

namespace gnomon::kernels::dense {

using namespace device::detail;
using device::Complex;

inline constexpr int ill_conditioned = -1;
inline constexpr int unstable = -4;

/// How a matrix follows from the array that holds it. The first two mirror the lower triangle.
enum class Fill : int { symmetric, hermitian, general, lower, unit_lower, upper, unit_upper, identity };

GNOMON_HOST_DEVICE constexpr bool mirrors(Fill fill) { return fill <= Fill::hermitian; }

/// True if element (i, j) of the array is read.
GNOMON_HOST_DEVICE constexpr bool is_read(Fill fill, int i, int j) {
  switch (fill) {
    case Fill::general: return true;
    case Fill::unit_lower: return j < i;
    case Fill::upper: return j >= i;
    case Fill::unit_upper: return j > i;
    case Fill::identity: return false;
    default: return j <= i;
  }
}

/// Element (i, j) of the matrix, where `read(i, j)` gives the array's.
template <class T, class Read>
GNOMON_INLINE T filled(Fill fill, int i, int j, const Read& read) {
  if (!mirrors(fill)) return is_read(fill, i, j) ? read(i, j) : number<T>(i == j ? 1 : 0);
  if (j < i || (j == i && (fill == Fill::symmetric || !is_complex_number<T>))) return read(i, j);
  if (fill == Fill::symmetric) return read(j, i);
  return i == j ? number<T>(real_part(read(i, j))) : conjugate(read(j, i));
}

/// An array of (members, rows, columns). Its strides count elements.
struct Layout {
  bool exists;
  bool conjugate;
  /// Its first element is, to 16 bytes.
  bool is_aligned;
  int rows;
  int columns;
  long long member;
  long long row;
  long long column;
};

/// Where a kernel says what went wrong.
struct Reports {
  int* statuses;
  /// In host memory, and null if nobody reads it: a status is not zero.
  int* trouble;
  /// The same: an iteration needs another step.
  int* unfinished;
  /// On the device, and null if nobody reads it: the most that note_steps has been told.
  int* progress;

  static constexpr int fell_back = 1 << 16;

  static GNOMON_INLINE void raise(int* flag) {
    if (flag == nullptr) return;
#if defined(__CUDA_ARCH__)
    *flag = 1;
#else
    __atomic_store_n(flag, 1, __ATOMIC_RELAXED);
#endif
  }

  /// Unless it `is_first`, a member's earlier failure stands.
  GNOMON_INLINE void note(long long member, int status, bool is_first = false) const {
    if (is_first || (status != 0 && (statuses[member] == 0 || statuses[member] == ill_conditioned)))
      statuses[member] = status;
    if (status != 0) raise(trouble);
  }

  /// For an iteration that a kernel judges for itself.
  GNOMON_INLINE void note_steps(int steps, bool falls_back) const {
    if (progress == nullptr) return;
    const int word = steps + (falls_back ? fell_back : 0);
#if defined(__CUDA_ARCH__)
    if (*progress < word) atomicMax(progress, word);
#else
    for (int seen = 0; seen < word && !__atomic_compare_exchange_n(progress, &seen, word, false, __ATOMIC_RELAXED,
                                                                   __ATOMIC_RELAXED);) {
    }
#endif
  }
};

/// False for NaN too. It leaves a margin, as the estimate is low, and the rounding of the factors makes it lower.
template <class Real>
GNOMON_INLINE auto is_well_conditioned(const Real& condition) {
  return condition < Real(1 / (4 * epsilon<Real>));
}

template <class Part>
inline constexpr Part most_growth = sizeof(Part) == sizeof(float) ? 256 : 65536;

/// Whether a pivot of LU is far past the matrix's norm, of which `mean` is what largest_row_mean gives. Growth that
/// shows in no pivot makes the matrix ill-conditioned.
template <class Real>
GNOMON_INLINE auto has_grown(const Real& pivot, const Real& mean, int order) {
  using Part = PartOf<Real>;
  return pivot * Real(1 / (most_growth<Part> * static_cast<Part>(order))) > mean;
}

inline constexpr int most_refinements = 30;

/// As a multiple of the solution, as in LAPACK's dsgesv. `mean` is what largest_row_mean gives.
template <class Real>
GNOMON_INLINE Real allowed_residual(Real mean, int rows) {
  const auto order = static_cast<Real>(rows);
  return mean * (order * (order * inverse_root(order) + 1) * epsilon<Real>);
}

/// A step multiplies a small singular value by 1.5, so these lift one that is epsilon.
GNOMON_HOST_DEVICE constexpr int most_newton_schulz_steps(bool is_single) { return is_single ? 50 : 100; }

/// Given the squares of x^H x - I. One more step squares that matrix, so it need only be under the root of epsilon.
template <class Real>
GNOMON_INLINE bool is_nearly_orthonormal(Real squares, int columns) {
  const Real noise = 4 * epsilon<Real> * static_cast<Real>(columns);
  return squares <= epsilon<Real> + noise * noise;
}

#if defined(__CUDA_ARCH__)
GNOMON_INLINE float logarithm(float x) { return logf(x); }
GNOMON_INLINE double logarithm(double x) { return log(x); }
GNOMON_INLINE float exponential(float x) { return expf(x); }
GNOMON_INLINE double exponential(double x) { return exp(x); }
#else
GNOMON_INLINE float logarithm(float x) { return __builtin_logf(x); }
GNOMON_INLINE double logarithm(double x) { return __builtin_log(x); }
GNOMON_INLINE float exponential(float x) { return __builtin_expf(x); }
GNOMON_INLINE double exponential(double x) { return __builtin_exp(x); }
#endif

/// A product, as its direction and the logarithm of its magnitude.
template <class T>
struct SignedLog {
  T sign;
  RealOf<T> log;

  static GNOMON_INLINE SignedLog of(const T& x) {
    using Real = RealOf<T>;
    const T sign = direction(x);
    return {choose(size(x) == Real(0), T{}, sign), logarithm(real_part(x * conjugate(sign)))};
  }
  friend GNOMON_INLINE SignedLog operator*(const SignedLog& a, const SignedLog& b) {
    return {a.sign * b.sign, a.log + b.log};
  }
};

}  // namespace gnomon::kernels::dense

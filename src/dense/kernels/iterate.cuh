#pragma once

// Steps of iterative refinement and of the Newton-Schulz method. The comment on each lists its operands.

#include <dense/kernels/member.cuh>

namespace gnomon::kernels::dense {

/// (residual, x, norm, earlier): judges each column by its backward error, as LAPACK's dsgesv does, and keeps the norm
/// of its residual in `earlier`. A residual that has not halved since is a stall.
struct JudgeResidual {
  static constexpr const char* name = "JudgeResidual";
  static constexpr bool spreads = false;
  template <class T>
  static GNOMON_INLINE void run(const Member& member) {
    using Real = RealOf<T>;
    const auto residual = member.operand<const T>(0);
    const auto x = member.operand<const T>(1);
    const Real allowed = allowed_residual(member.operand<const Real>(2)(), x.rows);
    for (int j = 0; j < x.columns; ++j) {
      const Real left = Member::peak(0, x.rows, [&](int i) { return size(residual(i, j)); }).value;
      const Real solution = Member::peak(0, x.rows, [&](int i) { return size(x(i, j)); }).value;
      if (!member.leads() || (left <= allowed * solution && is_finite(left))) continue;
      Real& earlier = member.operand<Real>(3)(j);
      if (!is_finite(left) || (earlier > 0 && left > earlier / 2)) member.note(device::not_converged);
      earlier = left;
      member.ask_for_another_step();
    }
  }
};

/// (x, change): adds the change, or with none takes away the identity.
struct Add {
  static constexpr const char* name = "Add";
  static constexpr bool spreads = true;
  template <class T>
  static GNOMON_INLINE void run(const Member& member) {
    const auto x = member.operand<T>(0);
    const auto change = member.operand<const T>(1);
    member.for_each(x, [&](int i, int j) { x(i, j) = x(i, j) + (change ? change(i, j) : number<T>(i == j ? -1 : 0)); });
  }
};

/// (x, squares of its columns): divides by the Frobenius norm, after which no singular value is above 1.
struct Normalize {
  static constexpr const char* name = "Normalize";
  static constexpr bool spreads = true;
  template <class T>
  static GNOMON_INLINE void run(const Member& member) {
    const auto x = member.operand<T>(0);
    const auto squares = member.operand<const RealOf<T>>(1);
    const RealOf<T> factor = inverse_root(Member::sum(0, squares.rows, [&](int j) { return squares(j); }));
    member.for_each(x, [&](int i, int j) { x(i, j) = x(i, j) * factor; });
  }
};

/// (squares of the columns of x^H x - I)
struct JudgeOrthogonality {
  static constexpr const char* name = "JudgeOrthogonality";
  static constexpr bool spreads = false;
  template <class T>
  static GNOMON_INLINE void run(const Member& member) {
    using Real = RealOf<T>;
    const auto squares = member.operand<const Real>(0);
    const Real total = Member::sum(0, squares.rows, [&](int j) { return squares(j); });
    if (!is_finite(total)) member.note(device::not_converged);
    if (!is_nearly_orthonormal(total, squares.rows)) member.ask_for_another_step();
  }
};

}  // namespace gnomon::kernels::dense

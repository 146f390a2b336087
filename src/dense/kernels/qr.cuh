#pragma once

// Householder reflections for a batch of matrices of middling size, which cuSOLVER would take one at a time.
// The comment on each step lists its operands.

#include <dense/kernels/member.cuh>
#include <gnomon/device/solver/qr.cuh>

namespace gnomon::kernels::dense {

/// A warp applies the reflection in column k to column j. Each of its threads always has the same rows.
template <class T>
GNOMON_INLINE void reflect_column(const MatrixAt<T>& packed, int k, const T& tau, const MatrixAt<T>& c, int j) {
  constexpr int size = Member::Warp::size;
  const int first = k + (Member::rank() - k % size + size) % size;
  const auto v = [&](int i) { return i == k ? number<T>(1) : packed(i, k); };
  T along{};
  for (int i = first; i < c.rows; i += size) along = plus_product(along, conjugate(v(i)), c(i, j));
  along = tau * Member::sum_over_warp(along);
  for (int i = first; i < c.rows; i += size) c(i, j) = minus_product(c(i, j), v(i), along);
}

/// The block finds the reflection for column j from row k down, and overwrites all but the head with its v.
template <class T>
GNOMON_INLINE Reflector<T> make_reflector_at(const MatrixAt<T>& a, int k, int j) {
  const RealOf<T> power = power_near(Member::peak(k, a.rows, [&](int i) { return size(a(i, j)); }).value);
  const RealOf<T> scale = one_over(power);
  const T head = a(k, j) * scale;
  Reflector<T> found(head, Member::sum(k + 1, a.rows, [&](int i) { return squared(a(i, j) * scale); }));
  Member::spread(k + 1, a.rows, [&](int i) { a(i, j) = a(i, j) * scale * found.factor; });
  found.left *= power;
  return found;
}

/// (b, factors): multiplies each column by its headroom_for.
struct MakeHeadroom {
  static constexpr const char* name = "MakeHeadroom";
  static constexpr bool spreads = true;
  template <class T>
  static GNOMON_INLINE void run(const Member& member) {
    const auto b = member.operand<T>(0);
    for (int j = member.part(); j < b.columns; j += member.parts()) {
      const RealOf<T> factor = headroom_for(Member::peak(0, b.rows, [&](int i) { return size(b(i, j)); }).value);
      if (factor != 1) Member::spread(0, b.rows, [&](int i) { b(i, j) = b(i, j) * factor; });
      if (Member::rank() == 0) member.operand<RealOf<T>>(1)(j) = factor;
    }
  }
};

/// (x, factors): undoes MakeHeadroom.
struct UndoHeadroom {
  static constexpr const char* name = "UndoHeadroom";
  static constexpr bool spreads = true;
  template <class T>
  static GNOMON_INLINE void run(const Member& member) {
    const auto x = member.operand<T>(0);
    const auto factors = member.operand<const RealOf<T>>(1);
    member.for_each(x, [&](int i, int j) {
      if (factors(j) != 1) x(i, j) = x(i, j) * (1 / factors(j));
    });
  }
};

/// (a, taus)
struct FactorQr {
  static constexpr const char* name = "FactorQr";
  static constexpr bool spreads = false;
  template <class T>
  static GNOMON_INLINE void run(const Member& member) {
    const auto a = member.operand<T>(0);
    const auto taus = member.operand<T>(1);
    for (int k = 0; k < taus.rows; ++k) {
      const Reflector<T> found = make_reflector_at(a, k, k);
      if (member.leads()) a(k, k) = number<T>(found.left), taus(k) = found.tau;
      Member::wait();
      for (int j = k + 1 + Member::warp(); j < a.columns; j += Member::warps())
        reflect_column(a, k, conjugate(found.tau), a, j);
      Member::wait();
    }
  }
};

/// (c, packed, taus): c = Q c, or with a `mode` of 1, Q^H c.
struct MultiplyByQ {
  static constexpr const char* name = "MultiplyByQ";
  static constexpr bool spreads = true;
  template <class T>
  static GNOMON_INLINE void run(const Member& member) {
    const auto c = member.operand<T>(0);
    const auto taus = member.operand<const T>(2);
    const bool adjoint = member.mode() == 1;
    for (int j = member.part() * Member::warps() + Member::warp(); j < c.columns;
         j += member.parts() * Member::warps()) {
      for (int step = 0; step < taus.rows; ++step) {
        const int k = adjoint ? step : taus.rows - 1 - step;
        reflect_column(member.operand<T>(1), k, adjoint ? conjugate(taus(k)) : taus(k), c, j);
      }
    }
  }
};

}  // namespace gnomon::kernels::dense

#pragma once

#include <dense/kernels/member.cuh>

namespace gnomon::kernels::dense {

/// (factors, a, exchanges): cuBLAS's batched LU goes wrong, with no word, at a pivot that is zero, or a complex one
/// whose square is out of range. This factors such members again, from `a` and the Fill in `mode`.
struct RedoDoubtfulLu {
  static constexpr const char* name = "RedoDoubtfulLu";
  static constexpr bool spreads = false;

  template <class T>
  static GNOMON_INLINE bool is_doubtful(const T& pivot) {
    const RealOf<T> margin = (is_complex_number<T> ? squared(pivot) : size(pivot)) * epsilon<T>;
    return !(margin > least_normal<T> && margin < epsilon<T> * epsilon<T> / least_normal<T>);
  }

  template <class T>
  static GNOMON_INLINE void run(const Member& member) {
    const auto factors = member.operand<T>(0);
    const auto a = member.operand<const T>(1);
    const int n = factors.rows;
    if (Member::first_where(n, [&](int i) { return is_doubtful(factors(i, i)); }) == n) return;
    member.for_each(factors,
                    [&](int i, int j) { factors(i, j) = filled<T>(static_cast<Fill>(member.mode()), i, j, a); });
    for (int k = 0; k < n; ++k) {
      Member::wait();
      const auto pivot = Member::peak(k, n, [&](int i) { return size(factors(i, k)); });
      if (member.leads()) member.operand<int>(2)(k) = pivot.index + 1;
      if (pivot.value == 0) continue;
      member.for_each(n, 1, [&](int j, int /*column*/) { exchange(factors(k, j), factors(pivot.index, j)); });
      Member::wait();
      const int rest = n - k - 1;
      member.for_each(rest, 1, [&](int i, int /*column*/) {
        factors(k + 1 + i, k) = Divisor<T>::of(factors(k, k)).exactly(factors(k + 1 + i, k), factors(k, k));
      });
      Member::wait();
      member.for_each(rest, rest, [&](int i, int j) {
        T& element = factors(k + 1 + i, k + 1 + j);
        element = minus_product(element, factors(k + 1 + i, k), factors(k, k + 1 + j));
      });
    }
  }
};

}  // namespace gnomon::kernels::dense

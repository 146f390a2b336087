#pragma once

// Steps that measure and judge. The comment on each lists its operands.

#include <dense/kernels/member.cuh>

namespace gnomon::kernels::dense {

/// (means, a): each column of `means` gets a stretch of columns' share in the mean modulus of each row, for the Fill in
/// `mode`.
struct RowMeans {
  static constexpr const char* name = "RowMeans";
  static constexpr bool spreads = true;
  static constexpr int stretch = 256;
  template <class T>
  static GNOMON_INLINE void run(const Member& member) {
    using Real = RealOf<T>;
    // The CPU takes many rows at once, so that it reads along columns.
#if defined(__CUDA_ARCH__)
    constexpr int height = 1;
#else
    constexpr int height = 1024;
#endif
    const auto means = member.operand<Real>(0);
    const auto a = member.operand<const T>(1);
    const auto fill = static_cast<Fill>(member.mode());
    const Real share = Real(1) / static_cast<Real>(a.columns);
    member.for_each(divide_up(a.rows, height), means.columns, [&](int band, int part) {
      const int top = band * height;
      const int count = height == 1 ? 1 : smaller(height, a.rows - top);
      Real sums[height];
      for (int i = 0; i < count; ++i) sums[i] = 0;
      const auto add = [&](const auto& element) {
        for (int j = part * stretch; j < smaller(a.columns, (part + 1) * stretch); ++j) {
          for (int i = 0; i < count; ++i) sums[i] += rough_modulus(element(top + i, j)) * share;
        }
      };
      if (fill == Fill::general) {
        add(a);
      } else {
        add([&](int i, int j) { return filled<T>(fill, i, j, a); });
      }
      for (int i = 0; i < count; ++i) means(top + i, part) = sums[i];
    });
  }
};

/// (means, norm): what device::largest_row_mean gives. It notes a matrix that is not finite.
struct LargestRowMean {
  static constexpr const char* name = "LargestRowMean";
  static constexpr bool spreads = false;
  template <class T>
  static GNOMON_INLINE void run(const Member& member) {
    const auto means = member.operand<const RealOf<T>>(0);
    const auto largest = Member::peak(0, means.rows, [&](int i) {
      RealOf<T> mean = 0;
      for (int part = 0; part < means.columns; ++part) mean += means(i, part);
      return mean;
    });
    if (member.leads()) member.operand<RealOf<T>>(1)() = largest.value;
    if (!is_finite(largest.value)) member.note(device::not_finite);
  }
};

/// (a, squares): the squared norm of each column.
struct ColumnSquares {
  static constexpr const char* name = "ColumnSquares";
  static constexpr bool spreads = true;
  template <class T>
  static GNOMON_INLINE void run(const Member& member) {
    const auto a = member.operand<const T>(0);
    for (int j = member.part(); j < a.columns; j += member.parts()) {
      const double total = Member::sum(0, a.rows, [&](int i) { return static_cast<double>(squared(a(i, j))); });
      if (Member::rank() == 0) member.operand<RealOf<T>>(1)(j) = static_cast<RealOf<T>>(total);
    }
  }
};

/// (diagonal, below, norm): notes an overflow, or with a `mode` of 1 an earlier zero that is no part of a block of
/// order 2. Failing those, and given the norm, it notes growth.
struct JudgePivots {
  static constexpr const char* name = "JudgePivots";
  static constexpr bool spreads = false;
  template <class T>
  static GNOMON_INLINE void run(const Member& member) {
    const auto diagonal = member.operand<const T>(0);
    const auto below = member.operand<const T>(1);
    const int first = Member::first_where(diagonal.rows, [&](int i) {
      if (!is_finite(rough_modulus(diagonal(i)))) return true;
      return member.mode() == 1 && size(diagonal(i)) == 0 &&
             !(below && (size(below(i)) != 0 || (i > 0 && size(below(i - 1)) != 0)));
    });
    if (first < diagonal.rows) {
      member.note(size(diagonal(first)) == 0 ? first + 1 : device::not_finite);
    } else if (const auto mean = member.operand<const RealOf<T>>(2)) {
      const auto grown = [&](int i) { return has_grown(rough_modulus(diagonal(i)), mean(), diagonal.rows); };
      if (Member::first_where(diagonal.rows, grown) < diagonal.rows) member.note(unstable);
    }
  }
};

/// (diagonal, info, a): notes what potrf found. Some makes of it run past a NaN, and some leave one at a negative
/// pivot.
struct JudgeCholesky {
  static constexpr const char* name = "JudgeCholesky";
  static constexpr bool spreads = false;
  template <class T>
  static GNOMON_INLINE void run(const Member& member) {
    const auto diagonal = member.operand<const T>(0);
    const int info = member.operand<const int>(1)();
    const auto a = member.operand<const T>(2);
    const int trusted = info > 0 ? info - 1 : diagonal.rows;
    const auto is_spoilt = [&](int i) {
      if (!is_finite(real_part(i < trusted ? diagonal(i) : a(i, i)))) return true;
      return i < trusted && info > 0 && !is_finite(rough_modulus(a(trusted, i)));
    };
    const int end = info > 0 ? info : diagonal.rows;
    member.note(Member::first_where(end, is_spoilt) == end ? info : device::not_finite);
  }
};

/// (probe, solved, norm, estimate): a stage of Hager's estimate, as device::estimate_condition has it.
struct Probe {
  static constexpr const char* name = "Probe";
  static constexpr bool spreads = false;
  enum Stage { begin, after_adjoint, after_solve, after_last_solve_of_a_check };
  template <class T>
  static GNOMON_INLINE void run(const Member& member) {
    using Real = RealOf<T>;
    const auto probe = member.operand<T>(0);
    const auto solved = member.operand<const T>(1);
    const Real mean = member.operand<const Real>(2)();
    Real& estimate = member.operand<Real>(3)();
    const Real scale = probe_size(mean);
    if (member.mode() == begin) {
      if (member.leads()) estimate = 1;
      member.for_each(probe, [&](int i, int /*column*/) { probe(i) = number<T>(scale * first_probe(i)); });
    } else if (member.mode() == after_adjoint) {
      member.for_each(probe, [&](int i, int /*column*/) { probe(i) = direction(solved(i)) * scale; });
    } else {
      const auto largest = Member::peak(0, solved.rows, [&](int i) { return rough_modulus(solved(i)); });
      member.for_each(probe, [&](int i, int /*column*/) { probe(i) = number<T>(i == largest.index ? scale : 0); });
      const Real found = largest.value * greater_of(mean, Real(1)) * static_cast<Real>(solved.rows);
      // A zero matrix has probes of zeros, which some libraries never divide.
      const bool is_sound = is_finite(found) && (mean > 0 || solved.rows == 0);
      if (member.leads())
        estimate = greater_of(is_sound ? found : static_cast<Real>(bits_as<float>(0x7f800000U)), estimate);
      if (member.mode() == after_last_solve_of_a_check && !is_well_conditioned(found)) member.note(ill_conditioned);
    }
  }
};

/// (diagonal, order, extra, sign, log): the determinant of the factors that `mode` names.
struct LogDeterminant {
  static constexpr const char* name = "LogDeterminant";
  static constexpr bool spreads = false;
  enum Of { triangle, lu, cholesky, qr, symmetric_ldl, hermitian_ldl };
  template <class T>
  static GNOMON_INLINE void run(const Member& member) {
    using Product = SignedLog<T>;
    const auto diagonal = member.operand<const T>(0);
    const auto order = member.operand<const int>(1);
    const auto extra = member.operand<const T>(2);
    const long long of = member.mode();
    const auto term = [&](int i) {
      Product product = Product::of(diagonal(i));
      if (of == cholesky) return product * product;
      if (of == qr && size(extra(i)) != 0) product.sign = -product.sign * direction(extra(i)) * direction(extra(i));
      for (int later = i + 1; of == lu && later < order.rows; ++later)
        product.sign = order(later) < order(i) ? -product.sign : product.sign;
      if (of < symmetric_ldl) return product;
      if (i > 0 && size(extra(i - 1)) != 0) return Product::of(number<T>(1));
      if (size(extra(i)) == 0) return product;
      const T above = of == hermitian_ldl ? conjugate(extra(i)) : extra(i);
      return Product::of(extra(i)) * Product::of(above) *
             Product::of(Divisor<T>::of(above)(diagonal(i)) * Divisor<T>::of(extra(i))(diagonal(i + 1)) - number<T>(1));
    };
    const Product total = Member::fold(0, diagonal.rows, Product::of(number<T>(1)), term,
                                       [](const Product& a, const Product& b) { return a * b; });
    if (!member.leads()) return;
    member.operand<T>(3)() = size(total.sign) == 0 ? T{} : direction(total.sign);
    member.operand<RealOf<T>>(4)() = total.log;
  }
};

/// (determinant, sign, log)
struct Exponentiate {
  static constexpr const char* name = "Exponentiate";
  static constexpr bool spreads = true;
  template <class T>
  static GNOMON_INLINE void run(const Member& member) {
    if (!member.leads()) return;
    member.operand<T>(0)() = member.operand<const T>(1)() * exponential(member.operand<const RealOf<T>>(2)());
  }
};

}  // namespace gnomon::kernels::dense

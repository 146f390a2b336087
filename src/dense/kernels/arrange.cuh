#pragma once

// Steps that move elements about. The comment on each lists its operands.

#include <dense/kernels/member.cuh>

namespace gnomon::kernels::dense {

/// (to, from): the matrix that the Fill in `mode` makes of `from`, which may be `to`.
struct FillIn {
  static constexpr const char* name = "FillIn";
  static constexpr bool spreads = true;
  template <class T>
  static GNOMON_INLINE void run(const Member& member) {
    const auto to = member.operand<T>(0);
    const auto from = member.operand<const T>(1);
    const auto fill = static_cast<Fill>(member.mode());
    // The usual end of a factorisation, which is worth a loop that decides nothing.
    if (to.data == from.data && fill == Fill::lower) {
      for (int j = member.part(); j < to.columns; j += member.parts()) {
        for (int i = Member::rank(); i < smaller(j, to.rows); i += Member::threads()) to(i, j) = T{};
      }
      return;
    }
    member.for_each(to, [&](int i, int j) {
      if (to.data != from.data || i == j || !is_read(fill, i, j)) to(i, j) = filled<T>(fill, i, j, from);
    });
  }
};

/// (to, from, order): row i of `to` is row order[i] of `from`, or of the identity. With a `mode` of 1, the reverse.
struct PermuteRows {
  static constexpr const char* name = "PermuteRows";
  static constexpr bool spreads = true;
  template <class T>
  static GNOMON_INLINE void run(const Member& member) {
    const auto to = member.operand<T>(0);
    const auto from = member.operand<const T>(1);
    const auto order = member.operand<const int>(2);
    const bool scatters = member.mode() == 1;
    member.for_each(to, [&](int i, int j) {
      const int source = scatters ? i : order(i);
      to(scatters ? order(i) : i, j) = from ? from(source, j) : number<T>(source == j ? 1 : 0);
    });
  }
};

/// (inverse, order)
struct InvertOrder {
  static constexpr const char* name = "InvertOrder";
  static constexpr bool spreads = true;
  template <class T>
  static GNOMON_INLINE void run(const Member& member) {
    const auto inverse = member.operand<int>(0);
    const auto order = member.operand<const int>(1);
    member.for_each(inverse, [&](int i, int /*column*/) { inverse(order(i)) = i; });
  }
};

/// (order, exchanges): where LAPACK's row exchanges, which count from 1, take each row from.
struct OrderOfExchanges {
  static constexpr const char* name = "OrderOfExchanges";
  static constexpr bool spreads = true;
  template <class T>
  static GNOMON_INLINE void run(const Member& member) {
    const auto order = member.operand<int>(0);
    const auto exchanges = member.operand<const int>(1);
    if (Member::threads() > 1) {
      // Each thread follows one row back through them.
      member.for_each(order, [&](int i, int /*column*/) {
        int row = i;
        for (int k = smaller(i, exchanges.rows - 1); k >= 0; --k)
          row = row == k ? exchanges(k) - 1 : row == exchanges(k) - 1 ? k : row;
        order(i) = row;
      });
    } else if (member.leads()) {
      for (int i = 0; i < order.rows; ++i) order(i) = i;
      for (int k = 0; k < exchanges.rows; ++k) {
        const int row = order(k);
        order(k) = order(exchanges(k) - 1);
        order(exchanges(k) - 1) = row;
      }
    }
  }
};

/// (addresses, matrices): what the vendor's batched routines take.
struct ListAddresses {
  static constexpr const char* name = "ListAddresses";
  static constexpr bool spreads = true;
  template <class T>
  static GNOMON_INLINE void run(const Member& member) {
    if (member.leads()) member.operand<T*>(0)() = member.operand<T>(1).data;
  }
};

/// (a): the mean of it and its adjoint.
struct MakeHermitian {
  static constexpr const char* name = "MakeHermitian";
  static constexpr bool spreads = true;
  template <class T>
  static GNOMON_INLINE void run(const Member& member) {
    const auto a = member.operand<T>(0);
    member.for_each(a, [&](int i, int j) {
      if (i < j) return;
      const T mean = a(i, j) * RealOf<T>(0.5) + conjugate(a(j, i)) * RealOf<T>(0.5);
      a(j, i) = conjugate(mean);
      a(i, j) = i == j ? number<T>(real_part(mean)) : mean;
    });
  }
};

/// (a): numbers of mean zero, the same for each member and on every device, from the seed in `mode`.
struct DrawSketch {
  static constexpr const char* name = "DrawSketch";
  static constexpr bool spreads = true;
  template <class T>
  static GNOMON_INLINE void run(const Member& member) {
    const auto a = member.operand<T>(0);
    const auto mixed = [](unsigned long long word) {
      word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9ULL;
      word = (word ^ word >> 27) * 0x94d049bb133111ebULL;
      return word ^ word >> 31;
    };
    member.for_each(a, [&](int i, int j) {
      const unsigned long long word = mixed(mixed(member.mode()) + (1ULL * j * a.rows + i + 1) * 0x9e3779b97f4a7c15ULL);
      // The sum of four uniform numbers is as good as a normal one here.
      int total = -2 * 0xffff;
      for (int shift = 0; shift < 64; shift += 16) total += static_cast<int>(word >> shift & 0xffff);
      a(i, j) = number<T>(static_cast<float>(total) * 0x1p-15F);
    });
  }
};

}  // namespace gnomon::kernels::dense

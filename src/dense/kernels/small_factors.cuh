#pragma once

// The jobs that factor a small matrix, or solve with its factors.

#include <dense/kernels/job.cuh>

namespace gnomon::kernels::dense {

/// What a kind of factorisation keeps beside the matrix, and how it solves.
template <Kind What, class T, int Rows, int Columns, class Team>
struct Factors {
  using Matrix = device::Matrix<T, Rows, Columns, Team>;
  using Index = IndexOf<T>;
  static constexpr bool solves = What == Kind::qr ? Rows >= Columns : Rows == Columns;

  Matrix packed;
  bool is_hermitian = true;
  device::Pivots<T, Rows, Team> pivots{packed.template new_column<Index>(), Index(1), Index(0)};
  device::Vector<T, Rows, Team> extra = packed.new_column();

  GNOMON_INLINE Index factor() {
    if constexpr (What == Kind::cholesky) {
      return device::cholesky(packed);
    } else if constexpr (What == Kind::lu) {
      factor_with_pivots(packed, pivots);
      return pivots.status;
    } else if constexpr (What == Kind::ldl) {
      const auto blocks = device::ldl(packed, is_hermitian);
      pivots.order = blocks.order;
      extra = blocks.below;
      return blocks.status;
    } else {
      if constexpr (What == Kind::qr) extra = device::qr(packed);
      return device::first_zero_on_diagonal(packed);
    }
  }

  /// With the triangles alone, which have the condition of the whole.
  template <Form How, class Right>
  GNOMON_INLINE void substitute(Right& right) const {
    if constexpr (What == Kind::cholesky) {
      device::cholesky_solve(packed, right);
    } else if constexpr (What == Kind::lu) {
      device::lu_solve<How>(packed, right);
    } else if constexpr (What == Kind::ldl) {
      const auto flip = [&](int, int, T& element) {
        element = mirror_of(How != Form::plain && !is_hermitian, element);
      };
      right.for_each(flip);
      ldl_substitute(packed, extra, is_hermitian, right);
      right.for_each(flip);
    } else {
      device::solve_triangular<What == Kind::lower ? device::Triangle::lower : device::Triangle::upper, How>(packed,
                                                                                                             right);
    }
  }

  template <Form How, class Right>
  GNOMON_INLINE void solve(Right& right) const {
    if constexpr (What == Kind::lu) {
      device::lu_solve<How>(packed, pivots, right);
    } else if constexpr (What == Kind::ldl) {
      device::ldl_solve(packed, {pivots.order, extra, is_hermitian, Index(0)}, right);
    } else if constexpr (What == Kind::qr) {
      device::qr_solve<How>(packed, extra, right);
    } else {
      substitute<How>(right);
    }
  }

  GNOMON_INLINE RealOf<T> estimate_condition(const RealOf<T>& mean, int rounds) const {
    return device::estimate_condition(
        packed, mean, [&](auto& probe) { substitute<Form::plain>(probe); },
        [&](auto& probe) { substitute<Form::adjoint>(probe); }, rounds);
  }
};

/// Factors what `found` holds, and returns the status. `mean` gets the norm.
template <Kind What, class T, int Rows, int Columns, class Team>
GNOMON_INLINE IndexOf<T> factor_and_judge(const Job& job, Factors<What, T, Rows, Columns, Team>& found,
                                          RealOf<T>& mean) {
  using Index = IndexOf<T>;
  auto& packed = found.packed;
  // Cholesky's method notices for itself what is not finite, and the norm would have it read both triangles.
  const bool needs_norm = What != Kind::cholesky || job.estimates || job.has(norm) || job.has(condition);
  if (needs_norm && What != Kind::qr) mean = device::largest_row_mean(packed);
  Index status = found.factor();
  if (What == Kind::qr) mean = device::largest_row_mean(packed, true);
  // An element that grows past the largest number reaches the diagonal, if the matrix is square.
  RealOf<T> growth = mean;
  if (What == Kind::lu && job.rows == job.columns) {
    growth = device::largest_row_mean(device::diagonal(packed));
  } else if (What == Kind::lu || What == Kind::ldl) {
    growth = greater_of(device::largest_row_mean(packed), device::largest_row_mean(found.extra));
  }
  status = choose(is_finite(mean) && is_finite(growth), job.allows_zero_pivot ? Index(0) : status,
                  Index(device::not_finite));
  if constexpr (Factors<What, T, Rows, Columns, Team>::solves) {
    if (What == Kind::lu && job.estimates) status = noted(status, has_grown(growth, mean, job.rows), unstable);
    if (job.estimates) status = noted(status, !is_well_conditioned(found.estimate_condition(mean, 1)), ill_conditioned);
  }
  return status;
}

template <class Io, class Matrix>
GNOMON_INLINE void store_determinant(Io& io, const Matrix& packed, const IndexOf<typename Io::T>& pivots_sign) {
  using T = typename Io::T;
  const auto pivots = device::diagonal(packed);
  SignedLog<T> product{number<T>(1), RealOf<T>(0)};
  for_rows(packed, 0, packed.rows(), [&](int slot) { product = product * SignedLog<T>::of(pivots(slot)); });
  product =
      packed.team().reduce(product, [](const SignedLog<T>& one, const SignedLog<T>& other) { return one * other; });
  const T direction = product.sign * RealOf<T>(pivots_sign) + T{};
  io.template store_scalar<sign>(io.job().has(log) ? direction : direction * exponential(product.log));
  io.template store_scalar<log>(product.log);
}

/// The results that undo the row exchanges, and D. It destroys the factors.
template <Kind What, class Io, class Found>
GNOMON_INLINE void store_unpacked(Io& io, Found& found) {
  using T = typename Io::T;
  using Real = RealOf<T>;
  using Index = IndexOf<T>;
  const Job& job = io.job();
  if (!job.has(inverse_order) && !job.has(permutation) && !job.has(scattered_l)) return;
  auto& packed = found.packed;
  const auto pivots = device::diagonal(packed);
  auto places = device::inverse_permutation(found.pivots.order);
  io.template store<inverse_order>(places);
  if constexpr (What == Kind::lu && Io::may_have(permutation)) {
    by_chunks<permutation, Real>(io, [&](auto& part, int first) {
      part.for_each([&](int i, int j, Real& element) {
        element = choose(places(i / Io::Team::size) == Index(first + j), Real(1), Real(0));
      });
    });
  }
  if (job.has(scattered_l)) {
    packed.for_each([](int i, int j, T& element) { element = choose(j < i, element, number<T>(i == j ? 1 : 0)); });
    device::permute_rows(packed, places);
    io.template store<scattered_l>(packed);
  }
  if constexpr (What == Kind::ldl) {
    for_block_rows(found.extra, found.is_hermitian, [&](int slot, const Index& partner, const T& beside) {
      GNOMON_UNROLL_ON_GPU
      for (int j = 0; j < packed.columns(); ++j)
        packed(slot, j) = packed.row(slot) == j ? pivots(slot) : choose(partner == Index(j), beside, T{});
    });
    io.template store<d>(packed);
  }
}

template <Kind What, class Io, class Found>
GNOMON_INLINE void factor_and_store(Io& io, Found& found, RealOf<typename Io::T>& mean) {
  auto& packed = found.packed;
  io.template load<a>(packed);
  io.report(factor_and_judge(io.job(), found, mean));
  io.template store_scalar<norm>(mean);
  io.template store<factors>(packed);
  if constexpr (What == Kind::qr || What == Kind::ldl) io.template store<extra>(found.extra);
  if constexpr (What == Kind::qr || What == Kind::lu) io.template store<u>(packed, 0, Fill::upper);
  if constexpr (What == Kind::lu) {
    io.template store<l>(packed, 0, Fill::unit_lower);
    if (io.job().has(sign)) store_determinant(io, packed, found.pivots.sign);
  }
  if constexpr (What == Kind::lu || What == Kind::ldl) {
    io.template store<order>(found.pivots.order);
    store_unpacked<What>(io, found);
  }
}

template <Kind What, class Io>
GNOMON_INLINE void run_factors(Io& io) {
  using Found = Factors<What, typename Io::T, Io::rows, Io::columns, typename Io::Team>;
  const Job& job = io.job();
  Found found{MatrixFor<Io>(io.team(), job.rows, job.columns), job.fill != Fill::symmetric};
  using Real = RealOf<typename Io::T>;
  Real mean(0);
  if (job.has(a)) {
    factor_and_store<What>(io, found, mean);
  } else {
    if (job.has(norm)) mean = io.template load_scalar<norm, Real>();
    io.template load<factors>(found.packed);
    if constexpr (What == Kind::lu || What == Kind::ldl) io.template load<order>(found.pivots.order);
    if constexpr (What == Kind::qr || What == Kind::ldl) io.template load<extra>(found.extra);
  }
  if constexpr (Io::may_have(condition)) {
    if (job.has(condition)) {
      const Real estimate = found.estimate_condition(mean, 3);
      const Real infinite(static_cast<PartOf<typename Io::T>>(bits_as<float>(0x7f800000U)));
      io.template store_scalar<condition>(
          choose(is_finite(estimate) && mean > Real(0), greater_of(estimate, Real(1)), infinite));
    }
  }
  if constexpr (Io::may_have(x)) {
    do {
      transform_chunks<x>(io, [&](auto& right, int /*first*/) {
        if (What != Kind::cholesky && What != Kind::ldl && job.adjoint) {
          found.template solve<Form::adjoint>(right);
        } else {
          found.template solve<Form::plain>(right);
        }
      });
    } while (io.moves_on_with_same_matrices());
  }
  if constexpr (What == Kind::qr && Io::may_have(q))
    transform_chunks<q>(io, [&](auto& right, int /*first*/) { device::qr_multiply(found.packed, found.extra, right); });
}

}  // namespace gnomon::kernels::dense

#pragma once

// The jobs that find a small matrix's eigenvalues or singular values, and what follows from them.

#include <dense/kernels/small_factors.cuh>

namespace gnomon::kernels::dense {

/// Calls `transform` on all the columns. A large team takes a few at a time, in a loop that compiles far sooner.
template <class T, int Order, class Team, class Transform>
GNOMON_INLINE void transform_columns(device::Matrix<T, Order, Order, Team>& matrix, const Transform& transform) {
  if constexpr (Team::size < 8) {
    transform(matrix);
  } else {
    constexpr int width = Order % 4 == 0 ? 4 : Order % 3 == 0 ? 3 : 2 - Order % 2;
    GNOMON_KEEP_LOOP
    for (int first = 0; first < Order; first += width) {
      device::Matrix<T, Order, width, Team> part(matrix.team());
      part.for_each([&](int i, int j, T& element) { element = matrix(i / Team::size, j); });
      transform(part);
      matrix.for_each([&](int i, int j, T& element) {
        element = j + width < Order ? matrix(i / Team::size, j + width) : part(i / Team::size, j + width - Order);
      });
    }
  }
}

/// Makes `matrix` L^-1 a L^-H, or L^H a L, which has the pencil's eigenvalues.
template <class Matrix>
GNOMON_INLINE void reduce_pencil(Pencil pencil, Matrix& root, Matrix& matrix) {
  if (pencil != Pencil::a_and_b) device::transpose_in_place(root);
  GNOMON_KEEP_LOOP
  for (int side = 0; side < 2; ++side) {
    transform_columns(matrix, [&](auto& part) {
      if (pencil == Pencil::a_and_b) {
        device::solve_triangular<device::Triangle::lower>(root, part);
      } else {
        device::multiply_triangular<device::Triangle::upper>(root, part);
      }
    });
    device::transpose_in_place(matrix);
  }
}

/// With the `root` that reduce_pencil left.
template <class Matrix>
GNOMON_INLINE void restore_vectors(Pencil pencil, Matrix& root, Matrix& vectors) {
  if (pencil != Pencil::a_times_b) device::transpose_in_place(root);
  transform_columns(vectors, [&](auto& part) {
    if (pencil == Pencil::b_times_a) {
      device::multiply_triangular<device::Triangle::lower>(root, part);
    } else {
      device::solve_triangular<device::Triangle::upper>(root, part);
    }
  });
}

template <class Io>
GNOMON_INLINE void run_eigh(Io& io) {
  using T = typename Io::T;
  using Index = IndexOf<T>;
  const Job& job = io.job();
  MatrixFor<Io> matrix(io.team(), job.rows, job.rows);
  const int root_order = job.has(metric) ? job.rows : 0;
  Factors<Kind::cholesky, T, Io::rows, Io::rows, typename Io::Team> root{
      MatrixFor<Io>(io.team(), root_order, root_order)};
  Index of_metric(0);
  if (job.has(metric)) {
    RealOf<T> mean(0);
    io.template load<metric>(root.packed);
    of_metric = factor_and_judge(job, root, mean);
  }
  io.template load<a>(matrix);
  if constexpr (Io::may_have(metric)) {
    if (job.has(metric)) reduce_pencil(job.pencil, root.packed, matrix);
  }

  MatrixFor<Io> vectors(io.team(), job.rows, job.rows);
  auto eigenvalues = matrix.template new_column<RealOf<T>>();
  Index status = eigensolve(matrix, eigenvalues, job.has(q) ? &vectors : nullptr);
  // The values may overflow where the elements do not.
  status = noted(status, !is_finite(device::largest_row_mean(eigenvalues)), device::not_finite);
  io.report(choose(of_metric > Index(0) || status == Index(0), of_metric, status));
  if (job.first_eigenvalue > 0) {
    device::shift_rows(eigenvalues, job.first_eigenvalue);
    vectors.for_each([&](int i, int j, T& element) {
      element = vectors(i / Io::Team::size, smaller(j + job.first_eigenvalue, job.rows - 1));
    });
  }
  io.template store<values>(eigenvalues);
  if constexpr (Io::may_have(metric)) {
    if (job.has(metric) && job.has(q)) restore_vectors(job.pencil, root.packed, vectors);
  }
  io.template store<q>(vectors);
}

/// The SVD of a matrix that is not wide, with U as reflections.
template <class Io>
struct Svd {
  using T = typename Io::T;
  using Real = RealOf<T>;
  using Team = typename Io::Team;
  using Chunk = MatrixFor<Io, Io::rows, Io::chunk>;

  MatrixFor<Io> reflections;
  MatrixFor<Io, Io::columns> v;
  device::Vector<Real, Io::columns, Team> values = v.template new_column<Real>();
  device::Vector<T, Io::rows, Team> taus = reflections.new_column();

  /// The leading rows become V, or V^H, times them, and the others zeros.
  template <Form How>
  GNOMON_INLINE void times_v(Chunk& right) const {
    GNOMON_UNROLL_ON_GPU
    for (int j = 0; j < right.columns(); ++j) {
      auto product = v.new_column();
      const auto column = share_column(v, [&](int slot) { return right(slot, j); });
      GNOMON_UNROLL_ON_GPU
      for (int k = 0; k < v.rows(); ++k) {
        if constexpr (How == Form::plain) {
          const T element = column[k];
          for_slots(v, [&](int slot) { product(slot) = plus_product(product(slot), v(slot, k), element); });
        } else {
          T total{};
          for_rows(v, 0, v.rows(),
                   [&](int slot) { total = plus_product(total, conjugate(v(slot, k)), right(slot, j)); });
          set_row(product, k, sum_over(v.team(), total));
        }
      }
      for_slots(right, [&](int slot) { right(slot, j) = T{}; });
      for_rows(v, 0, v.rows(), [&](int slot) { right(slot, j) = product(slot); });
    }
  }
};

template <class Io>
GNOMON_INLINE void store_least_squares(Io& io, const Svd<Io>& svd) {
  using T = typename Io::T;
  using Real = RealOf<T>;
  using Index = IndexOf<T>;
  const Real least = share_column(svd.values)[0] * Real(static_cast<PartOf<T>>(io.cutoff()));
  auto kept = svd.reflections.template new_column<Real>();
  Index count(0);
  for_rows(svd.values, 0, svd.values.rows(), [&](int slot) {
    kept(slot) = choose(svd.values(slot) > least, svd.values(slot), Real(0));
    count = count + choose(kept(slot) > Real(0), Index(1), Index(0));
  });
  io.template store_scalar<rank>(sum_over(io.team(), count));

  transform_chunks<x>(io, [&](auto& right, int first) {
    const bool is_wide = io.job().adjoint;
    const Headroom<T, Io::chunk> room(right, right.rows());
    if (is_wide) svd.template times_v<Form::adjoint>(right);
    if (!is_wide) device::qr_multiply<Form::adjoint>(svd.reflections, svd.taus, right);
    GNOMON_UNROLL_ON_GPU
    for (int j = 0; j < right.columns(); ++j) {
      Real dropped(0);
      for_rows(right, 0, right.rows(), [&](int slot) {
        const auto is_kept = kept(slot) > Real(0);
        const auto by_value = Divisor<Real>::of(kept(slot));
        dropped = dropped + choose(is_kept, Real(0), squared(right(slot, j) * room.undoing[j]));
        right(slot, j) = choose(is_kept, right(slot, j) * by_value.boost * by_value.inverse, T{});
      });
      io.template store_scalar<residuals>(sum_over(io.team(), dropped), first + j);
    }
    if (is_wide) device::qr_multiply(svd.reflections, svd.taus, right);
    if (!is_wide) svd.template times_v<Form::plain>(right);
    room.restore(right);
  });
}

/// Row `i`, which need not be known once loops are unrolled, as a function of the column.
template <class T, int Rows, int Columns, class Team>
GNOMON_INLINE auto any_row(const device::Matrix<T, Rows, Columns, Team>& matrix, int i) {
  return [&matrix, i](int k) {
    if constexpr (Team::sizes_at_run_time) {
      return matrix(i, k);
    } else {
      return share_column(matrix, [&](int slot) { return matrix(slot, k); }).pick(i);
    }
  };
}

/// W diag(values) W^H. Its sums are so ordered that it is exactly Hermitian.
template <class Io, class Matrix, class Values>
GNOMON_INLINE void store_positive(Io& io, const Matrix& w, const Values& found) {
  using T = typename Io::T;
  using Real = RealOf<T>;
  by_chunks<positive, T>(io, [&](auto& part, int first) {
    GNOMON_UNROLL_ON_GPU
    for (int j = 0; j < part.columns(); ++j) {
      const auto row = any_row(w, first + j);
      auto taken = w.template new_column<Real>();
      GNOMON_UNROLL_ON_GPU
      for (int k = 0; k < w.columns(); ++k) {
        const T other = row(k);
        const Real value = share_column(found)[k];
        for_slots(w, [&](int slot) {
          const T& own = w(slot, k);
          if constexpr (is_complex_number<T>) {
            part(slot, j).re = part(slot, j).re + value * (own.re * other.re) + value * (own.im * other.im);
            part(slot, j).im = part(slot, j).im + value * (own.im * other.re);
            taken(slot) = taken(slot) + value * (own.re * other.im);
          } else {
            part(slot, j) = part(slot, j) + value * (own * other);
          }
        });
      }
      if constexpr (is_complex_number<T>)
        for_slots(w, [&](int slot) { part(slot, j).im = part(slot, j).im - taken(slot); });
    }
  });
}

template <class Io>
GNOMON_INLINE void store_polar(Io& io, const Svd<Io>& svd) {
  transform_chunks<unitary>(io, [&](auto& right, int /*first*/) {
    svd.template times_v<Form::adjoint>(right);
    device::qr_multiply(svd.reflections, svd.taus, right);
  });
  if (io.job().adjoint) {
    MatrixFor<Io> left(io.team(), io.job().rows, io.job().columns);
    device::set_identity(left);
    device::qr_multiply(svd.reflections, svd.taus, left);
    store_positive(io, left, svd.values);
  } else {
    store_positive(io, svd.v, svd.values);
  }
}

template <class Io>
GNOMON_INLINE void run_svd(Io& io) {
  const Job& job = io.job();
  Svd<Io> svd{MatrixFor<Io>(io.team(), job.rows, job.columns),
              MatrixFor<Io, Io::columns>(io.team(), job.columns, job.columns)};
  io.template load<a>(svd.reflections);
  const bool needs_vectors = job.has(v) || job.has(x) || job.has(unitary);
  const auto status = jacobi_svd(svd.reflections, svd.values, &svd.taus, needs_vectors ? &svd.v : nullptr);
  io.report(noted(status, !is_finite(device::largest_row_mean(svd.values)), device::not_finite));
  io.template store<values>(svd.values);
  io.template store<v>(svd.v);
  if constexpr (Io::may_have(q))
    transform_chunks<q>(io, [&](auto& right, int /*first*/) { device::qr_multiply(svd.reflections, svd.taus, right); });
  if constexpr (Io::may_have(x)) {
    while (job.has(x)) {
      store_least_squares(io, svd);
      if (!io.moves_on_with_same_matrices()) break;
      io.template store<values>(svd.values);
    }
  }
  if constexpr (Io::may_have(unitary)) {
    if (job.has(unitary)) store_polar(io, svd);
  }
}

}  // namespace gnomon::kernels::dense

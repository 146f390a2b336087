#pragma once

// All that is done with a small matrix between its one load and its one store. An `Io` moves the data: on a GPU for a
// warp's matrices (warp_io.cuh), and on the CPU for a vector's (lane_io.hpp).

#include <dense/kernels/basics.cuh>
#include <gnomon/device/solver.cuh>

namespace gnomon::kernels::dense {

using device::Form;

enum class Kind : int { lu, cholesky, qr, lower, upper, eigh, svd };

/// The arrays of a job. Without `a`, it reads the factors, their order and their taus, and otherwise may write them.
/// Without `b`, `x` is the inverse.
enum Port : int { a, b, x, factors, order, taus, norm, l, u, q, v, sign, log, values, port_count };

template <Port Which, class T>
using Stored = Choose<Which == order, int, Choose<Which == norm || Which == log || Which == values, RealOf<T>, T>>;

struct Job {
  Kind kind;
  Fill fill;
  int rows;
  int columns;
  bool adjoint;
  bool estimates;
  bool allows_zero_pivot;
  bool is_first_status;
  Layout ports[port_count];

  [[nodiscard]] GNOMON_HOST_DEVICE constexpr bool has(Port port) const { return ports[port].exists; }
};

struct JobArguments {
  void* ports[port_count];
  Reports reports;
  long long members;
};

/// What a kind of factorisation keeps beside the matrix, and how it solves.
template <Kind What, class T, int Rows, int Columns, class Team>
struct Factors {
  using Matrix = device::Matrix<T, Rows, Columns, Team>;
  using Index = IndexOf<T>;

  Matrix packed;
  device::Pivots<T, Rows, Team> pivots{packed.template new_column<Index>(), Index(1), Index(0)};
  device::Vector<T, Rows, Team> scalars = packed.new_column();

  GNOMON_INLINE Index factor() {
    if constexpr (What == Kind::cholesky) {
      return device::cholesky(packed);
    } else if constexpr (What == Kind::lu) {
      factor_with_pivots(packed, pivots);
      return pivots.status;
    } else {
      if constexpr (What == Kind::qr) scalars = device::qr(packed);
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
    } else {
      device::solve_triangular<What == Kind::lower ? device::Triangle::lower : device::Triangle::upper, How>(packed,
                                                                                                             right);
    }
  }

  template <Form How, class Right>
  GNOMON_INLINE void solve(Right& right) const {
    if constexpr (What == Kind::lu) {
      device::lu_solve<How>(packed, pivots, right);
    } else if constexpr (What == Kind::qr && Rows >= Columns) {
      device::qr_solve<How>(packed, scalars, right);
    } else if constexpr (What != Kind::qr) {
      substitute<How>(right);
    }
  }
};

template <class Io, class Matrix>
GNOMON_INLINE void store_determinant(Io& io, const Matrix& packed, const IndexOf<typename Io::T>& pivots_sign) {
  using T = typename Io::T;
  const auto pivots = device::diagonal(packed);
  SignedLog<T> product{number<T>(1), RealOf<T>(0)};
  for_rows(packed, 0, packed.rows(), [&](int slot) { product = product * SignedLog<T>::of(pivots(slot)); });
  product =
      packed.team().reduce(product, [](const SignedLog<T>& one, const SignedLog<T>& other) { return one * other; });
  io.template store_scalar<sign>(product.sign * RealOf<T>(pivots_sign) + T{});
  io.template store_scalar<log>(product.log);
}

template <Kind What, class Io, class Found>
GNOMON_INLINE void factor_and_store(Io& io, Found& found) {
  using T = typename Io::T;
  using Index = IndexOf<T>;
  const Job& job = io.job();
  auto& packed = found.packed;
  io.template load<a>(packed);
  // Cholesky's method notices for itself what is not finite, and the norm would have it read both triangles.
  const bool needs_norm = What != Kind::cholesky || job.estimates || job.has(norm);
  RealOf<T> mean(0);
  if (needs_norm && What != Kind::qr) mean = device::largest_row_mean(packed);
  Index status = found.factor();
  if (What == Kind::qr) mean = device::largest_row_mean(packed, true);
  // An element that grows past the largest number reaches the diagonal.
  const RealOf<T> growth = What == Kind::lu ? device::largest_row_mean(device::diagonal(packed)) : mean;
  status = choose(is_finite(mean) && is_finite(growth), job.allows_zero_pivot ? Index(0) : status,
                  Index(device::not_finite));
  if (job.estimates) {
    const auto condition = device::estimate_condition(
        packed, mean, [&](auto& probe) { found.template substitute<Form::plain>(probe); },
        [&](auto& probe) { found.template substitute<Form::adjoint>(probe); });
    status = noted(status, !is_well_conditioned(condition), ill_conditioned);
  }
  io.report(status);

  io.template store_scalar<norm>(mean);
  io.template store<factors>(packed);
  if constexpr (What == Kind::qr) io.template store<taus>(found.scalars);
  if constexpr (What == Kind::qr || What == Kind::lu) io.template store<u>(packed, 0, Fill::upper);
  if constexpr (What == Kind::lu) {
    io.template store<order>(found.pivots.order);
    io.template store<l>(packed, 0, Fill::unit_lower);
    if (job.has(sign)) store_determinant(io, packed, found.pivots.sign);
  }
}

/// Calls `transform` on a few columns of `b`, or of the identity, at a time, and stores them.
template <Port To, class Io, class Transform>
GNOMON_INLINE void by_chunks(Io& io, const Transform& transform) {
  using T = typename Io::T;
  GNOMON_KEEP_LOOP
  for (int first = io.first_column(); first < io.end_column(To); first += Io::chunk) {
    device::Matrix<T, Io::rows, Io::chunk, typename Io::Team> right(io.team(), io.job().rows,
                                                                    smaller(Io::chunk, io.end_column(To) - first));
    if (io.job().has(b)) {
      io.template load<b>(right, first);
    } else {
      right.for_each([&](int i, int j, T& element) { element = number<T>(i == first + j ? 1 : 0); });
    }
    transform(right);
    io.template store<To>(right, first);
  }
}

/// The values may overflow where the elements do not.
template <class Io, class Values>
GNOMON_INLINE void report_spectrum(Io& io, const IndexOf<typename Io::T>& status, Values& found) {
  io.report(noted(status, !is_finite(device::largest_row_mean(found)), device::not_finite));
  io.template store<values>(found);
}

template <Kind What, class Io>
GNOMON_INLINE void run_job(Io& io) {
  using T = typename Io::T;
  using Matrix = device::Matrix<T, Io::rows, Io::columns, typename Io::Team>;
  const Job& job = io.job();
  if constexpr (What == Kind::eigh) {
    Matrix matrix(io.team(), job.rows, job.columns);
    Matrix vectors(io.team(), job.rows, job.columns);
    auto eigenvalues = matrix.template new_column<RealOf<T>>();
    io.template load<a>(matrix);
    report_spectrum(io, eigensolve(matrix, eigenvalues, job.has(q) ? &vectors : nullptr), eigenvalues);

    io.template store<q>(vectors);
  } else if constexpr (What == Kind::svd) {
    Matrix matrix(io.team(), job.rows, job.columns);
    device::Matrix<T, Io::columns, Io::columns, typename Io::Team> vectors(io.team(), job.columns, job.columns);
    auto singular_values = vectors.template new_column<RealOf<T>>();
    auto scalars = matrix.new_column();
    io.template load<a>(matrix);
    report_spectrum(io, jacobi_svd(matrix, singular_values, &scalars, job.has(v) ? &vectors : nullptr),
                    singular_values);

    io.template store<v>(vectors);
    if (job.has(q)) by_chunks<q>(io, [&](auto& right) { device::qr_multiply(matrix, scalars, right); });
  } else {
    Factors<What, T, Io::rows, Io::columns, typename Io::Team> found{Matrix(io.team(), job.rows, job.columns)};
    if (job.has(a)) {
      factor_and_store<What>(io, found);
    } else {
      io.template load<factors>(found.packed);
      if constexpr (What == Kind::lu) io.template load<order>(found.pivots.order);
      if constexpr (What == Kind::qr) io.template load<taus>(found.scalars);
    }
    if (job.has(x)) {
      by_chunks<x>(io, [&](auto& right) {
        if (What != Kind::cholesky && job.adjoint) {
          found.template solve<Form::adjoint>(right);
        } else {
          found.template solve<Form::plain>(right);
        }
      });
    }
    if constexpr (What == Kind::qr) {
      if (job.has(q)) by_chunks<q>(io, [&](auto& right) { device::qr_multiply(found.packed, found.scalars, right); });
    }
  }
}

}  // namespace gnomon::kernels::dense

#pragma once

// What is to be done with each small matrix between its one load and its one store. An `Io` moves the data: on a GPU
// for a warp's matrices (warp_io.cuh), and on the CPU for a vector's (lane_io.hpp).

#include <dense/kernels/basics.cuh>
#include <gnomon/device/solver/cholesky.cuh>
#include <gnomon/device/solver/eigh.cuh>
#include <gnomon/device/solver/ldl.cuh>
#include <gnomon/device/solver/lu.cuh>
#include <gnomon/device/solver/svd.cuh>

namespace gnomon::kernels::dense {

using device::Form;

enum class Kind : int { lu, cholesky, qr, ldl, lower, upper, eigh, svd };

/// The arrays of a job. Without `a`, it reads the factors, their order and their extra column, and otherwise may write
/// them. Without `b`, `x` is the inverse. Without `log`, `sign` is the determinant.
enum Port : int {
  a,
  b,
  x,
  factors,
  /// QR's taus, or what LDL's D has below its diagonal.
  extra,
  l,
  /// L with its rows in the order of the matrix.
  scattered_l,
  u,
  d,
  q,
  v,
  sign,
  /// The second matrix of a pencil.
  metric,
  /// The polar factors.
  unitary,
  positive,
  // These are real.
  norm,
  condition,
  log,
  values,
  residuals,
  permutation,
  // These are integers.
  order,
  inverse_order,
  rank,
  port_count,
};

template <Port Which, class T>
using Stored = Choose<(Which >= order), int, Choose<(Which >= norm), RealOf<T>, T>>;

enum class Pencil : int { a_and_b, a_times_b, b_times_a };

struct Job {
  Kind kind;
  Fill fill;
  int rows;
  int columns;
  /// It solves with the adjoint; or the positive polar factor goes on the left.
  bool adjoint;
  bool estimates;
  bool allows_zero_pivot;
  bool is_first_status;
  Pencil pencil;
  int first_eigenvalue;
  Layout ports[port_count];
  /// These two are for a GPU alone. `a`, or its factors, have fewer members than the other arrays.
  bool broadcasts = false;
  /// It solves in mixed precision.
  bool refines = false;

  [[nodiscard]] GNOMON_HOST_DEVICE constexpr bool has(Port port) const { return ports[port].exists; }
};

/// Which member of `a` each member of the whole batch has.
struct Broadcast {
  static constexpr int most_axes = 4;
  /// The axes that `a` has too, from the last, with neighbours merged: what a step along one adds to the whole batch's
  /// index, and its extent.
  Pair<long long> axes[most_axes];
  int count;
  /// A warp takes that many sets of members in turn, and factors again only when one has another matrix.
  int rounds;

  /// That member, and the first of the whole batch to have it.
  [[nodiscard]] GNOMON_INLINE Pair<long long> source_of(long long member) const {
    Pair<long long> source{0, 0};
    long long stride = 1;
    GNOMON_UNROLL_ON_GPU
    for (int axis = 0; axis < most_axes; ++axis) {
      if (axis == count) break;
      const long long index = member / axes[axis].first % axes[axis].second;
      source = {source.first + index * stride, source.second + index * axes[axis].first};
      stride *= axes[axis].second;
    }
    return source;
  }
};

struct JobArguments {
  void* ports[port_count];
  Reports reports;
  long long members;
  /// For least squares.
  double cutoff;
  Broadcast broadcast;
};

template <class Io, int Rows = Io::rows, int Columns = Io::columns, class Element = typename Io::T>
using MatrixFor = device::Matrix<Element, Rows, Columns, typename Io::Team>;

/// Calls `make(part, first)` for a few columns of `To` at a time, and stores them. The part comes as zeros.
template <Port To, class Element, class Io, class Make>
GNOMON_INLINE void by_chunks(Io& io, const Make& make) {
  GNOMON_KEEP_LOOP
  for (int first = io.first_column(); first < io.end_column(To); first += Io::chunk) {
    MatrixFor<Io, Io::rows, Io::chunk, Element> part(io.team(), io.job().rows,
                                                     smaller(Io::chunk, io.end_column(To) - first));
    make(part, first);
    io.template store<To>(part, first);
  }
}

/// The same, with the part as columns of `b`, or else of the identity.
template <Port To, class Io, class Transform>
GNOMON_INLINE void transform_chunks(Io& io, const Transform& transform) {
  using T = typename Io::T;
  by_chunks<To, T>(io, [&](auto& right, int first) {
    if (io.job().has(b)) {
      io.template load<b>(right, first);
    } else {
      right.for_each([&](int i, int j, T& element) { element = number<T>(i == first + j ? 1 : 0); });
    }
    transform(right, first);
  });
}

}  // namespace gnomon::kernels::dense

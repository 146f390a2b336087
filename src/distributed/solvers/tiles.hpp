#pragma once

// Matrices as ScaLAPACK and cuSOLVERMp take them: in square cyclic blocks from rank 0 on, and each share by columns.

#include "distributed/solvers/work.hpp"

namespace gnomon::distributed {

struct Tiling {
  /// That of `a` if it has one, and otherwise one that suits its shape.
  static Tiling of(const Work& work, const Distribution& a, const DenseOptions& options);

  [[nodiscard]] Distribution distribution(const Dims& shape) const;

  int rows = 1;
  int columns = 1;
  bool column_major = false;
  std::int64_t block = 1;
};

struct Tiles : Distributed<Array> {
  Tiles(Array share, const Tiling& how, const Dims& shape)
      : Distributed(std::move(share), how.distribution(shape)), tiling(how) {}
  /// Uninitialised.
  Tiles(Work& work, const Tiling& how, Dtype dtype, const Dims& shape);

  [[nodiscard]] std::int64_t rows() const { return distribution.shape()[0]; }
  [[nodiscard]] std::int64_t columns() const { return distribution.shape()[1]; }
  [[nodiscard]] Dtype dtype() const { return local.dtype(); }
  /// The leading dimension.
  [[nodiscard]] std::int64_t pitch() const { return local.strides()[1]; }

  Tiling tiling;
};

/// Whether the local solvers serve.
bool is_alone(const Work& work, const DenseOptions& options);
std::string checked_options(const Work& work, const DenseOptions& options);

/// Clears what a structure leaves unread. A Hermitian diagonal becomes real, and a unit one becomes ones.
void keep_triangle(Work& work, const Tiles& a, const linalg::Structure& structure);
void set_identity(Work& work, const Tiles& a);

// Every rank gets the same from these. The magnitude of a complex number counts as |re| + |im|.

/// The mean magnitude in each row, or with `axis` 1 in each column.
std::vector<double> mean_magnitudes(Work& work, const Tiles& a, int axis);
std::vector<double> diagonal_magnitudes(Work& work, const Tiles& a);
/// Zero for none, and infinite if any is NaN.
double largest_of(const std::vector<double>& magnitudes);

/// `tiles` holds `a`, or its adjoint. Clears what is not read, and returns the largest mean magnitude of a row. Throws
/// NumericalError, naming the rank and the element, for one that is not finite.
double survey(Work& work, const char* name, const StructuredOperand& a, const Tiles& tiles);

struct Sweep {
  bool is_lower = true;
  bool has_unit_diagonal = false;
  bool is_adjoint = false;
};

/// Solves with a triangle of the leading square of `a`, for as many leading rows of `x`, in place.
void substitute(Work& work, const Tiles& a, const Sweep& sweep, const Tiles& x);

}  // namespace gnomon::distributed

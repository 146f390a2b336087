#pragma once

// What ScaLAPACK and cuSOLVERMp both do. Each call is collective, on valid, finite matrices of one tiling, none of
// which is empty as a whole. Of a Hermitian matrix the lower triangle counts.

#include "distributed/solvers/tiles.hpp"

namespace gnomon::distributed {

class Provider {
 public:
  Provider() = default;
  Provider(const Provider&) = delete;
  Provider& operator=(const Provider&) = delete;
  virtual ~Provider() = default;

  /// Returns the pivots, in a form of its own. A zero one shows on the diagonal.
  virtual Array lu(Work& work, const Tiles& a) = 0;
  virtual void solve_lu(Work& work, const Tiles& a, const Array& pivots, bool adjoint, const Tiles& x) = 0;
  /// Returns the first pivot that is not positive, from 1, if this rank knows of one.
  virtual int cholesky(Work& work, const Tiles& a) = 0;
  virtual void solve_cholesky(Work& work, const Tiles& a, const Tiles& x) = 0;
  /// Returns the scales of the reflections.
  virtual Array qr(Work& work, const Tiles& a) = 0;
  virtual void multiply_by_q(Work& work, const Tiles& a, const Array& scales, bool adjoint, const Tiles& x) = 0;
  /// In the leading columns of `a`.
  virtual void form_q(Work& work, const Tiles& a, const Array& scales) = 0;
  /// a becomes L^-1 a L^-H.
  virtual void reduce_pencil(Work& work, const Tiles& a, const Tiles& l) = 0;
  /// Rank 0 gets all the values. Returns whether it converged, as far as this rank knows.
  virtual bool eigh(Work& work, const Tiles& a, const View& values, const Tiles* vectors) = 0;
};

/// The communicator keeps one for each grid. They throw on every rank if the library cannot serve on one.
Provider& scalapack(Work& work, const Tiling& tiling);
Provider& cusolvermp(Work& work, const Tiling& tiling);

/// Throws ValueError if a rank's share of a matrix, taken `copies` times, is past ScaLAPACK's 32-bit indices.
void require_within_scalapack(const Work& work, const Tiling& tiling, const Dims& shape, int copies);

/// For matrices of that shape, and a workspace of `copies` of them.
inline Provider& provider_for(Work& work, const Tiling& tiling, const Dims& shape, int copies = 1) {
  if (work.ranks.device().is_cuda()) return cusolvermp(work, tiling);
  require_within_scalapack(work, tiling, shape, copies);
  return scalapack(work, tiling);
}

/// Factors `tiles` by Cholesky's method, or throws NumericalError.
void factor_definite(Work& work, Provider& provider, const char* name, const Tiles& tiles);
/// With a Hermitian structure. Throws ValueError unless `a` is general, Hermitian, or real and symmetric.
StructuredOperand as_hermitian(const StructuredOperand& a);
/// The matrix or its adjoint, so that the triangle which is read is the lower.
Operand with_lower_triangle(const StructuredOperand& a);
/// Warns if the product of those triangles is singular to working precision. `mean` is what `survey` gave for it.
void check_condition(Work& work, const char* name, const Tiles& factors, const std::vector<Sweep>& sweeps, double mean);

}  // namespace gnomon::distributed

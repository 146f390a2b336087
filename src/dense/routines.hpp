#pragma once

// What LAPACK and cuSOLVER offer, as steps over a batch. No region is empty. Those that a routine writes are dense by
// columns, and the first is destroyed unless it is also the result.

#include "core/promotion.hpp"
#include "dense/work.hpp"

namespace gnomon::linalg::dense {

/// A triangular matrix as BLAS takes it.
struct StoredTriangle {
  /// By columns.
  Region region;
  bool lower;
  bool unit_diagonal;
  Form form;
};

class Routines {
 public:
  virtual ~Routines() = default;

  /// These two return the row exchanges. Their info is the first zero on the diagonal, which JudgePivots finds.
  /// `a` is a copy of `original`.
  virtual Region lu(Work& work, const Region& a, const Input& original) const = 0;
  /// Of the lower triangle. Nothing if the library has no such routine.
  virtual std::optional<Region> ldl(Work& work, const Region& a, bool hermitian) const = 0;
  /// Of the lower triangle.
  virtual void cholesky(Work& work, const Region& a, const Region& info) const = 0;
  virtual void qr(Work& work, const Region& a, const Region& taus) const = 0;
  /// The reflections are in the first columns of `q`.
  virtual void form_q(Work& work, const Region& q, const Region& taus) const = 0;
  virtual void multiply_by_q(Work& work, const Region& packed, const Region& taus, bool adjoint,
                             const Region& c) const = 0;
  virtual void substitute(Work& work, const StoredTriangle& a, const Region& x) const = 0;

  /// `values` has room for all, and gets `count` from index `first` on. Returns the region that holds their vectors.
  virtual Region eigh(Work& work, const Region& a, const Region& values, bool vectors, std::int64_t first,
                      std::int64_t count, const Region& info) const = 0;
  /// For a real matrix, `values` has the real and the imaginary parts as two columns.
  virtual void eig(Work& work, const Region& a, const Region& values, const std::optional<Region>& vectors,
                   const Region& info) const = 0;
  /// `a` is not wide. Returns the region that holds V^H, if there is a `u`.
  virtual std::optional<Region> svd(Work& work, const Region& a, const Region& values, const std::optional<Region>& u,
                                    const Region& info) const = 0;
};

/// The library of the work's device. Throws LibraryError if it is missing, and ValueError if another provider is
/// forced.
const Routines& routines(Work& work, const Region& a);

const Routines& lapack_routines();
const Routines& cusolver_routines();

LibraryStatus lapack_status();
std::optional<LibraryStatus> cusolver_status();

/// Where one member's matrices are.
using Addresses = std::array<void*, 5>;
Addresses addresses_of(const Frame& frame, const std::vector<Region>& regions, std::int64_t member);

/// These fit, by the limit on a matrix's size.
inline int height(const Region& region) { return static_cast<int>(rows(region)); }
inline int width(const Region& region) { return static_cast<int>(columns(region)); }
inline int leading(const Region& region) {
  return static_cast<int>(columns(region) > 1 ? region.spec.strides[2] : std::max<std::int64_t>(rows(region), 1));
}

}  // namespace gnomon::linalg::dense

#pragma once

// The factors of a batch, in the one form that every provider writes and reads, and what is done with them.

#include "dense/small.hpp"

namespace gnomon::linalg::dense {

struct Factors {
  /// Automatic for a triangular matrix, which is its own factor.
  Method method;
  /// How the matrix was read.
  Fill fill;
  Region packed;
  /// They are those of the adjoint, as QR's are for a wide matrix.
  bool of_adjoint = false;
  /// For LU and LDL: the row of the matrix that each row of the factors is.
  std::optional<Region> order{};
  /// QR's taus, or what LDL's D has below its diagonal.
  std::optional<Region> extra{};
  /// What device::largest_row_mean gives, for QR of R.
  std::optional<Region> norm{};

  [[nodiscard]] bool is_hermitian_ldl() const { return fill == Fill::hermitian && is_complex(packed.spec.dtype); }
};

Kind small_kind(Method method, Fill fill);

/// In the workspace, for a batch like `a`. With `for_solving`, QR's factors of a wide matrix are those of its adjoint.
Factors temporary_factors(Work& work, Method method, const Input& a, bool for_solving = true);

/// In the storage of a factorization.
Factors stored_factors(const Problem& problem, Place storage);
std::int64_t storage_bytes(const Problem& problem);

/// True if a block of threads for each member, and not the library, is to make and apply QR's reflections.
bool reflects_by_members(const Work& work, const Region& packed);

/// c = Q c, or Q^H c.
void add_product_with_q(Work& work, const Factors& factors, bool adjoint, const Region& c);

struct Checks {
  bool estimates = false;
  bool allows_zero_pivot = false;
};

void add_factorization(Work& work, const Input& a, const Factors& factors, Checks checks);

/// `x` gets the solution, or without `b` the inverse. The factors broadcast to its batch.
void add_solve(Work& work, Factors factors, Form form, const std::optional<Region>& b, const Region& x);

bool suits_small_solve(const Work& work, const Region& a, const Region& x);

/// Both of those in one step, which with `refines` is in mixed precision. It must suit.
void add_small_solve(Work& work, Method method, const Input& a, Checks checks, Form form,
                     const std::optional<Region>& b, const Region& x, bool refines = false);

/// Both of those, in one step if the matrices are small.
void add_factorization_and_solve(Work& work, Method method, const Input& a, Checks checks, Form form,
                                 const std::optional<Region>& b, const Region& x);

/// Without `estimate`, a quicker one that only notes a matrix which is singular to working precision.
void add_condition_estimate(Work& work, Factors factors, const std::optional<Region>& estimate = {});

void add_log_determinant(Work& work, const Factors& factors, const Region& sign, const Region& logarithm);

/// Notes a matrix that is not finite. `a` is not conjugated.
void add_norm(Work& work, const Input& a, const Region& norm);

}  // namespace gnomon::linalg::dense

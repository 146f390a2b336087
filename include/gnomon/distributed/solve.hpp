#pragma once

// Dense solves and decompositions of matrices in any distribution. See docs/distributed-solvers.md.
//
// A matrix that fails throws NumericalError on every rank, and one that is singular to working precision warns on every
// rank, so each call waits for the stream. A result has the dtype that the work is done in, and any strides.

#include <gnomon/distributed/distribution.hpp>
#include <gnomon/linalg/decompose.hpp>
#include <gnomon/linalg/solve.hpp>

namespace gnomon::distributed {

/// A matrix, and what is read of it. An operand converts to a general one.
struct StructuredOperand {
  // NOLINTBEGIN(google-explicit-constructor)
  StructuredOperand(Operand operand, const linalg::Structure& known = {})
      : matrix(std::move(operand)), structure(known) {}
  StructuredOperand(const Distributed<Array>& array) : matrix(array) {}
  // NOLINTEND(google-explicit-constructor)

  Operand matrix;
  linalg::Structure structure;
};

inline StructuredOperand hermitian(const Operand& matrix, linalg::Triangle triangle = linalg::Triangle::lower) {
  return {matrix, linalg::hermitian(matrix.local, triangle).structure};
}

inline StructuredOperand triangular(const Operand& matrix, linalg::Triangle triangle = linalg::Triangle::lower,
                                    bool unit_diagonal = false) {
  return {matrix, linalg::triangular(matrix.local, triangle, unit_diagonal).structure};
}

struct DenseOptions {
  /// The side of the blocks that the work is shared out in. By default that of `a`, if it is in such blocks already.
  std::optional<std::int64_t> block{};
  /// Forces "scalapack" or "cusolvermp" on one rank, where the local solvers would serve.
  std::string provider{};
};

struct FactorizationOptions {
  /// Any but LDL. Cholesky's method reads one triangle: that of the structure, or else the lower.
  linalg::Method method = linalg::Method::automatic;
  bool check_condition = true;
  /// Of the factors, if it is to be wider than that of `a`.
  std::optional<Dtype> dtype{};
  DenseOptions dense{};
};

/// How a result of that shape is shared out: as the operand is, or if boxes do not allow that, in slabs of rows.
GNOMON_API Distribution distribution_like(const Distribution& operand, const Dims& shape);

/// The factors of a matrix, for many solves. Copies share them.
class GNOMON_API Factorization {
 public:
  Factorization(const Context& context, const Communicator& ranks, const StructuredOperand& a,
                const FactorizationOptions& options = {});
  /// Overwrites a square `a` with its factors, as LAPACK packs them. It may go on reading them there.
  static Factorization in_place(const Context& context, const Communicator& ranks, const Distributed<View>& a,
                                const FactorizationOptions& options = {});

  [[nodiscard]] Dtype dtype() const;
  /// Of `a`.
  [[nodiscard]] const Dims& shape() const;
  [[nodiscard]] std::string describe() const;

  /// `b` is a vector or a matrix, of no more precision than the factors have.
  [[nodiscard]] Distributed<Array> solve(const Context& context, const Operand& b,
                                         linalg::Form form = linalg::Form::plain) const;
  /// `x` may be `b`.
  void solve(const Context& context, const Operand& b, const Distributed<View>& x,
             linalg::Form form = linalg::Form::plain) const;

 private:
  struct State;
  explicit Factorization(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  std::shared_ptr<const State> state_;
};

/// Both steps, in the dtype that holds both operands. With QR, of least residual or of least norm.
GNOMON_API Distributed<Array> solve(const Context& context, const Communicator& ranks, const StructuredOperand& a,
                                    const Operand& b, FactorizationOptions options = {});

/// L, from the lower triangle; or U, from the upper one.
GNOMON_API void cholesky(const Context& context, const Communicator& ranks, const StructuredOperand& a,
                         const Distributed<View>& factor, const DenseOptions& options = {});

/// For an M x N matrix, with K the smaller: Q is M x K, and R is K x N.
GNOMON_API void qr(const Context& context, const Communicator& ranks, const Operand& a,
                   const std::optional<Distributed<View>>& q, const Distributed<View>& r,
                   const DenseOptions& options = {});

/// a x = w x, or a x = w b x for a positive definite `b`, of which the same triangle is read. Every rank gets all the
/// `values`, which are real and ascending. The `vectors` are columns.
GNOMON_API void eigh(const Context& context, const Communicator& ranks, const StructuredOperand& a,
                     const std::optional<Operand>& b, const View& values,
                     const std::optional<Distributed<View>>& vectors, const DenseOptions& options = {});

struct PolarOptions {
  /// a = P U, in place of a = U P.
  bool left = false;
  DenseOptions dense{};
};

/// a = U P, for a matrix of full rank, by Newton-Schulz steps. Returns how many it took.
GNOMON_API int polar(const Context& context, const Communicator& ranks, const Operand& a, const Distributed<View>& u,
                     const Distributed<View>& p, const PolarOptions& options = {});

}  // namespace gnomon::distributed

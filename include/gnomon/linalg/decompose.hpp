#pragma once

// Decompositions of an M x N matrix, or of each in a batch, with K the smaller of M and N.
// Failures and `statuses` are as in solve.hpp.

#include <gnomon/linalg/structure.hpp>
#include <optional>

namespace gnomon::linalg {

/// It reads one triangle: that of the structure, or else the lower.
struct CholeskyOptions {
  /// L, for a = L L^H, or U, for a = U^H U.
  Triangle result = Triangle::lower;
};

struct LuOptions {
  enum class Permutation : std::uint8_t {
    /// Row i of `a` is row p[i] of L U.
    indices,
    /// a = P L U.
    matrix,
    /// There is no p, and the rows of L are permuted: a = L U.
    applied,
  };
  Permutation permutation = Permutation::indices;
};

/// A singular matrix has them too.
struct LuFactors {
  std::optional<Array> p;
  Array l;
  Array u;
};

/// It reads one triangle. A complex matrix is Hermitian unless its structure says symmetric.
struct LdlOptions {};

/// a = L D L^H, or L D L^T. D has blocks of order 1 and 2, and rows `order[i]` of L form a lower triangular matrix.
struct LdlFactors {
  Array l;
  Array d;
  Array order;
};

struct QrOptions {
  enum class Mode : std::uint8_t {
    /// Q is M x K and R is K x N.
    reduced,
    /// Q is M x M and R is M x N.
    complete,
    /// There is no Q.
    r,
  };
  Mode mode = Mode::reduced;
};

struct QrFactors {
  std::optional<Array> q;
  Array r;
};

/// It reads one triangle, and the same one of a `b`, which must be positive definite.
struct EighOptions {
  enum class Pencil : std::uint8_t {
    /// a x = w b x.
    a_and_b,
    /// a b x = w x.
    a_times_b,
    /// b a x = w x.
    b_times_a,
  };
  bool vectors = true;
  /// Of the eigenvalues in ascending order: by default all from `first` on.
  std::int64_t first = 0;
  std::optional<std::int64_t> count{};
  Pencil pencil = Pencil::a_and_b;
};

struct EigOptions {
  bool vectors = true;
};

struct Eigensystem {
  Array values;
  /// As columns.
  std::optional<Array> vectors;
};

struct SvdOptions {
  enum class Vectors : std::uint8_t { none, thin, full };
  Vectors vectors = Vectors::thin;
};

/// The `rank` leading singular values and vectors, from products with a random matrix.
struct RandomizedSvdOptions {
  std::int64_t rank = 1;
  std::int64_t oversampling = 10;
  /// Each sharpens the result where the singular values fall slowly, for two more products with `a`.
  int power_iterations = 4;
  std::uint64_t seed = 0;
};

/// a = U diag(s) Vh, with s in descending order.
struct SvdFactors {
  std::optional<Array> u;
  Array s;
  std::optional<Array> vh;
};

struct PolarOptions {
  /// a = P U, in place of a = U P.
  bool left = false;
  /// Products alone, in place of an SVD, to which it falls back for a singular matrix. On a GPU the unchecked form
  /// cannot wait to see it converge: it takes 50 steps in single precision and 100 in double, and a status says if
  /// those fell short.
  bool newton_schulz = false;
};

/// U has orthonormal columns, or rows if it is wide. P is Hermitian and positive semidefinite.
struct PolarFactors {
  Array u;
  Array p;
};

GNOMON_API Array cholesky(const Context& context, const StructuredView& a, const CholeskyOptions& options = {},
                          Array* statuses = nullptr);
GNOMON_API LuFactors lu(const Context& context, const StructuredView& a, const LuOptions& options = {},
                        Array* statuses = nullptr);
GNOMON_API LdlFactors ldl(const Context& context, const StructuredView& a, Array* statuses = nullptr);
GNOMON_API QrFactors qr(const Context& context, const StructuredView& a, const QrOptions& options = {},
                        Array* statuses = nullptr);

/// Of a Hermitian matrix, or of a pencil with `b`. The eigenvalues are real and ascending.
/// @{
GNOMON_API Eigensystem eigh(const Context& context, const StructuredView& a, const EighOptions& options = {},
                            Array* statuses = nullptr);
GNOMON_API Eigensystem eigh(const Context& context, const StructuredView& a, const ConstView& b,
                            const EighOptions& options = {}, Array* statuses = nullptr);
/// @}

/// The part of one matrix's result from `eigh` whose eigenvalues are above `low` and at most `high`. It shares the
/// memory, and waits for the stream.
GNOMON_API Eigensystem subset_by_value(const Context& context, Eigensystem system, double low, double high);

/// Of any square matrix. The results are complex, and each eigenvector has a norm of 1.
GNOMON_API Eigensystem eig(const Context& context, const StructuredView& a, const EigOptions& options = {},
                           Array* statuses = nullptr);
GNOMON_API SvdFactors svd(const Context& context, const StructuredView& a, const SvdOptions& options = {},
                          Array* statuses = nullptr);
GNOMON_API SvdFactors randomized_svd(const Context& context, const StructuredView& a,
                                     const RandomizedSvdOptions& options, Array* statuses = nullptr);
GNOMON_API PolarFactors polar(const Context& context, const StructuredView& a, const PolarOptions& options = {},
                              Array* statuses = nullptr);

}  // namespace gnomon::linalg

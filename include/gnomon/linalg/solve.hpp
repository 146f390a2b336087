#pragma once

// Linear systems. Leading axes are batches, which broadcast, and a `b` with one axis is a vector.
//
// A matrix that fails throws NumericalError, and one that is singular to working precision, or for which LU is
// unstable, warns. So a call waits for the stream. Given `statuses`, it does neither, and puts there an int32 for each
// matrix in `a`: see Status.

#include <gnomon/linalg/structure.hpp>
#include <optional>

namespace gnomon::linalg {

/// A positive status is the number, from 1, of the first pivot that is zero, or for Cholesky's method not positive.
/// The results of a member that failed are unspecified.
struct Status {
  // Not an enum class, so that these compare with the elements of an array of statuses.
  enum Code : std::int32_t { succeeded = 0, ill_conditioned = -1, not_finite = -2, not_converged = -3, unstable = -4 };
};

enum class Method : std::uint8_t {
  /// Substitution for a triangular matrix, and otherwise LU.
  automatic,
  lu,
  /// These two read one triangle: that of the structure, or else the lower.
  cholesky,
  ldl,
  /// It also takes a matrix of full rank that is tall, for the least residual, or wide, for the least norm.
  qr,
};

struct SolveOptions {
  Method method = Method::automatic;
  Form form = Form::plain;
  /// The estimate costs two more solves with one right-hand side. The growth of LU's pivots is checked with it.
  bool check_condition = true;
  /// For double precision: factors in single precision and refines, or if that stalls starts again in double.
  /// To see a stall it must wait for the stream, so on a GPU the unchecked form works in double throughout.
  bool mixed_precision = false;
};

struct InverseOptions {
  Method method = Method::automatic;
  bool check_condition = true;
};

struct DeterminantOptions {
  /// A sign and a logarithm, in place of the determinant.
  bool logarithm = false;
};

struct ConditionOptions {
  Method method = Method::automatic;
};

struct LeastSquaresOptions {
  /// Singular values up to this share of the largest count as zero. By default epsilon times the longer side, and
  /// if it is negative, epsilon.
  std::optional<double> cutoff{};
};

struct LogDeterminant {
  Array sign;
  /// Of the magnitude. For a singular matrix it is minus infinity, and the sign is zero.
  Array logarithm;
};

struct LeastSquares {
  Array solution;
  /// The squared norm of b - a x, for each right-hand side.
  Array residuals;
  Array rank;
  Array singular_values;
};

GNOMON_API Array solve(const Context& context, const StructuredView& a, const ConstView& b,
                       const SolveOptions& options = {}, Array* statuses = nullptr);
GNOMON_API Array inverse(const Context& context, const StructuredView& a, const InverseOptions& options = {},
                         Array* statuses = nullptr);

/// A singular matrix is no error for these four.
/// @{
GNOMON_API Array determinant(const Context& context, const StructuredView& a, Array* statuses = nullptr);
GNOMON_API LogDeterminant slogdet(const Context& context, const StructuredView& a, Array* statuses = nullptr);
/// A lower bound on the condition number in the infinity norm, which is seldom under a third of it. For QR, that of R.
GNOMON_API Array estimate_condition(const Context& context, const StructuredView& a,
                                    const ConditionOptions& options = {}, Array* statuses = nullptr);
/// Of the solutions of least residual, that of least norm. `a` may have any shape and rank.
GNOMON_API LeastSquares least_squares(const Context& context, const StructuredView& a, const ConstView& b,
                                      const LeastSquaresOptions& options = {}, Array* statuses = nullptr);
/// @}

struct FactorizationOptions {
  Method method = Method::automatic;
  bool check_condition = true;
  /// Of the factors, if it is to be wider than that of `a`.
  std::optional<Dtype> dtype{};
  /// As in DenseSpecs.
  std::string provider{};
};

/// The factors of a matrix, or of a batch, for many solves. Copies share them. Its other calls never wait for the
/// stream.
class GNOMON_API Factorization {
 public:
  Factorization(const Context& context, const StructuredView& a, const FactorizationOptions& options = {},
                Array* statuses = nullptr);

  /// Throws TypeError for a `b` of more precision than the factors have.
  [[nodiscard]] Array solve(const Context& context, const ConstView& b, Form form = Form::plain) const;
  /// `x` may be `b`.
  void solve(const Context& context, const ConstView& b, const View& x, Form form = Form::plain) const;
  [[nodiscard]] Array inverse(const Context& context) const;
  [[nodiscard]] LogDeterminant slogdet(const Context& context) const;
  [[nodiscard]] Array estimate_condition(const Context& context) const;
  /// How it was factored, as BasicPlan::describe says it.
  [[nodiscard]] std::string describe() const;

 private:
  struct State;
  [[nodiscard]] const State& state() const;

  std::shared_ptr<const State> state_;
};

}  // namespace gnomon::linalg

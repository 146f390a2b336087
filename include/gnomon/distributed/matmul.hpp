#pragma once

// d = d_scale * epilog(alpha * (a_scale * a) (b_scale * b) + beta * c_scale * c + bias), for matrices in any
// distributions. A transposed or conjugated operand is a view: see `transposed`.

#include <gnomon/distributed/distribution.hpp>
#include <gnomon/distributed/plan_state.hpp>
#include <gnomon/linalg/matmul.hpp>

namespace gnomon::distributed {

enum class MatmulStrategy : std::uint8_t {
  /// The one that moves less.
  automatic,
  /// Each rank fetches, a panel at a time, the rows of a and the columns of b that its share of d needs.
  gather,
  /// Each rank multiplies its columns of a by the same rows of b, and sends the partial sums to their owners.
  reduce,
};

struct MatmulOptions {
  /// As on one rank, but for block scaling, a custom epilog and an algorithm, which are refused.
  linalg::MatmulOptions local{};
  MatmulStrategy strategy = MatmulStrategy::automatic;
};

struct MatmulDistributions {
  Distribution a;
  Distribution b;
  /// Of c as well. If it is replicated, every rank gets the same bits.
  Distribution d;
};

/// The specs and the operands are each rank's shares. The bias, the auxiliary values and the bias's gradient are those
/// of the rank's rows and columns of d. The scales and the largest magnitudes are the same on every rank.
class GNOMON_API MatmulPlan {
 public:
  MatmulPlan(const Context& context, const Communicator& ranks, const MatmulDistributions& distributions,
             const linalg::MatmulSpecs& specs, const MatmulOptions& options = {});

  [[nodiscard]] const linalg::MatmulParts<Spec>& outputs() const;
  /// What an execution takes from the context's allocator on this rank, beside what the local products take, the sums
  /// for a bias's gradient, and copies of operands that overlap d.
  [[nodiscard]] std::size_t workspace_bytes() const;
  [[nodiscard]] std::string describe() const;

  /// c may be d.
  void execute(const Context& context, const linalg::MatmulOperands& operands,
               const linalg::MatmulParts<View>& results) const;
  void execute(const Context& context, const linalg::MatmulOperands& operands, const View& d) const {
    execute(context, operands, linalg::MatmulParts<View>{d});
  }

 private:
  struct State;
  detail::PlanState<State> state_;
};

/// a b, in a distribution.
GNOMON_API Distributed<Array> matmul(const Context& context, const Communicator& ranks, const Operand& a,
                                     const Operand& b, const Distribution& distribution,
                                     const MatmulOptions& options = {});

}  // namespace gnomon::distributed

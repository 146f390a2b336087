#pragma once

#include <complex>
#include <gnomon/distributed/distribution.hpp>
#include <gnomon/distributed/plan_state.hpp>

namespace gnomon::distributed {

/// A change from one distribution to another, which is planned once and executed many times.
class GNOMON_API RedistributePlan {
 public:
  /// Plans for a dense result of the input's dtype, with its order of axes in memory: see output().
  RedistributePlan(const Context& context, const Communicator& ranks, const Distributed<Spec>& input,
                   const Distribution& output);
  /// Plans for a result of any strides and dtype.
  RedistributePlan(const Context& context, const Communicator& ranks, const Distributed<Spec>& input,
                   const Distributed<Spec>& output);

  [[nodiscard]] const Distributed<Spec>& output() const;
  /// What an execution takes from the context's allocator on this rank.
  [[nodiscard]] std::size_t workspace_bytes() const;
  [[nodiscard]] std::string describe() const;

  /// The two may overlap.
  void execute(const Context& context, const ConstView& input, const View& output) const;

 private:
  struct State;
  detail::PlanState<State> state_;
};

GNOMON_API Distributed<Array> redistribute(const Context& context, const Communicator& ranks, const Operand& x,
                                           const Distribution& distribution);

/// The transpose of a matrix as a view, which moves nothing. `redistribute` or `add` gives it another distribution.
inline Operand transposed(const Operand& matrix) {
  return {matrix.local.permuted({1, 0}), matrix.distribution.permuted({1, 0})};
}

/// c = alpha a + beta c, for any two distributions of one shape. If beta is zero, c is not read.
GNOMON_API void add(const Context& context, const Communicator& ranks, std::complex<double> alpha, const Operand& a,
                    std::complex<double> beta, const Distributed<View>& c);

}  // namespace gnomon::distributed

#pragma once

#include <gnomon/distributed/distribution.hpp>
#include <gnomon/distributed/plan_state.hpp>
#include <gnomon/fft/transform.hpp>

namespace gnomon::distributed {

struct FftOptions {
  /// The axes to transform; empty means all. Real transforms halve the last one listed.
  Dims axes{};
  fft::Norm norm = fft::Norm::none;
  fft::Kind kind = fft::Kind::c2c;
  /// By default inverse for c2r, and otherwise forward.
  std::optional<fft::Direction> direction{};
  fft::Parity last_axis_parity = fft::Parity::even;
  /// The result's distribution. By default it is shared out as the input is.
  std::optional<Distribution> output{};
  /// Or it stays as the last pass leaves it, which spares one exchange for slabs and two for pencils. The axes keep
  /// their order, and a transform back from there needs as few exchanges.
  bool transposed = false;
};

/// A transform of an array of two or more axes, in any distribution.
class GNOMON_API FftPlan {
 public:
  FftPlan(const Context& context, const Communicator& ranks, const Distributed<Spec>& input,
          const FftOptions& options = {});

  /// To allocate the result with. It is dense, with the input's order of axes in memory.
  [[nodiscard]] const Distributed<Spec>& output() const;
  /// What an execution takes from the context's allocator on this rank, beside what the local transforms take.
  [[nodiscard]] std::size_t workspace_bytes() const;
  [[nodiscard]] std::string describe() const;

  /// The input is left as it was unless the output overlaps it.
  void execute(const Context& context, const ConstView& input, const View& output) const;

 private:
  struct State;
  detail::PlanState<State> state_;
};

/// The one-call form.
GNOMON_API Distributed<Array> transform(const Context& context, const Communicator& ranks, const Operand& x,
                                        const FftOptions& options = {});

}  // namespace gnomon::distributed

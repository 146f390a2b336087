#pragma once

#include <chrono>

#include "sparse/problem.hpp"

namespace gnomon::sparse {

/// Dense operands to time a product with.
struct TrialOperands {
  TrialOperands(const Context& context, const Problem& problem)
      : of_b_(room_for(context, problem.b)),
        of_c_(room_for(context, problem.c)),
        b(within(of_b_, problem.b)),
        c(within(of_c_, problem.c)) {}

 private:
  static Array room_for(const Context& context, const Spec& spec) {
    return zeros(context, Dtype::uint8, {static_cast<std::int64_t>(byte_range(spec).size() + 2 * planned_alignment)});
  }
  static View within(const Array& room, const Spec& spec) {
    return {
        static_cast<std::byte*>(room.data()) + round_up(-byte_range(spec).begin, planned_alignment) + spec.alignment,
        spec};
  }

  Array of_b_;
  Array of_c_;

 public:
  View b;
  View c;
};

/// The best of a few rounds, after a call that is not timed.
inline double seconds_each(const Context& context, const std::function<void()>& work) {
  const auto timed = [&](int calls) {
    context.synchronize();
    const auto start = std::chrono::steady_clock::now();
    for (int call = 0; call < calls; ++call) work();
    context.synchronize();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / calls;
  };
  work();
  const auto calls = static_cast<int>(std::clamp(1e-3 / timed(1), 1.0, 50.0));
  return std::min({timed(calls), timed(calls), timed(calls)});
}

}  // namespace gnomon::sparse

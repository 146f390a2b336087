#pragma once

#include <gnomon/linalg/matmul.hpp>

#include "core/cache.hpp"

namespace gnomon::linalg {

inline constexpr const char* operation = "matmul";

/// The arrays of a product, in the order in which a schedule lists those that are present.
enum class Role : std::uint8_t {
  a,
  b,
  c,
  bias,
  recorded,
  a_scale,
  b_scale,
  c_scale,
  d_scale,
  auxiliary,
  bias_gradient,
  amax,
  d
};
inline constexpr std::array role_names{"a",
                                       "b",
                                       "c",
                                       "bias",
                                       "auxiliary",
                                       "a_scale",
                                       "b_scale",
                                       "c_scale",
                                       "d_scale",
                                       "the auxiliary output",
                                       "bias_gradient",
                                       "amax",
                                       "d"};
inline constexpr auto first_output = static_cast<std::size_t>(Role::auxiliary);

template <class T>
struct ByRole {
  std::array<T, role_names.size()> all{};
  T& operator[](Role role) { return all.at(static_cast<std::size_t>(role)); }
  const T& operator[](Role role) const { return all.at(static_cast<std::size_t>(role)); }
};

/// A validated product, stated so that requests for the same work are equal.
struct Problem {
  /// As the caller has them, before any promotion or broadcasting.
  ByRole<std::optional<Spec>> specs;
  Dims batch;
  std::int64_t m = 0;
  std::int64_t n = 0;
  std::int64_t k = 0;
  /// What products are summed in.
  Dtype accumulator = Dtype::float32;
  Bias bias = Bias::none;
  Activation activation = Activation::none;
  BiasGradient bias_gradient = BiasGradient::none;
  Rounding rounding = Rounding::none;
  /// Zero on a GPU.
  int threads = 0;

  /// The batch's axes, and then these.
  [[nodiscard]] Dims batched(const Dims& inner) const;
  [[nodiscard]] bool has(Role role) const { return specs[role].has_value(); }
  [[nodiscard]] CacheKey key() const;
};

Problem state_problem(const Context& context, const MatmulSpecs& specs, const MatmulOptions& options);

/// The dense layout with the batch outermost, and inside it each matrix by rows or by columns.
Dims matrix_order(std::size_t rank, bool column_major);

}  // namespace gnomon::linalg

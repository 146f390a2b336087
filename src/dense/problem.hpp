#pragma once

// A dense task, validated and stated in one way.

#include <gnomon/linalg/dense_plan.hpp>

#include "core/cache.hpp"
#include "dense/kernels/basics.cuh"

namespace gnomon::linalg::dense {

using kernels::dense::Fill;

/// The most rows and columns that the kernels for small matrices take, but see small.hpp.
inline constexpr std::int64_t small_order = 32;

struct Result {
  const char* name;
  Dtype dtype;
  /// What follows the batch's axes.
  Dims tail;
};

struct Problem {
  enum class Stage : std::uint8_t {
    whole,
    /// The task is a solve, but the result is the storage of the factors, and perhaps packed LU factors.
    factorize,
    /// That storage takes the place of `a`.
    factored,
  };

  const char* operation = "";
  DenseTask task;
  Stage stage = Stage::whole;
  /// Of the arithmetic, and of the factors in storage.
  Dtype dtype = Dtype::float32;
  Dtype factors_dtype = Dtype::float32;
  /// Never automatic but for a triangular matrix.
  Method method = Method::automatic;
  Spec a;
  /// How `a` is read. With `mirrors_upper`, a Fill that mirrors applies to its transpose.
  Fill fill = Fill::general;
  bool mirrors_upper = false;
  std::optional<Spec> b{};
  Dims batch{};
  /// That of `a`, but for a pencil.
  Dims status_batch{};
  std::vector<Result> results{};
  std::vector<Spec> result_specs{};
  std::string provider;
  int threads = 1;
  /// Spares the plan the kernels and the workspace that only the unchecked form needs.
  bool is_always_checked = false;

  [[nodiscard]] std::int64_t rows() const { return a.shape.end()[-2]; }
  [[nodiscard]] std::int64_t columns() const { return a.shape.back(); }
  /// The axes of `b` that are no batch.
  [[nodiscard]] int b_rank() const { return std::min(b.value().rank(), 2); }
  [[nodiscard]] std::string words() const;
  [[nodiscard]] CacheKey key() const;
};

/// They throw TypeError or ValueError. `operation` replaces the task's own name in messages.
/// @{
Problem state_problem(const Context& context, const DenseTask& task, const DenseSpecs& specs,
                      const char* operation = nullptr);
/// `packed` is where LU factors go as well.
Problem state_factorization(const Context& context, const StructuredSpec& a, const FactorizationOptions& options,
                            const std::optional<Spec>& packed = {});
/// A solve, an inverse, a determinant or a condition estimate from what `factorization` stored. It ignores `specs.a`.
Problem state_use(const Context& context, const Problem& factorization, const DenseTask& task, const DenseSpecs& specs);
/// @}

Dims batch_of(const Spec& array, int tail_rank);
Dims joined(Dims first, const Dims& second);

}  // namespace gnomon::linalg::dense

#pragma once

// A product of a sparse and a dense operand, validated and stated in one way.

#include <gnomon/sparse/matmul.hpp>

#include "core/cache.hpp"
#include "plan/schedule.hpp"
#include "sparse/structure.hpp"

namespace gnomon::sparse {

struct Problem {
  /// Only its sizes may be used: it has no arrays, so that a cached plan keeps none alive.
  std::shared_ptr<const Structure> outline;
  MatmulOptions options;
  Spec values;
  Spec b;
  Spec c;
  Dtype compute;
  Dims batch;
  int threads;
  /// Which of cuSPARSE's, where it has several.
  int algorithm = 0;

  [[nodiscard]] int row_dimension() const { return outline->format.rank() - (options.transpose_a ? 1 : 2); }
  [[nodiscard]] int inner_dimension() const { return outline->format.rank() - (options.transpose_a ? 2 : 1); }
  [[nodiscard]] std::int64_t rows() const { return outline->shape[row_dimension()]; }
  [[nodiscard]] std::int64_t inner() const { return outline->shape[inner_dimension()]; }
  [[nodiscard]] std::int64_t columns() const { return b.rank() == 1 ? 1 : b.shape.back(); }
  [[nodiscard]] bool conjugates_a() const {
    return is_complex(values.dtype) && options.conjugate_a != values.conjugate;
  }
  /// True if it has the levels of that named format.
  [[nodiscard]] bool is(std::string_view name) const { return outline->format == formats::named(name); }
  [[nodiscard]] std::string words() const;
  [[nodiscard]] CacheKey key() const;
};

/// Throws TypeError or ValueError.
Problem state_problem(const Context& context, const Tensor& a, const Spec& b, const std::optional<Spec>& c,
                      const MatmulOptions& options);

/// NumPy's promotion; integers alone give float64.
Dtype product_dtype(Dtype a, Dtype b);

/// What the steps find in their frame.
struct Execution {
  const Structure& structure;
  Scales scales;
  const MatmulOptions& options;
  /// Null in a call without a plan of its own.
  Preparation* preparation;

  static const Execution& of(const Frame& frame) { return *static_cast<const Execution*>(frame.extra); }
};

}  // namespace gnomon::sparse

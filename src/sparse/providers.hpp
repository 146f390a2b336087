#pragma once

// The providers of a product, and what they are given.

#include <mutex>

#include "plan/builder.hpp"
#include "sparse/kernels/product.cuh"
#include "sparse/problem.hpp"

namespace gnomon::sparse {

/// The values are contiguous. The dense operands are (members, repeats, rows, columns). All are aligned.
struct Operands {
  Region values;
  Region b;
  Region c;
};

/// The arguments of one execution.
ops::Product product_at(const Frame& frame, const Operands& operands);

/// What a provider works out once for a plan's structure.
class Preparation {
 public:
  std::shared_ptr<const Structure> structure;
  /// Held while `state` is in use. An execution that cannot have it at once does without.
  std::mutex mutex;
  std::shared_ptr<void> state;
};
using Prepare = std::function<std::shared_ptr<void>()>;

void add_cpu_product(ScheduleBuilder& builder, const Problem& problem, const Operands& operands);

/// How a generated kernel shares out the work.
struct Generated {
  cuda::KernelSource source;
  bool gathers;
  /// It adds to a `c` that holds beta c already, or writes only some of its rows.
  bool adds;
  std::int64_t blocks;
  std::string words;
};
Generated generate(const Problem& problem, const Operands& operands);
cuda::KernelSource combining_kernel(Dtype compute, Dtype c);
/// c = sums + beta c, or without them c = beta c.
void add_combination(ScheduleBuilder& builder, Dtype compute, const Operands& operands,
                     const std::optional<Region>& sums);
void add_generated_product(ScheduleBuilder& builder, const Problem& problem, const Operands& operands,
                           const Generated& generated);

/// The first is the best guess.
inline int cusparse_algorithms(const Problem& problem) { return problem.columns() == 1 ? 2 : 3; }
/// Why cuSPARSE cannot take it, or an empty string.
std::string cusparse_obstacle(const Problem& problem, const Operands& operands);
Prepare add_cusparse_product(ScheduleBuilder& builder, const Problem& problem, const Operands& operands,
                             const Structure& structure);
std::optional<LibraryStatus> cusparse_status();

}  // namespace gnomon::sparse

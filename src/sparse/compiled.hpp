#pragma once

// The cached part of a product's plan.

#include "sparse/providers.hpp"

namespace gnomon::sparse {

/// It serves every structure of the same sizes.
struct Compiled {
  std::shared_ptr<const Schedule> schedule;
  Prepare prepare;

  void execute(const Context& context, const Tensor& a, const ConstView& b, const View& c, const Execution& execution,
               Workspace workspace = {}) const {
    const std::array<const ConstView*, 3> views{&a.values(), &b, &c};
    schedule->execute(context, views, workspace, &execution);
  }
  [[nodiscard]] std::size_t footprint() const { return schedule->footprint(); }
};

/// By the problem's properties.
std::shared_ptr<const Compiled> compile(const Problem& problem, const Structure& structure);

/// The same, but for large CSR on a GPU by timing each provider on `a`: their order depends on where its columns lie.
std::shared_ptr<const Compiled> compile_fastest(const Context& context, const Problem& problem, const Tensor& a);

}  // namespace gnomon::sparse

#pragma once

// Dense tasks on lists, whose items may differ in size, type and layout. Errors name the item. Given `statuses`, no
// call waits or throws NumericalError, and there is an array there for each item.

#include <gnomon/linalg/dense_plan.hpp>
#include <span>

namespace gnomon::linalg {

/// For each item, the results of the task's function, in order. Every item is validated before any is worked on.
GNOMON_API std::vector<std::vector<Array>> run_each(const Context& context, const DenseTask& task,
                                                    std::span<const StructuredView> a,
                                                    std::span<const ConstView> b = {},
                                                    std::vector<Array>* statuses = nullptr);

GNOMON_API std::vector<Array> solve_each(const Context& context, std::span<const StructuredView> a,
                                         std::span<const ConstView> b, const SolveOptions& options = {},
                                         std::vector<Array>* statuses = nullptr);

GNOMON_API std::vector<Factorization> factorize_each(const Context& context, std::span<const StructuredView> a,
                                                     const FactorizationOptions& options = {},
                                                     std::vector<Array>* statuses = nullptr);
GNOMON_API std::vector<Array> solve_each(const Context& context, std::span<const Factorization> factors,
                                         std::span<const ConstView> b, Form form = Form::plain);

}  // namespace gnomon::linalg

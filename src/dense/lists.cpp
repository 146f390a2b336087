#include <gnomon/linalg/lists.hpp>

#include "core/format.hpp"
#include "dense/planned.hpp"

namespace gnomon::linalg {
namespace {

/// `make(i)` for each i below `count`.
template <class Make>
auto each_item(std::size_t count, const Make& make) {
  std::vector<decltype(make(0))> made;
  made.reserve(count);
  try {
    while (made.size() < count) made.push_back(make(made.size()));
  } catch (const NumericalError& error) {
    fail<NumericalError>("{} (in item {})", error.what(), made.size());
  } catch (const TypeError& error) {
    fail<TypeError>("{} (in item {})", error.what(), made.size());
  } catch (const ValueError& error) {
    fail<ValueError>("{} (in item {})", error.what(), made.size());
  }
  return made;
}

void require_equally_long(const char* operation, std::size_t matrices, std::size_t sides) {
  if (matrices != sides) fail<ValueError>("{}: a has {} items and b {}", operation, matrices, sides);
}

Array* item_of(std::vector<Array>* statuses, std::size_t index) {
  return statuses != nullptr ? &(*statuses)[index] : nullptr;
}

}  // namespace

std::vector<std::vector<Array>> run_each(const Context& context, const DenseTask& task,
                                         std::span<const StructuredView> a, std::span<const ConstView> b,
                                         std::vector<Array>* statuses) {
  if (!b.empty()) require_equally_long("run_each", a.size(), b.size());
  const auto plans = each_item(a.size(), [&](std::size_t i) {
    const std::optional<Spec> side = b.empty() ? std::nullopt : std::optional(b[i].spec());
    return plan_task(dense::state_problem(context, task, {.a = a[i].spec(), .b = side}), statuses == nullptr);
  });
  if (statuses != nullptr) statuses->resize(a.size());
  return each_item(a.size(), [&](std::size_t i) {
    return plans[i]->run(context, a[i].array, b.empty() ? std::nullopt : std::optional(b[i]), item_of(statuses, i));
  });
}

std::vector<Array> solve_each(const Context& context, std::span<const StructuredView> a, std::span<const ConstView> b,
                              const SolveOptions& options, std::vector<Array>* statuses) {
  require_equally_long("solve_each", a.size(), b.size());
  const auto results = run_each(context, options, a, b, statuses);
  return each_item(a.size(), [&](std::size_t i) { return results[i][0]; });
}

std::vector<Factorization> factorize_each(const Context& context, std::span<const StructuredView> a,
                                          const FactorizationOptions& options, std::vector<Array>* statuses) {
  if (statuses != nullptr) statuses->resize(a.size());
  return each_item(a.size(),
                   [&](std::size_t i) { return Factorization(context, a[i], options, item_of(statuses, i)); });
}

std::vector<Array> solve_each(const Context& context, std::span<const Factorization> factors,
                              std::span<const ConstView> b, Form form) {
  require_equally_long("solve_each", factors.size(), b.size());
  return each_item(b.size(), [&](std::size_t i) { return factors[i].solve(context, b[i], form); });
}

}  // namespace gnomon::linalg

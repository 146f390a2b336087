// Paths as users give and read them.

#include <numeric>

#include "core/format.hpp"
#include "tensor/route.hpp"

namespace gnomon::tensor {
namespace {

std::vector<int> first_list(std::size_t operands) {
  std::vector<int> list(operands);
  std::iota(list.begin(), list.end(), 0);
  return list;
}

Tree tree_of(const Path& path, std::size_t operands) {
  std::vector<int> list = first_list(operands);
  Tree tree;
  for (std::size_t number = 0; number < path.size(); ++number) {
    const Dims& step = path[number];
    const auto is_wrong = [&](std::int64_t position) {
      return position < 0 || position >= std::ssize(list) || std::ranges::count(step, position) > 1;
    };
    if (step.empty() || std::ranges::any_of(step, is_wrong)) {
      fail<ValueError>("einsum: step {} of the path is {}; expected different positions from 0 to {}", number, step,
                       list.size() - 1);
    }
    int made = -1;
    for (const std::int64_t position : step) {
      const int next = std::exchange(list[position], -1);
      if (made >= 0) tree.push_back({made, next});
      made = made < 0 ? next : static_cast<int>(operands + tree.size() - 1);
    }
    std::erase(list, -1);
    list.push_back(made);
  }
  if (list.size() != 1) fail<ValueError>("einsum: the path leaves {} tensors; it must end with one", list.size());
  return tree;
}

}  // namespace

Tree tree_for(const Network& network, const PathOptions& options, double max_elements) {
  const std::size_t count = network.terms.size();
  if (options.given) return tree_of(*options.given, count);
  if (options.search == PathSearch::optimal && count > most_terms_for_optimal)
    fail<ValueError>("einsum: the optimal search takes at most {} operands, not {}", most_terms_for_optimal, count);
  if (options.restarts.value_or(0) < 0)
    fail<ValueError>("einsum: restarts is {}; expected zero or more", *options.restarts);
  return find_tree(
      network, {static_cast<Search::Kind>(options.search), options.restarts.value_or(-1), options.seed, max_elements});
}

PathInfo report_of(const Network& network, const Tree& tree) {
  const TreeCost cost = cost_of(network, tree);
  PathInfo report{
      .path = {}, .multiplications = cost.multiplications, .largest_intermediate = cost.largest_intermediate};
  if (tree.empty()) report.path = {{0}};
  std::vector<int> list = first_list(network.terms.size());
  for (const auto& [left, right] : tree) {
    const auto first = std::ranges::lower_bound(list, std::min(left, right));
    const auto second = std::ranges::lower_bound(list, std::max(left, right));
    report.path.push_back({first - list.begin(), second - list.begin()});
    list.erase(second);
    list.erase(first);
    list.push_back(static_cast<int>(network.terms.size() + report.path.size() - 1));
  }
  return report;
}

PathInfo find_path(const Expression& expression, std::span<const Dims> shapes, const PathOptions& options,
                   std::optional<std::int64_t> max_elements) {
  const Network network = network_of(index_operands("einsum", expression, shapes), shapes);
  const double most = max_elements ? static_cast<double>(*max_elements) : std::numeric_limits<double>::infinity();
  return report_of(network, tree_for(network, options, most));
}

}  // namespace gnomon::tensor

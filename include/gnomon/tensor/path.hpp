#pragma once

#include <gnomon/tensor/expression.hpp>

namespace gnomon::tensor {

/// As in NumPy and opt_einsum: each step lists positions in the list of operands. Those leave the list, and their
/// contraction joins its end. A step of more than two takes them in turn.
using Path = std::vector<Dims>;

enum class PathSearch : std::uint8_t {
  /// `optimal` for few operands, and `greedy` for more.
  automatic,
  /// For at most 16 operands.
  optimal,
  greedy,
};

struct PathOptions {
  PathSearch search = PathSearch::automatic;
  /// Further tries of the greedy search, with random choices. By default a few.
  std::optional<int> restarts{};
  std::uint64_t seed = 0;
  /// In place of a search.
  std::optional<Path> given{};
};

struct PathInfo {
  Path path;
  /// Over all the steps. Each comes with an addition.
  double multiplications = 0;
  /// In elements.
  double largest_intermediate = 0;
  /// The path is taken this many times, over parts of some indices, to keep within a memory limit.
  std::int64_t slices = 1;
};

/// An order for operands of these shapes, or the cost of the one given.
/// Paths whose intermediates have at most `max_elements` are preferred.
GNOMON_API PathInfo find_path(const Expression& expression, std::span<const Dims> shapes,
                              const PathOptions& options = {}, std::optional<std::int64_t> max_elements = {});

}  // namespace gnomon::tensor

#pragma once

// The order of a contraction's steps, where its intermediates lie, and how it is sliced to keep within a limit.

#include "tensor/problem.hpp"

namespace gnomon::tensor {

/// The given path as a tree, or else a search's.
Tree tree_for(const Network& network, const PathOptions& options, double max_elements);

PathInfo report_of(const Network& network, const Tree& tree);

struct Route {
  /// Its extents are those of one slice. The last along a mode may be shorter.
  Network network;
  Tree tree;
  std::vector<std::vector<int>> modes;
  /// Of each intermediate, in bytes from the start of their `bytes`. One takes the place of those that are done with.
  std::vector<double> offsets{};
  double bytes = 0;
  double slices = 1;
};

/// With slices, `bytes_for_slices` of the limit are needed besides.
Route find_route(const Network& network, const PathOptions& options, double element_bytes, double limit,
                 double bytes_for_slices);

}  // namespace gnomon::tensor

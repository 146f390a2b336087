#pragma once

// The elements that two ranks have in common, as a few strided pieces of each one's share.

#include <gnomon/distributed/distribution.hpp>

namespace gnomon::distributed {

/// Along one axis of a share: `length` neighbours from `offset`, and again every `step`, `repeats` times in all.
struct Runs {
  std::int64_t offset;
  std::int64_t length;
  std::int64_t repeats;
  std::int64_t step;
  friend auto operator<=>(const Runs&, const Runs&) = default;
};

/// For each axis, its runs. Each choice of one from every axis is a piece.
using Part = std::vector<std::vector<Runs>>;

/// What `own` has in common with `other`, in own's local indices. The other's answer lists the same elements in the
/// same order. It is empty if there are none.
Part common_part(std::span<const Indices> own, std::span<const Indices> other);

std::int64_t size_of(const Part& part);
std::size_t piece_count(const Part& part);

/// One piece of a share, with its axes in C order, or reversed.
ConstView piece_of(const ConstView& share, const Part& part, std::size_t number, bool reversed);

}  // namespace gnomon::distributed

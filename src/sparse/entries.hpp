#pragma once

// The middle of every conversion: elements as keys in the order of a new format.

#include "sparse/kernels/keys.cuh"
#include "sparse/structure.hpp"

namespace gnomon::sparse {

struct Entries {
  /// Room for `count` of them, for the levels of `target`. No origin will be past `most_origin`.
  Entries(const Context& context, const Structure& target, std::int64_t count, std::int64_t most_origin);

  /// Sorts them on as few levels as their present order allows. With `are_distinct` it does not look for repeats.
  void sort(const Context& context, bool are_distinct);

  /// Of (words, entries).
  Array words;
  ops::Keys keys{};
  /// Which of the source's values each is.
  Array origins;
  bool repeats = false;
};

/// Those that a conversion keeps, sorted.
Entries entries_of(const Context& context, const Tensor& source, const Structure& target);

/// Builds the levels of `target`, and its values from those that the origins name. With `may_widen`, its indices become
/// int64 if they must. Returns nothing if it would store more than `most`.
std::optional<Tensor> assemble(const Context& context, const Entries& entries, Structure target,
                               const ConstView& values, bool may_widen,
                               std::int64_t most = std::numeric_limits<std::int64_t>::max());

}  // namespace gnomon::sparse

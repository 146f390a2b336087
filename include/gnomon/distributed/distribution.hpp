#pragma once

#include <gnomon/distributed/communicator.hpp>

namespace gnomon::distributed {

/// The indices along one axis that a rank holds: those from `begin` up to `end` that lie in a block. Blocks start at
/// `origin`, and every `period` after it.
struct GNOMON_API Indices {
  std::int64_t begin = 0;
  std::int64_t end = 0;
  std::int64_t origin = 0;
  std::int64_t block = 1;
  std::int64_t period = 1;

  [[nodiscard]] bool is_range() const { return block == period; }
  [[nodiscard]] std::int64_t count() const { return count_before(end); }
  /// For an index that it holds, this is the local one.
  [[nodiscard]] std::int64_t count_before(std::int64_t global) const;
  [[nodiscard]] std::int64_t global(std::int64_t local) const;
  /// Those in a range. Equal sets come out equal.
  [[nodiscard]] Indices within(std::int64_t first, std::int64_t last) const;

  friend bool operator==(const Indices&, const Indices&) = default;
};

/// Ranks in an array with an extent for each axis of the data.
struct Grid {
  Dims shape;
  /// Ranks count along the first axis first, rather than the last.
  bool column_major = false;
  /// Or the rank at each place, in C order.
  std::vector<int> ranks{};
};

/// The elements from `lower` up to `upper`. It may be empty.
struct Box {
  Dims lower;
  Dims upper;
};

/// Which elements of an array each rank holds. It is the same on all ranks, and cheap to copy.
class GNOMON_API Distribution {
 public:
  /// Consecutive parts of one axis. If it does not divide evenly, the first ranks have one more.
  static Distribution slabs(const Dims& shape, int ranks, int axis = 0);
  /// Such parts of several axes: pencils, or bricks. `first` is the place in the grid that has the first element.
  static Distribution blocks(const Dims& shape, const Grid& grid, const Dims& first = {});
  /// Blocks that are dealt out in turn along each axis, as ScaLAPACK has them.
  static Distribution block_cyclic(const Dims& shape, const Grid& grid, const Dims& block, const Dims& first = {});
  /// One for each rank. They cover an array, whose shape follows from them, and do not overlap.
  static Distribution boxes(std::span<const Box> all);
  /// The same from each rank's own. It is collective.
  static Distribution boxes(const Communicator& ranks, const Box& own);
  /// Every rank holds all of it, with the same values.
  static Distribution replicated(const Dims& shape, int ranks);

  [[nodiscard]] const Dims& shape() const;
  [[nodiscard]] int ranks() const;
  [[nodiscard]] bool is_replicated() const;
  [[nodiscard]] std::span<const Indices> indices(int rank) const;
  [[nodiscard]] Dims local_shape(int rank) const;

  /// How blocks and slabs were made. `block` is empty unless they are cyclic.
  struct Recipe {
    Grid grid;
    Dims block;
    Dims first;
  };
  [[nodiscard]] const std::optional<Recipe>& recipe() const;

  /// That of numpy.transpose(array, axes), where each rank transposes its share.
  [[nodiscard]] Distribution permuted(const Dims& axes) const;
  /// With another extent along an axis. Throws ValueError if boxes divide that axis.
  [[nodiscard]] Distribution resized(int axis, std::int64_t extent) const;

  /// Each rank holds the same elements in both.
  friend GNOMON_API bool operator==(const Distribution& a, const Distribution& b);
  friend GNOMON_API std::string to_string(const Distribution& distribution);

 private:
  struct Table;
  explicit Distribution(Table table);
  static Distribution from(const Dims& shape, const Recipe& recipe);

  std::shared_ptr<const Table> table_;
};

/// A rank's share of an array, or the spec of one, which may have any strides.
template <class Local>
struct Distributed {
  Distributed(Local share, Distribution whole) : local(std::move(share)), distribution(std::move(whole)) {}
  template <class Other>
    requires std::is_base_of_v<Local, Other>
  // NOLINTNEXTLINE(google-explicit-constructor)
  Distributed(const Distributed<Other>& other) : local(other.local), distribution(other.distribution) {}

  [[nodiscard]] Distributed<Spec> spec() const { return {local.spec(), distribution}; }

  Local local;
  Distribution distribution;
};

using Operand = Distributed<ConstView>;

/// This rank's share of a new array, uninitialised and in C order.
GNOMON_API Distributed<Array> empty(const Context& context, const Communicator& ranks, Dtype dtype,
                                    const Distribution& distribution);

}  // namespace gnomon::distributed

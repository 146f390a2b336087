#pragma once

// A format and a tensor's arrays, as kernels see them.

#include <sparse/kernels/basics.cuh>

namespace gnomon::kernels::sparse {

inline constexpr int max_levels = 16;

enum class Operation : int { none, sum, difference, quotient, remainder };

/// A level's expression. `operand` is another dimension, or the divisor.
struct Term {
  int dimension;
  Operation operation;
  int operand;

  [[nodiscard]] GNOMON_HOST_DEVICE constexpr bool is_diagonal() const {
    return operation == Operation::sum || operation == Operation::difference;
  }
  /// `index(d)` gives the index along a dimension.
  template <class Index>
  [[nodiscard]] GNOMON_INLINE auto of(const Index& index) const {
    const auto first = index(dimension);
    if (operation == Operation::none) return first;
    if (is_diagonal()) return operation == Operation::sum ? first + index(operand) : first - index(operand);
    return operation == Operation::quotient ? first / operand : first % operand;
  }
};

/// Batch and range levels are dense here, and singleton and structured ones are fixed.
enum class Kind : int { dense, compressed, delta, fixed };

struct LevelShape {
  Term term;
  Kind kind;
  /// The coordinates under each position above a fixed level.
  int count;
  Width width;
};

/// A dimension is `scale` times a level's coordinate, plus `sign` times `other`: a level or an earlier source's
/// dimension.
struct Source {
  int dimension;
  int level;
  int scale;
  int other;
  int sign;
  bool is_other_a_level;
};

struct Shape {
  int rank;
  int depth;
  /// Of positions.
  Width width;
  /// Some values lie outside the tensor, as at the ends of a diagonal.
  bool overhangs;
  LevelShape levels[max_levels];
  Source sources[max_levels];
};

struct LevelArrays {
  void* positions;
  void* coordinates;
  /// Its coordinates run from `lowest` to before `lowest + extent`.
  Long lowest;
  Long extent;
  /// The positions of the level above.
  Long parents;
};

struct Arrays {
  LevelArrays levels[max_levels];
  Long extents[max_levels];
};

/// A shape that is known at run time, for the CPU. On a GPU its like has a static constexpr `shape()`.
struct GivenShape {
  const Shape& given;

  [[nodiscard]] GNOMON_INLINE const Shape& shape() const { return given; }
};

template <int Value>
struct Constant {
  GNOMON_INLINE constexpr operator int() const { return Value; }  // NOLINT(google-explicit-constructor)
};

template <int Count, class Visit>
GNOMON_INLINE void count_down(const Visit& visit) {
  if constexpr (Count > 0) {
    visit(Constant<Count - 1>{});
    count_down<Count - 1>(visit);
  }
}

/// Calls `visit` with each number below the shape's rank or its depth, from the highest down. Unless each is a constant
/// from the start, a GPU's compiler keeps the shape and the cursor in memory.
template <int Shape::* Count, class Shaped, class Visit>
GNOMON_INLINE void count_down_from([[maybe_unused]] const Shaped& shaped, const Visit& visit) {
#if defined(__CUDA_ARCH__)
  count_down<Shaped::shape().*Count>(visit);
#else
  for (int i = shaped.shape().*Count - 1; i >= 0; --i) visit(i);
#endif
}

GNOMON_INLINE Source source_from_last(const GivenShape& shaped, int i) {
  return shaped.given.sources[shaped.given.rank - 1 - i];
}

template <class Shaped, int I>
GNOMON_INLINE Source source_from_last(const Shaped& /*shaped*/, Constant<I> /*i*/) {
  constexpr Source source = Shaped::shape().sources[Shaped::shape().rank - 1 - I];
  return source;
}

/// Typed access to one level.
template <class Index>
struct LevelAt {
  const Shape& shape;
  const Arrays& arrays;
  int level;

  [[nodiscard]] GNOMON_INLINE Index position(Index parent) const {
    return static_cast<Index>(Indices{arrays.levels[level].positions, shape.width}[parent]);
  }
  [[nodiscard]] GNOMON_INLINE Index coordinate(Index position) const {
    return static_cast<Index>(Indices{arrays.levels[level].coordinates, shape.levels[level].width}[position]);
  }
  [[nodiscard]] GNOMON_INLINE Index lowest() const {
    return shape.levels[level].term.operation == Operation::difference ? static_cast<Index>(arrays.levels[level].lowest)
                                                                       : 0;
  }
  /// The positions under each one above a dense or a fixed level.
  [[nodiscard]] GNOMON_INLINE Index children() const {
    const LevelShape& own = shape.levels[level];
    if (own.kind == Kind::fixed) return own.count;
    return own.term.operation == Operation::remainder ? own.term.operand
                                                      : static_cast<Index>(arrays.levels[level].extent);
  }
};

template <class Index>
GNOMON_INLINE Index resolved(const Source& source, const Index* coordinates, const Index* index) {
  const Index own = coordinates[source.level] * source.scale;
  return source.sign == 0 ? own : own + source.sign * (source.is_other_a_level ? coordinates : index)[source.other];
}

/// Finds where values belong, from the last level up. It takes no delta level: the caller decodes those.
template <class Index, class Shaped = GivenShape>
class Cursor {
 public:
  GNOMON_INLINE Cursor(const Shaped& shaped, const Arrays& arrays) : shaped_(shaped), arrays_(arrays) {}

  /// Each position is past the one before. Returns false for a value outside the tensor.
  GNOMON_INLINE bool seek(Index position) {
    const Shape& shape = shaped_.shape();
    count_down_from<&Shape::depth>(shaped_, [&](auto i) { position = climb(shape, i, position); });
    bool is_inside = true;
    count_down_from<&Shape::rank>(shaped_, [&](auto i) {
      const Source source = source_from_last(shaped_, i);
      const Index found = index_[source.dimension] = resolved(source, coordinates_, index_);
      if (shape.overhangs) is_inside = is_inside && found >= 0 && found < arrays_.extents[source.dimension];
    });
    return is_inside;
  }

  [[nodiscard]] GNOMON_INLINE const Index* index() const { return index_; }

  /// Of the batch that all but the last two dimensions make, in C order.
  [[nodiscard]] GNOMON_INLINE Long member() const {
    Long member = 0;
    Long stride = 1;
    count_down_from<&Shape::rank>(shaped_, [&](auto i) {
      if (i + 2 >= shaped_.shape().rank) return;
      member += stride * index_[i];
      stride *= arrays_.extents[i];
    });
    return member;
  }

  /// For a dimension that is not a constant.
  GNOMON_INLINE Index operator()(int dimension) const {
#if defined(__CUDA_ARCH__)
    Index found = 0;
    count_down_from<&Shape::rank>(shaped_, [&](auto i) { found = i == dimension ? index_[i] : found; });
    return found;
#else
    return index_[dimension];
#endif
  }

 private:
  GNOMON_INLINE Index climb(const Shape& shape, int level, Index position) {
    const LevelAt<Index> at{shape, arrays_, level};
    const Kind kind = shape.levels[level].kind;
    if (kind == Kind::dense) {
      const Index parent = level == 0 ? 0 : position / at.children();
      coordinates_[level] = position - parent * at.children() + at.lowest();
      return parent;
    }
    coordinates_[level] = at.coordinate(position);
    if (level == 0) return 0;
    if (kind == Kind::fixed) return at.children() == 1 ? position : position / at.children();
    if (position >= ends_[level]) {
      const auto parents = static_cast<Index>(arrays_.levels[level].parents);
      const auto ends_later = [&](Index parent) { return at.position(parent + 1) > position; };
      parents_[level] = ends_[level] == 0 ? first_where(Index{0}, parents, ends_later)
                                          : next_where(parents_[level] + 1, parents, ends_later);
      ends_[level] = at.position(parents_[level] + 1);
    }
    return parents_[level];
  }

  Shaped shaped_;
  const Arrays& arrays_;
  Index parents_[max_levels]{};
  Index ends_[max_levels]{};
  Index coordinates_[max_levels]{};
  Index index_[max_levels]{};
};

}  // namespace gnomon::kernels::sparse

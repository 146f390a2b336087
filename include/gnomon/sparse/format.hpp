#pragma once

// The language of sparse formats. See docs/sparse-formats.md.

#include <gnomon/dims.hpp>
#include <memory>
#include <string_view>

namespace gnomon::sparse {

/// How a level stores the coordinates under each position of the level above it.
enum class LevelKind : std::uint8_t {
  /// All of them, implicitly.
  dense,
  /// The same, but the compressed level below counts its positions afresh in each member, as PyTorch's does.
  batch,
  /// Those that are present, in a segment that two positions bound.
  compressed,
  /// Exactly one.
  singleton,
  /// As dense, along a diagonal that an earlier sum or difference names.
  range,
  /// As compressed, but each is the count of coordinates skipped since the one before. A long gap is padded.
  delta,
  /// Exactly `count`, padded if fewer are present.
  structured,
};

/// A level's coordinate, in terms of the dimensions.
struct Expression {
  enum class Operation : std::uint8_t { none, sum, difference, quotient, remainder };

  int dimension = 0;
  Operation operation = Operation::none;
  /// Another dimension, or the divisor.
  int operand = 0;

  friend bool operator==(const Expression&, const Expression&) = default;
};

struct Level {
  Expression expression;
  LevelKind kind = LevelKind::dense;
  /// A compressed level that is not unique repeats a coordinate for each one of the singleton levels that follow it.
  bool is_unique = true;
  bool is_ordered = true;
  /// Of a delta, 1 to 30; or of a compressed level's coordinates, 8 or 16, if they are to be narrower than positions.
  int bits = 0;
  /// For a structured level.
  int count = 0;

  friend bool operator==(const Level&, const Level&) = default;
};

struct FormatRecipe;

/// A map from dimensions to levels that can be undone. It is immutable, and cheap to copy.
class GNOMON_API Format {
 public:
  static constexpr int max_levels = 16;

  /// Throws ValueError, with the reason, for a format that cannot be.
  Format(std::vector<std::string> dimensions, std::vector<Level> levels, std::string name = {});
  /// From text such as "(i, j) -> (i / 2: dense, j / 2: compressed, i % 2: dense, j % 2: dense)".
  static Format parse(std::string_view text, std::string name = {});

  [[nodiscard]] int rank() const { return static_cast<int>(dimensions().size()); }
  [[nodiscard]] const std::vector<std::string>& dimensions() const;
  [[nodiscard]] const std::vector<Level>& levels() const;
  /// Its text, if it was given no name.
  [[nodiscard]] const std::string& name() const;
  /// What `parse` reads.
  [[nodiscard]] std::string text() const;

  /// The coordinate at each level of an element, and the reverse.
  [[nodiscard]] Dims to_levels(const Dims& index) const;
  [[nodiscard]] Dims to_dimensions(const Dims& coordinates) const;
  /// How many coordinates each level can have.
  [[nodiscard]] Dims level_extents(const Dims& shape) const;

  /// Names do not count.
  friend bool operator==(const Format& a, const Format& b) { return a.rank() == b.rank() && a.levels() == b.levels(); }

  /// For the library's own use.
  [[nodiscard]] const FormatRecipe& recipe() const { return *recipe_; }

 private:
  std::shared_ptr<const FormatRecipe> recipe_;
};

/// The named formats. `batch` and `dense` count further dimensions before and after those of the matrix.
namespace formats {

/// "Scalar", "DenseVector", "SparseVector", "DenseMatrixRight", "DenseMatrixLeft", "COO", "CSR", "CSC", "DCSR", "DCSC",
/// "CROW", "CCOL", "DIAI", "DIAJ", "SkewDIAI", "SkewDIAJ", "BatchedCSR", "BatchedDIAINonUniform" or
/// "BatchedDIAIUniform".
GNOMON_API const Format& named(std::string_view name);
GNOMON_API std::vector<std::string> names();

/// The order of a dense part: `right` has its last dimension innermost, as C has.
enum class Order : std::uint8_t { right, left };

GNOMON_API Format dense(int rank, Order order = Order::right);
GNOMON_API Format coo(int sparse = 2, int dense = 0);
GNOMON_API Format csr(int batch = 0, int dense = 0);
GNOMON_API Format csc(int batch = 0, int dense = 0);
/// Every level is compressed.
GNOMON_API Format csf(int rank);
/// Blocks of a vector, a matrix or a tensor of rank 3, as `block` has extents.
GNOMON_API Format bsr(const Dims& block, Order order = Order::right, int batch = 0, int dense = 0);
GNOMON_API Format bsc(const Dims& block, Order order = Order::right, int batch = 0, int dense = 0);
/// CSR with deltas for columns.
GNOMON_API Format delta(int bits);
/// `count` elements in each `width` of a row.
GNOMON_API Format structured(int count, int width);

}  // namespace formats
}  // namespace gnomon::sparse

#pragma once

// The matrices of products and solvers: arrays, with what is known of their structure.

#include <gnomon/core.hpp>

namespace gnomon::linalg {

/// Of the matrix as it is indexed, whatever its order in memory.
enum class Triangle : std::uint8_t { lower, upper };

/// Which matrix a system has: `a`, its transpose, or its conjugate transpose.
enum class Form : std::uint8_t { plain, transposed, adjoint };

/// How a 2:4 matrix is held. two_four.hpp makes these.
struct Compression {
  Dtype dtype = Dtype::float16;
  std::int64_t lines = 0;
  std::int64_t length = 0;
  /// The groups of four lie along each row. Otherwise they lie along each column.
  bool along_rows = true;
  /// Of the GPU whose cuSPARSELt laid it out, or zero for Gnomon's own layout, which every device reads.
  int architecture = 0;
  friend bool operator==(const Compression&, const Compression&) = default;
};

struct Structure {
  enum class Kind : std::uint8_t { general, symmetric, hermitian, triangular, diagonal, two_four };

  Kind kind = Kind::general;
  /// The one that is read.
  Triangle triangle = Triangle::lower;
  /// A triangular matrix has ones on its diagonal, whatever the array holds there.
  bool unit_diagonal = false;
  Compression compression{};
  friend bool operator==(const Structure&, const Structure&) = default;
};

/// A Spec converts to one of a general matrix.
struct StructuredSpec {
  StructuredSpec() = default;
  // NOLINTNEXTLINE(google-explicit-constructor)
  StructuredSpec(Spec of_array, const Structure& known = {}) : array(std::move(of_array)), structure(known) {}

  Spec array;
  Structure structure;
};

/// A view converts to a general matrix.
struct StructuredView {
  StructuredView() = default;
  // NOLINTNEXTLINE(google-explicit-constructor)
  StructuredView(ConstView view, const Structure& known = {}) : array(std::move(view)), structure(known) {}
  /// The view would outlive the memory.
  StructuredView(Array&&, const Structure& = {}) = delete;

  [[nodiscard]] StructuredSpec spec() const { return {array.spec(), structure}; }

  ConstView array;
  Structure structure;
};

/// The other triangle may hold anything.
inline StructuredView symmetric(ConstView matrices, Triangle triangle = Triangle::lower) {
  return {std::move(matrices), {.kind = Structure::Kind::symmetric, .triangle = triangle}};
}

/// The other triangle, and the imaginary parts of the diagonal, may hold anything.
inline StructuredView hermitian(ConstView matrices, Triangle triangle = Triangle::lower) {
  return {std::move(matrices), {.kind = Structure::Kind::hermitian, .triangle = triangle}};
}

inline StructuredView triangular(ConstView matrices, Triangle triangle = Triangle::lower, bool unit_diagonal = false) {
  return {std::move(matrices),
          {.kind = Structure::Kind::triangular, .triangle = triangle, .unit_diagonal = unit_diagonal}};
}

/// The last axis of `vectors` is the diagonal, and the others are the batch.
inline StructuredView diagonal(ConstView vectors) { return {std::move(vectors), {.kind = Structure::Kind::diagonal}}; }

}  // namespace gnomon::linalg

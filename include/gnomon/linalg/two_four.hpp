#pragma once

// 2:4 structured sparsity: matrices with at most two nonzeros in each group of four neighbours.
//
// `axis` is the one that the groups lie along: -1 for a product's `a`, and -2 for its `b`. Its extent is a multiple of
// four. The dtype is int8, FP8, float16, bfloat16, float32 or float64.

#include <gnomon/linalg/structure.hpp>

namespace gnomon::linalg {

enum class Pruning : std::uint8_t {
  /// Keeps the two largest magnitudes of each group, and of equal ones the earlier.
  strip,
  /// Keeps the largest sum of magnitudes in each 4 x 4 tile that has two in every row and every column.
  /// The result is 2:4 along both axes, and both extents must be multiples of four.
  tile,
};

/// Zeroes half of the elements, the same ones on every device. A NaN counts as the largest. `out` may be `matrices`.
/// @{
GNOMON_API Array prune_two_four(const Context& context, const ConstView& matrices, Pruning pruning = Pruning::strip,
                                int axis = -1);
GNOMON_API void prune_two_four(const Context& context, const ConstView& matrices, const View& out,
                               Pruning pruning = Pruning::strip, int axis = -1);
/// @}

/// Waits for the context's stream.
GNOMON_API bool is_two_four(const Context& context, const ConstView& matrices, int axis = -1);

/// The bytes, and the structure, of a matrix once it is compressed on the context's device.
/// The layout is cuSPARSELt's wherever that has products of such a matrix, unless `portable` asks for Gnomon's own.
GNOMON_API StructuredSpec two_four_spec(const Context& context, const Spec& matrix, int axis = -1,
                                        bool portable = false);

/// Writes `storage` as two_four_spec described it. Throws ValueError unless is_two_four, and so waits for the stream.
GNOMON_API void compress_two_four(const Context& context, const ConstView& matrix, const Structure& structure,
                                  const View& storage);

/// The matrix again, exactly, unless cuSPARSELt holds it and it has an infinity or a NaN: that spreads along its line.
GNOMON_API void expand_two_four(const Context& context, const StructuredView& compressed, const View& out);

/// A compressed matrix that owns its memory, and converts to a factor of a product. Copies share the memory.
/// Its bytes are no format for storage: save dense().
class GNOMON_API TwoFourMatrix {
 public:
  TwoFourMatrix(const Context& context, const ConstView& matrix, int axis = -1, bool portable = false);

  /// Nothing is copied. The transpose of an `a` serves as a `b`.
  [[nodiscard]] TwoFourMatrix transposed() const;
  [[nodiscard]] Array dense(const Context& context) const;
  [[nodiscard]] StructuredSpec spec() const { return {storage_.spec(), structure_}; }
  operator StructuredView() const { return {storage_, structure_}; }  // NOLINT(google-explicit-constructor)

 private:
  Array storage_;
  Structure structure_;
};

}  // namespace gnomon::linalg

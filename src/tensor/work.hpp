#pragma once

// One pass of a plan: a nest of loops, and the arrays that it steps through.

#include <gnomon/tensor/elementwise.hpp>

#include "layout/loops.hpp"
#include "plan/builder.hpp"

namespace gnomon::tensor {

/// An array's place among the strides of a mode.
enum Slot : std::uint8_t { of_d, of_c, of_a, of_b, of_third, slot_count };

/// A mode that d lacks is summed.
using Mode = layout::Loop;
using Modes = layout::Loops;

/// What a mode is to a product of matrices.
enum Group : std::uint8_t { rows, columns, sums, batch };
Group group_of(const Mode& mode);

/// The groups of a's, b's or d's rows and columns.
std::array<Group, 2> groups_of(Slot slot);

/// What each execution gives the steps.
struct Coefficients {
  std::complex<double> alpha = 1;
  std::complex<double> beta = 0;
  OperandScales scales{};
};

/// An array but for its strides, which the modes hold.
struct Stored {
  Place place;
  Dtype dtype = Dtype::float32;
  std::size_t alignment = planned_alignment;
  bool conjugate = false;

  static Stored of(const Region& region) {
    return {region.place, region.spec.dtype, region.spec.alignment, region.spec.conjugate};
  }
};

/// How the inputs make a term, and the terms a result. The default is a contraction.
struct Formula {
  std::array<Unary, 3> unary{Unary::identity, Unary::identity, Unary::identity};
  std::array<Binary, 2> combine{Binary::multiply, Binary::multiply};
  Binary reduce = Binary::add;
  bool takes_scales = false;
};

struct Work {
  Device device;
  Modes modes{};
  std::array<std::optional<Stored>, slot_count> arrays{};
  /// One of the four standard types.
  Dtype sum_dtype = Dtype::float32;
  Arithmetic arithmetic = Arithmetic::standard;
  Formula formula{};
  /// The execution's alpha and beta apply to this pass.
  bool is_last = false;

  [[nodiscard]] bool has(int slot) const { return arrays.at(slot).has_value(); }
  [[nodiscard]] const Stored& operator[](int slot) const { return arrays.at(slot).value(); }
  [[nodiscard]] Stored& operator[](int slot) { return arrays.at(slot).value(); }
  [[nodiscard]] std::int64_t element_bytes(int slot) const {
    return static_cast<std::int64_t>(size_of((*this)[slot].dtype));
  }
  [[nodiscard]] double elements(int slot) const;
  [[nodiscard]] double bytes(int slot) const { return elements(slot) * static_cast<double>(element_bytes(slot)); }
  /// The product of all the extents, or of a group's.
  [[nodiscard]] double steps() const;
  [[nodiscard]] double steps(Group group) const;

  /// The modes that an array has, or those of a group, from its innermost.
  [[nodiscard]] Dims order(int slot) const;
  [[nodiscard]] Dims order(int slot, Group group) const;

  /// The array's own elements, with an axis for each mode.
  [[nodiscard]] Region region(int slot) const;
  [[nodiscard]] std::byte* address(const Frame& frame, int slot) const {
    return has(slot) ? frame[(*this)[slot].place] : nullptr;
  }
  [[nodiscard]] Coefficients coefficients(const Frame& frame) const;

  /// Makes an array a dense one of these modes, from the innermost. It has no place yet.
  void lay_out(int slot, Dtype dtype, const Dims& inner_first);
  /// Gives that a place in the workspace.
  void reserve(ScheduleBuilder& builder, int slot);
};

/// Without modes of one step, and with those that continue each other in every array as one.
Work merged(Work work);

/// Such as "rows 312 x 312, columns 24, sums 312".
std::string in_words(const Work& work);

/// Copies an array to where it is in a work of the same modes.
void add_copy(ScheduleBuilder& builder, const Work& from, const Work& to, int slot);

/// What is left to do once the sums have been cut in parts.
struct Parts {
  /// It writes bare sums, each part's `stride` elements after the last's.
  Work first;
  std::int64_t stride = 0;
  /// It folds those into the result.
  Work second;
};
Parts in_parts(ScheduleBuilder& builder, const Work& work, std::int64_t count);

}  // namespace gnomon::tensor

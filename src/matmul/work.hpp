#pragma once

// A product as steps see it.

#include "layout/loops.hpp"
#include "matmul/problem.hpp"
#include "plan/builder.hpp"

namespace gnomon::linalg {

/// What Frame::extra points to.
struct Execution {
  std::complex<double> alpha = 1;
  std::complex<double> beta = 0;
  const Hook::Callable* epilog = nullptr;

  static const Execution& of(const Frame& frame) { return *static_cast<const Execution*>(frame.extra); }
};

/// The choice of an algorithm for the caller's own product: what was asked, and what its provider found.
struct Selection {
  /// The provider's list, which is not empty. Returns the algorithm that was asked for, if it is from this list's
  /// origin and so must be used. Throws ValueError if it is for other types.
  const MatmulAlgorithm* offer(std::vector<MatmulAlgorithm> algorithms);

  const Problem& problem;
  std::vector<MatmulAlgorithm> offered{};
  MatmulAlgorithm chosen{};
};

/// A problem, or a part of one. Every matrix has the whole batch's axes, through strides of zero where it repeats.
/// The bias is M x N in that way too, and the scales of a member's blocks are one row.
struct Work : Recipe {
  ByRole<std::optional<Region>> regions{};
  /// Null for a product on the side, whose alpha is 1.
  Selection* selection = nullptr;
  /// This is the caller's product transposed.
  bool is_transposed = false;

  [[nodiscard]] bool has(Role role) const { return regions[role].has_value(); }
  [[nodiscard]] const Region& operator[](Role role) const { return regions[role].value(); }
  [[nodiscard]] bool is(Role factor, Structure::Kind kind) const { return structures[factor].kind == kind; }
  [[nodiscard]] bool is_structured(Role factor) const { return !is(factor, Structure::Kind::general); }
  /// True when it has no arrays but a, b, d and some of these.
  [[nodiscard]] bool has_only(std::initializer_list<Role> others) const;
  /// True when it is d = alpha a b + beta c and no more.
  [[nodiscard]] bool is_plain() const { return activation == Activation::none && !custom && has_only({Role::c}); }
  /// False if the caller forces another.
  [[nodiscard]] bool allows(std::string_view provider) const;
  /// Records a provider that has no choice of algorithms.
  void note_provider(const char* provider) const;
  /// The same without these arrays.
  [[nodiscard]] Work without(std::initializer_list<Role> roles) const;
};

/// How BLAS reads a matrix: by columns, or if `transposed` by rows, `leading` elements apart.
struct BlasLayout {
  bool transposed = false;
  std::int64_t leading = 1;
};

/// Of the last two axes. A vector can be read either way, and `prefer_transposed` says which.
std::optional<BlasLayout> blas_layout(const Spec& matrices, bool prefer_transposed = false);

/// Of every member of the batch.
std::size_t least_alignment(const Spec& matrices);

inline bool has_upward_strides(const Spec& spec) {
  return std::ranges::all_of(spec.strides, [](std::int64_t stride) { return stride >= 0; });
}

/// False for a half type on a GPU: given c and d in one place, cuBLASLt rounds the product before it adds c.
inline bool may_add_in_place(const Spec& d) { return d.device.is_cpu() || size_of(d.dtype) != 2; }

/// With the last two axes swapped.
Region transposed(Region matrices);

/// Blocks and groups lie along lines: the rows of an `a`, or the columns of a `b`. Steps take lines as rows.
inline Region lines_as_rows(const Region& matrices, bool along_rows) {
  return along_rows ? matrices : transposed(matrices);
}

/// True if `axis` is the last, and false if it is the one before. Throws ValueError for any other.
bool is_along_rows(const char* function, const char* name, const Spec& matrices, int axis);

/// The same work as the product of the transposes in the other order.
Work transposed(Work work);

/// The same work with d stored by columns, as BLAS has it.
Work by_columns(Work work);

/// The last two axes.
inline Dims matrix_axes(const Spec& matrices) { return {matrices.rank() - 2, matrices.rank() - 1}; }

/// Turns each operand's strides from elements of its dtype into bytes.
void count_in_bytes(layout::Loops& loops, std::initializer_list<Dtype> dtypes);

/// The shape without the members that are repeats.
Dims distinct_members(const Spec& matrices);

/// `matrices` as a dense temporary of `dtype`, by rows or by columns. It repeats where they do, unless `whole_batch`.
Region repacked(ScheduleBuilder& builder, const Region& matrices, Dtype dtype, bool by_rows, bool whole_batch = false);

/// Puts c in d's layout, unless beta is zero or it is there already.
void add_copy_of_c(ScheduleBuilder& builder, const Region& c, const Region& d);

}  // namespace gnomon::linalg

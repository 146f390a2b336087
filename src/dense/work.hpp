#pragma once

// What the steps of a dense task are built with. Every region here is a batch of (members, rows, columns).

#include <set>

#include "core/element_type.hpp"
#include "dense/problem.hpp"
#include "plan/builder.hpp"

namespace gnomon::linalg::dense {

/// What the steps find in their frame.
struct Execution {
  int* trouble = nullptr;
  int* unfinished = nullptr;
  /// The caller's, for the unchecked form.
  const View* statuses = nullptr;
  IterationReport* report = nullptr;
  int* progress = nullptr;

  [[nodiscard]] kernels::dense::Reports reports(std::byte* of_members) const {
    return {reinterpret_cast<int*>(of_members), trouble, unfinished, progress};
  }

  static const Execution& of(const Frame& frame) { return *static_cast<const Execution*>(frame.extra); }
};

/// A matrix, as a region and the way to read it.
struct Input {
  Region region;
  Fill fill = Fill::general;
};

inline std::int64_t members(const Region& region) { return region.spec.shape[0]; }
inline std::int64_t rows(const Region& region) { return region.spec.shape[1]; }
inline std::int64_t columns(const Region& region) { return region.spec.shape[2]; }
inline Region leading_rows(const Region& region, std::int64_t count) { return region.sliced(1, 0, count); }
inline Region leading_columns(const Region& region, std::int64_t count) { return region.sliced(2, 0, count); }
Region transposed(Region region);
Region conjugated(Region region);
inline Region adjoint(const Region& region) { return conjugated(transposed(region)); }
Region diagonal_of(Region region);

/// As the libraries want a matrix that they overwrite.
bool is_dense_by_columns(const Region& region);

kernels::dense::Layout layout_of(const Region& region);

class Work {
 public:
  /// There is a status for each member of `batch`.
  Work(ScheduleBuilder& of_schedule, const Problem& of_task, const Dims& batch);

  /// Dense, by columns.
  [[nodiscard]] Region temporary(Dtype dtype, std::int64_t count, std::int64_t height, std::int64_t width = 1) const;
  [[nodiscard]] Region temporary_like(const Region& like) const;

  /// What belongs to each member of `a`, in `dtype` and repeated for each of `like`, which may have the whole batch.
  [[nodiscard]] Region repeated(const Region& own, const Region& like, Dtype dtype) const;

  /// `to` may be conjugated too.
  void copy(const Region& from, const Region& to, double scale = 1) const;
  /// Writes out the whole matrix.
  void copy_whole(const Input& from, const Region& to);
  /// The whole matrix: the input's own region if that holds it, and otherwise a temporary.
  Region whole(const Input& input);
  /// d = alpha a b + c.
  void multiply(const Region& a, const Region& b, const Region& d, double alpha = 1,
                const std::optional<Region>& c = {}) const;

  /// `target` itself if it is dense by columns. Otherwise a temporary, which `deliver` copies there.
  [[nodiscard]] Region staged(const Region& target) const;
  void deliver(const Region& staged, const Region& target) const;

  /// Call it before a step that notes statuses. Returns true if that step must write them all, which it offers to with
  /// `can_be_first`.
  bool begin_statuses(bool can_be_first = false);
  /// The same work with statuses of its own.
  [[nodiscard]] Work apart() const { return {builder, problem, problem.batch}; }

  [[nodiscard]] bool on_cpu() const { return builder.device().is_cpu(); }

  ScheduleBuilder& builder;
  const Problem& problem;
  /// Those that steps were added for.
  std::set<std::string> providers_used;
  Region statuses;

 private:
  bool has_statuses_ = false;
};

/// Lets later steps reuse the workspace that is reserved in its scope.
class ScratchScope {
 public:
  explicit ScratchScope(const Work& work) : layout_(work.builder.workspace()), before_(layout_) {}
  ScratchScope(const ScratchScope&) = delete;
  ScratchScope& operator=(const ScratchScope&) = delete;
  ~ScratchScope() { layout_.release_since(before_); }

 private:
  WorkspaceLayout& layout_;
  WorkspaceLayout before_;
};

}  // namespace gnomon::linalg::dense

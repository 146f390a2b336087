#pragma once

// A job for which a crew loads a matrix of any order into a room of its own, works on it there, and stores the results.
// The room is in shared memory if it fits, and otherwise in the workspace.

#include <dense/kernels/rotations.cuh>
#include <gnomon/device/solver/ldl.cuh>

namespace gnomon::kernels::dense {

enum class CrewKind : int { eig, eigh, svd, newton_schulz };

inline constexpr int crew_operands = 4;

struct CrewJob {
  /// The matrix, which is not wide, and then the results.
  void* operands[crew_operands];
  Layout layouts[crew_operands];
  Reports reports;
  long long members;
  char* rooms;
  long long room_bytes;
  Fill fill;
  int first_eigenvalue;
  /// The positive polar factor goes on the left.
  bool is_left;
  bool is_first_status;
};

/// The distance between columns that spreads a warp over the banks.
GNOMON_HOST_DEVICE constexpr int leading_for(int rows, int lanes) {
  return rows + (3 * lanes - rows % (2 * lanes)) % (2 * lanes);
}

/// Beside its matrices, a room has this many columns of elements, and then of real numbers.
inline constexpr int spare_columns = 2;
inline constexpr int real_columns = 7;

/// One member's operands and room.
template <class T, class Crew>
class CrewIo {
 public:
  using Real = RealOf<T>;

  GNOMON_INLINE CrewIo(const CrewJob& job, long long member, char* room)
      : job_(job), member_(member), spare_(reinterpret_cast<T*>(room)), free_(spare_ + spare_columns * columns()) {
    reals_ = reinterpret_cast<Real*>(free_);
    free_ += divide_up(real_columns * columns(), sizeof(T) / sizeof(Real));
  }

  [[nodiscard]] GNOMON_INLINE const CrewJob& job() const { return job_; }
  [[nodiscard]] GNOMON_INLINE int rows(int operand = 0) const { return job_.layouts[operand].rows; }
  [[nodiscard]] GNOMON_INLINE int columns(int operand = 0) const { return job_.layouts[operand].columns; }
  [[nodiscard]] GNOMON_INLINE T* spare() const { return spare_; }
  [[nodiscard]] GNOMON_INLINE Real* reals(int column) const { return reals_ + column * columns(); }
  [[nodiscard]] GNOMON_INLINE Band<Real> band() const {
    return {reals(0), reals(1), reinterpret_cast<Rotation<Real>*>(reals(2)),
            reinterpret_cast<Rotation<Real>*>(reals(4))};
  }

  /// The next matrix of the room. The host has left space for these: see crew_step.cpp.
  GNOMON_INLINE MatrixIn<T> take(int height, int width) {
    const MatrixIn<T> taken{free_, height, width, 1, leading_for(height, Crew::lanes)};
    free_ += static_cast<long long>(taken.column_stride) * width;
    return taken;
  }

  GNOMON_INLINE void load(const MatrixIn<T>& to) const {
    const auto read = [&](int i, int j) { return mirror_of(job_.layouts[0].conjugate, at<const T>(0, i, j)); };
    in_memory_order(0, [&](int i, int j) { to(i, j) = filled<T>(job_.fill, i, j, read); });
    Crew::wait();
  }

  /// Stores `element(i, j)`, if the job has that result.
  template <class Element>
  GNOMON_INLINE void store(int operand, const Element& element) const {
    in_memory_order(operand, [&](int i, int j) {
      at<decltype(conjugate(element(i, j)))>(operand, i, j) = mirror_of(job_.layouts[operand].conjugate, element(i, j));
    });
  }

  GNOMON_INLINE void report(int status) const {
    if (Crew::rank() == 0) job_.reports.note(member_, status, job_.is_first_status);
  }

 private:
  template <class Element>
  GNOMON_INLINE Element& at(int operand, int i, int j) const {
    const Layout& layout = job_.layouts[operand];
    return static_cast<Element*>(job_.operands[operand])[member_ * layout.member + i * layout.row + j * layout.column];
  }

  template <class Visit>
  GNOMON_INLINE void in_memory_order(int operand, const Visit& visit) const {
    const bool by_rows = job_.layouts[operand].column == 1;
    const int line = by_rows ? columns(operand) : rows(operand);
    spread(Crew{}, 0, rows(operand) * columns(operand),
           [&](int index) { visit(by_rows ? index / line : index % line, by_rows ? index % line : index / line); });
  }

  const CrewJob& job_;
  long long member_;
  T* spare_;
  T* free_;
  Real* reals_;
};

}  // namespace gnomon::kernels::dense

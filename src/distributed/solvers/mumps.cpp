// MUMPS has no Hermitian type. Such a matrix goes as the real symmetric one of twice its order, as on one rank.

#include "distributed/solvers/mumps_library.hpp"
#include "distributed/solvers/sparse_factors.hpp"

#if __has_include(<dmumps_c.h>)
#include <cmumps_c.h>
#include <dmumps_c.h>
#include <smumps_c.h>
#include <zmumps_c.h>

#include <algorithm>
#include <mutex>

namespace gnomon::distributed {
namespace {

/// Its instances share state.
std::mutex one_at_a_time;

/// Such as "5.5". Its structures change with each.
std::string release() {
  const std::string version = MUMPS_VERSION;
  return version.substr(0, version.rfind('.'));
}

// The numbers that its manual gives to the jobs, to ICNTL, to INFOG and to the errors.
enum Job : std::int8_t { end = -2, begin = -1, analysis = 1, factorization = 2, solution = 3 };
enum Control : std::uint8_t {
  scaling = 8,
  spare_room = 14,
  matrix_form = 18,
  sides_form = 20,
  solution_form = 21,
  analysis_form = 28,
  parallel_ordering = 29,
};
enum Told : std::uint8_t { status = 1, negative_pivots = 12, megabytes = 16, estimated_entries = 20, entries = 29 };
enum Failure : std::int8_t {
  singular_pattern = -6,
  zero_pivot = -10,
  no_such_ordering = -38,
  indefinite_root = -40,
  unusable_ordering = -50,
};
/// In INFO: how many unknowns this rank solves for.
constexpr int own_pivots = 23;

template <class Instance>
class Mumps final : public SparseFactors {
  using Theirs = std::remove_pointer_t<decltype(Instance::a)>;
  using Real = std::remove_pointer_t<decltype(Instance::colsca)>;
  using Scalar = std::conditional_t<std::is_same_v<Theirs, Real>, Real, std::complex<Real>>;

 public:
  Mumps(Work& work, const SparseRows& rows, sparse::SolverInfo& info)
      : info_(info),
        order_(rows.order),
        first_(rows.first),
        count_(rows.count),
        parts_(is_complex(rows.dtype) && rows.is_hermitian() ? 2 : 1) {
    work.together([&] {
      const char letter = letter_of(dtype_of<Scalar>());
      own_.comm_fortran = mpi_handle_for("MUMPS", work.ranks);
      static const auto* const library = new Library(open_parallel_mumps(letter, release()));
      library_ = library;
      entry_ = library->get<void(Instance*)>(text("{}mumps_c", letter));
    });
    own_.sym = rows.is_general() ? 0 : rows.is_definite() ? 1 : 2;
    own_.par = 1;
    run(work, Job::begin);
    work.together([&] {
      if (!std::string(own_.version_number, strnlen(own_.version_number, 16)).starts_with(release() + '.'))
        fail<LibraryError>("{} is not of release {}, which this build needs", library_->path(), release());
    });
    check(work, "start");
    std::fill_n(own_.icntl, 4, 0);
    control(scaling) = 0;
    control(matrix_form) = 3;
    control(sides_form) = 10;
    control(solution_form) = 1;
    control(spare_room) = std::max(control(spare_room), 30);
    usual_threshold_ = own_.cntl[0];
  }
  Mumps(const Mumps&) = delete;
  Mumps& operator=(const Mumps&) = delete;
  ~Mumps() override {
    if (!has_running_mpi(*library_)) return;
    const std::lock_guard lock(one_at_a_time);
    own_.job = Job::end;
    entry_(&own_);
  }

  /// Returns why it cannot, if so.
  std::optional<std::string> analyse(Work& work, const SparseRows& rows, bool gathers_pattern) {
    own_.n = parts_ * order_;
    take(work, rows);
    info_.provider = "mumps";
    if (gathers_pattern) {
      info_.ordering = "MUMPS's";
      control(analysis_form) = 1;
      run(work, Job::analysis);
    } else if (std::optional<std::string> obstacle = analyse_in_parallel(work)) {
      return obstacle;
    }
    is_singular_ = told(status) == singular_pattern || told(status) == no_entries;
    if (is_singular_) return std::nullopt;
    check(work, "analysis");
    info_.factor_entries = counted(estimated_entries);
    info_.memory.host_peak = told(megabytes) * std::int64_t{1000000};
    return std::nullopt;
  }

  bool factorize(Work& work, const SparseRows& rows) override {
    if (is_singular_) return false;
    take(work, rows);
    own_.cntl[0] = info_.strategy == sparse::Strategy::global_pivoting ? 1 : usual_threshold_;
    // Pivots that it delays need room which the analysis could not foresee.
    for (run(work, Job::factorization); lacks_room() && control(spare_room) < 1 << 20; run(work, Job::factorization))
      control(spare_room) *= 3;
    if (is_any_of({zero_pivot, singular_pattern, indefinite_root})) return false;
    check(work, "factorisation");
    info_.factor_entries = counted(entries);
    solved_here_ = own_.info[own_pivots - 1];
    return !rows.is_definite() || told(negative_pivots) == 0;
  }

  std::vector<Number> solve(Work& work, const std::vector<Number>& b, std::size_t width) override {
    const auto given = static_cast<std::size_t>(parts_) * count_;
    const auto solved = static_cast<std::size_t>(solved_here_);
    std::vector<Scalar> sides;
    std::vector<Scalar> found;
    std::vector<int> rows;
    std::vector<int> unknowns;
    // None of its arrays may be null.
    work.together([&] {
      sides.resize((given + 1) * width);
      found.resize((solved + 1) * width);
      unknowns.resize(solved + 1);
      for (std::size_t i = 0; i <= given; ++i) rows.push_back(parts_ * first_ + static_cast<int>(i) + 1);
      for (std::size_t i = 0; i < given * width; ++i)
        sides[i % width * (given + 1) + i / width] =
            part_of(b[i / width / parts_ * width + i % width], i / width % parts_);
    });
    own_.nrhs = static_cast<int>(width);
    own_.nloc_rhs = static_cast<int>(given);
    own_.lrhs_loc = own_.nloc_rhs + 1;
    own_.lsol_loc = solved_here_ + 1;
    own_.rhs_loc = reinterpret_cast<Theirs*>(sides.data());
    own_.sol_loc = reinterpret_cast<Theirs*>(found.data());
    own_.irhs_loc = rows.data();
    own_.isol_loc = unknowns.data();
    run(work, Job::solution);
    // It solves in the room that the factors leave.
    if (is_any_of({-11, -14}) && control(spare_room) < 1 << 20) {
      control(spare_room) *= 3;
      run(work, Job::factorization);
      check(work, "factorisation");
      solved_here_ = own_.info[own_pivots - 1];
      return solve(work, b, width);
    }
    check(work, "solve");

    std::vector<Number> listed;
    std::vector<Number> x;
    work.together([&] {
      unknowns.pop_back();
      x.resize(b.size());
      listed.reserve(solved * width);
      for (std::size_t i = 0; i < solved; ++i) {
        for (std::size_t side = 0; side < width; ++side) {
          const Number value(found[side * (solved + 1) + i]);
          listed.push_back((unknowns[i] - 1) % parts_ == 0 ? value : Number(0, value.real()));
        }
        unknowns[i] = (unknowns[i] - 1) / parts_;
      }
    });
    Routes(work, order_, unknowns).deliver(work, listed, width, x, [](Number& to, Number part) { to += part; });
    return x;
  }

 private:
  static constexpr int no_entries = -2;

  static Scalar part_of(Number value, std::size_t part) {
    if constexpr (std::is_same_v<Scalar, Real>) {
      return static_cast<Real>(part == 0 ? value.real() : value.imag());
    } else {
      return Scalar(value);
    }
  }

  int& control(Control which) { return own_.icntl[which - 1]; }
  [[nodiscard]] int told(int which) const { return own_.infog[which - 1]; }
  /// A negative one is in millions.
  [[nodiscard]] std::int64_t counted(Told which) const {
    return told(which) * std::int64_t{told(which) < 0 ? -1000000 : 1};
  }
  [[nodiscard]] bool is_any_of(std::initializer_list<int> errors) const {
    return std::ranges::count(errors, told(status)) > 0;
  }
  [[nodiscard]] bool lacks_room() const { return is_any_of({-8, -9, -17, -20}); }

  /// Left to choose, it always gathers the pattern.
  std::optional<std::string> analyse_in_parallel(Work& work) {
    // 5.8 crashes or hangs on arrows and on full matrices. 5.5 does not.
    if (release() != "5.5" && may_have_dense_line(work, own_.n, rows_, columns_))
      return text("MUMPS {} may crash on a dense row or column", release());
    const bool avoids_scotch = has_unsafe_scotch(work, *library_);
    std::string reason = avoids_scotch
                             ? "PT-Scotch before 7.0.5 may crash on 8 ranks or more"
                             : text("{} has no parallel ordering ({})", library_->path(), how_to_install_mumps);
    control(analysis_form) = 2;
    for (const auto& [number, tool] : {std::pair(1, "PT-Scotch"), std::pair(2, "ParMETIS")}) {
      if (number == 1 && avoids_scotch) continue;
      control(parallel_ordering) = number;
      run(work, Job::analysis);
      if (told(status) == no_such_ordering) continue;
      info_.ordering = tool;
      if (told(status) != unusable_ordering) return std::nullopt;
      reason = text("MUMPS cannot use {}'s ordering", tool);
    }
    return reason;
  }

  void take(Work& work, const SparseRows& rows) {
    work.together([&] {
      rows_.clear();
      columns_.clear();
      values_.clear();
      const auto add = [&](int row, int column, Scalar value) {
        rows_.push_back(row + 1);
        columns_.push_back(column + 1);
        values_.push_back(value);
      };
      for (const auto& [i, j, value] : rows.entries) {
        if (j > i && !rows.is_general()) continue;
        for (int part = 0; part < parts_; ++part) add(parts_ * i + part, parts_ * j + part, part_of(value, 0));
        if (parts_ == 1 || i == j) continue;
        add(2 * i + 1, 2 * j, part_of(value, 1));
        add(2 * i, 2 * j + 1, -part_of(value, 1));
      }
      own_.nnz_loc = std::ssize(rows_);
      add(0, 0, 0);
    });
    own_.irn_loc = rows_.data();
    own_.jcn_loc = columns_.data();
    own_.a_loc = reinterpret_cast<Theirs*>(values_.data());
  }

  void run(const Work& work, Job job) {
    const std::lock_guard lock(one_at_a_time);
    const BlasThreads threads(*library_, work.context);
    own_.job = job;
    entry_(&own_);
  }

  /// INFOG is the same on all ranks, and INFO says whose error it is.
  void check(Work& work, const char* phase) const {
    if (told(status) >= 0) return;
    work.together([&] {
      if (own_.info[0] == -1) return;
      if (lacks_room() || is_any_of({-5, -7, -13, -19}))
        fail<MemoryError>("MUMPS's {} could not allocate what it needs", phase);
      if (is_any_of({-51})) fail<ValueError>("the pattern of a is past the 32-bit indices of MUMPS's ordering");
    });
    fail<LibraryError>("{}: MUMPS's {} failed with INFOG(1) = {} and INFOG(2) = {}", work.operation, phase, told(1),
                       told(2));
  }

  sparse::SolverInfo& info_;
  int order_;
  int first_;
  int count_;
  /// How many of its unknowns one of ours is.
  int parts_;
  const Library* library_ = nullptr;
  void (*entry_)(Instance*) = nullptr;
  /// Another release's structure starts alike, and may be longer.
  std::vector<Instance> room_ = std::vector<Instance>(4);
  Instance& own_ = room_[0];
  Real usual_threshold_ = 0;
  bool is_singular_ = false;
  int solved_here_ = 0;
  std::vector<int> rows_;
  std::vector<int> columns_;
  std::vector<Scalar> values_;
};

template <class Instance>
Analysis analysed(Work& work, const SparseRows& rows, bool gathers_pattern, sparse::SolverInfo& info) {
  auto made = std::make_unique<Mumps<Instance>>(work, rows, info);
  if (std::optional<std::string> obstacle = made->analyse(work, rows, gathers_pattern)) return *obstacle;
  return made;
}

}  // namespace

Analysis analysed_by_mumps(Work& work, const SparseRows& rows, bool gathers_pattern, sparse::SolverInfo& info) {
  switch (rows.is_hermitian() ? real_dtype(rows.dtype) : rows.dtype) {
    case Dtype::float32: return analysed<SMUMPS_STRUC_C>(work, rows, gathers_pattern, info);
    case Dtype::float64: return analysed<DMUMPS_STRUC_C>(work, rows, gathers_pattern, info);
    case Dtype::complex64: return analysed<CMUMPS_STRUC_C>(work, rows, gathers_pattern, info);
    default: return analysed<ZMUMPS_STRUC_C>(work, rows, gathers_pattern, info);
  }
}

}  // namespace gnomon::distributed

#else

namespace gnomon::distributed {

Analysis analysed_by_mumps(Work& work, const SparseRows& /*rows*/, bool /*gathers_pattern*/,
                           sparse::SolverInfo& /*info*/) {
  fail<LibraryError>("{}: this build lacks MUMPS: {}, and build again", work.operation, how_to_install_mumps);
}

}  // namespace gnomon::distributed

#endif

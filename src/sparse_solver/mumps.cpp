// MUMPS has no Hermitian type. Such a matrix goes as the real symmetric one of twice its order, which has a 2 x 2 block
// for each entry, and takes complex vectors as they lie. That costs what complex LU would, and shows the inertia.

#include <cmath>
#include <numbers>

#include "core/format.hpp"
#include "sparse_solver/engine.hpp"
#include "sparse_solver/mumps_library.hpp"

namespace gnomon::sparse::direct {
namespace {

using mumps::Job;

/// Calls `visit(row, column, place, sign)`, counting from 0, for each entry that MUMPS gets. `place` is among the
/// matrix's values, or where it is `doubled` among their real and imaginary parts.
template <class Visit>
void for_each_entry(const Matrix& matrix, bool doubled, const Visit& visit) {
  const Pattern& pattern = matrix.pattern;
  const bool is_general = matrix.problem.is_general();
  for (int i = 0; i < pattern.order(); ++i) {
    for (std::int64_t at = pattern.starts[i]; at < pattern.starts[i + 1]; ++at) {
      const int j = pattern.columns[at];
      if (!is_general && j > i) break;
      if (!doubled) {
        visit(i, j, at, 1);
        continue;
      }
      visit(2 * i, 2 * j, 2 * at, 1);
      visit(2 * i + 1, 2 * j + 1, 2 * at, 1);
      if (i == j) continue;
      visit(2 * i + 1, 2 * j, 2 * at + 1, 1);
      visit(2 * i, 2 * j + 1, 2 * at + 1, -1);
    }
  }
}

/// All that a call touches, so that one which is cancelled can finish alone.
template <class Instance, class Scalar>
struct Session {
  Session(char letter, int symmetry)
      : library(mumps::library(letter)), entry(library.get<void(Instance*)>(text("{}mumps_c", letter))) {
    instance.sym = symmetry;
    instance.par = 1;
    instance.comm_fortran = mumps::whole_world;
    mumps::run_alone(library, 1, nullptr, [&] { call(Job::begin); });
    std::fill_n(instance.icntl, 4, 0);
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() {
    mumps::run_alone(library, std::numeric_limits<int>::max(), nullptr, [&] { call(Job::end); });
  }

  void call(Job job) {
    instance.job = job;
    entry(&instance);
  }

  const Library& library;
  void (*entry)(Instance*);
  Instance instance{};
  std::vector<int> rows;
  std::vector<int> columns;
  std::vector<int> places;
  std::vector<Scalar> values;
};

template <class Instance, class Scalar>
class Mumps final : public Engine {
  using Theirs = std::remove_pointer_t<decltype(Instance::a)>;

 public:
  Mumps(const Recipe& recipe, char letter, int width)
      : matrix_(recipe.matrix),
        width_(width),
        session_(std::make_shared<Session<Instance, Scalar>>(letter, problem_.is_general()    ? 0
                                                                     : problem_.is_definite() ? 1
                                                                                              : 2)) {
    for_each_entry(matrix_, width_ == 2, [&](int i, int j, std::int64_t /*place*/, int /*sign*/) {
      session_->rows.push_back(i + 1);
      session_->columns.push_back(j + 1);
    });
    session_->values.resize(session_->rows.size());
    take_values();
    own_.n = width_ * matrix_.pattern.order();
    own_.nnz = std::ssize(session_->rows);
    own_.irn = session_->rows.data();
    own_.jcn = session_->columns.data();
    own_.a = reinterpret_cast<Theirs*>(session_->values.data());
    set_controls(recipe);
    info.provider = "mumps";
    if (own_.nnz == 0) return;
    run(Job::analysis, own_.nnz > 100000);
    if (told(1) == singular_pattern) {
      // The values may be no more than placeholders yet.
      control(matching) = 0;
      run(Job::analysis, own_.nnz > 100000);
    }
    check("analysis");
    info.ordering = recipe.options().reordering == Reordering::amd ? "AMD" : "approximate minimum fill";
    if (told(ordering_used) > approximate_minimum_fill) info.ordering = "MUMPS's nested dissection";
    info.factor_entries = count(estimated_entries);
    info.memory.host_kept = info.factor_entries * static_cast<std::int64_t>(sizeof(Scalar));
    info.memory.host_peak = std::max(info.memory.host_kept, told(estimated_megabytes) * std::int64_t{1000000});
  }

  std::optional<Breakdown> factorize(const Context& /*context*/, const FactorizationOptions& /*options*/) override {
    take_values();
    const bool is_long = own_.rinfog[0] > 1e9;
    // Pivots that it delays need room which the analysis could not foresee.
    for (run(Job::factorization, is_long); lacks_room() && control(spare_room) < 1 << 20;
         run(Job::factorization, is_long))
      control(spare_room) *= 3;
    if (told(1) == zero_pivot || told(1) == singular_pattern) return Breakdown{};
    check("factorisation");
    info.factor_entries = count(actual_entries);
    if (problem_.is_definite() && told(negative_pivots) > 0) return Breakdown{};
    return std::nullopt;
  }

  void solve(const Context& context, bool transposed, const ConstView& b, const View& x) override {
    copy(context, b, x);
    control(plain_solve) = transposed ? 0 : 1;
    own_.rhs = static_cast<Theirs*>(x.data());
    own_.nrhs = static_cast<int>(x.shape()[1]);
    own_.lrhs = own_.n;
    run(Job::solution, false);
    check("solve");
  }

  std::optional<std::int64_t> negative_eigenvalues() override { return told(negative_pivots) / width_; }

  std::optional<LogDeterminant> determinant() override {
    const std::complex<double> mantissa(own_.rinfog[11], std::is_floating_point_v<Scalar> ? 0 : own_.rinfog[12]);
    const double log = std::log(std::abs(mantissa)) + told(determinant_exponent) * std::numbers::ln2;
    if (width_ == 2) return LogDeterminant{told(negative_pivots) / 2 % 2 == 0 ? 1 : -1, log / 2};
    return LogDeterminant{mantissa / std::abs(mantissa), log};
  }

  std::optional<Array> detail(Detail which) override {
    if (which > Detail::matching || own_.sym_perm == nullptr) return std::nullopt;
    std::vector<int> order(own_.n);
    for (int i = 0; i < own_.n; ++i) order[which == Detail::matching ? i : own_.sym_perm[i] - 1] = i;
    std::erase_if(order, [&](int i) { return i % width_ != 0; });
    const bool is_matched = which != Detail::row_order && problem_.is_general() && own_.uns_perm != nullptr;
    for (int& i : order) i = is_matched ? own_.uns_perm[i] - 1 : i / width_;
    return array_of(order);
  }

 private:
  // The numbers that MUMPS's manual gives to ICNTL, to INFOG and to the errors.
  enum Control : std::uint8_t {
    matching = 6,
    ordering = 7,
    scaling = 8,
    plain_solve = 9,
    spare_room = 14,
    keeps_determinant = 33
  };
  enum Told : std::uint8_t {
    ordering_used = 7,
    negative_pivots = 12,
    estimated_megabytes = 17,
    estimated_entries = 20,
    actual_entries = 29,
    determinant_exponent = 34
  };
  enum Failure : std::int8_t { singular_pattern = -6, zero_pivot = -10 };
  enum Order : std::uint8_t { minimum_degree, given, approximate_minimum_fill, any = 7 };

  int& control(Control which) { return own_.icntl[which - 1]; }
  [[nodiscard]] int told(int which) const { return own_.infog[which - 1]; }
  /// A negative one is in millions.
  [[nodiscard]] std::int64_t count(Told which) const {
    return told(which) * std::int64_t{told(which) < 0 ? -1000000 : 1};
  }
  [[nodiscard]] bool lacks_room() const { return std::ranges::count(std::array{-8, -9, -17, -20}, told(1)) > 0; }

  void set_controls(const Recipe& recipe) {
    const SolverOptions& options = recipe.options();
    const bool matches = recipe.strategy == Strategy::matching;
    const bool is_large = own_.n > 20000 && !options.deterministic;
    control(keeps_determinant) = 1;
    control(spare_room) = std::max(control(spare_room), 5);
    if (!matches) control(scaling) = 0;
    if (matches || options.matching == Matching::none) control(matching) = static_cast<int>(recipe.matching());
    control(ordering) = options.reordering == Reordering::amd ? minimum_degree
                        : matches && is_large                 ? any
                                                              : approximate_minimum_fill;
    if (recipe.strategy == Strategy::global_pivoting) own_.cntl[0] = 1;
    if (options.pivot_threshold)
      own_.cntl[0] = static_cast<std::decay_t<decltype(own_.cntl[0])>>(*options.pivot_threshold);
    if (recipe.pivoting == Pivoting::none) own_.cntl[0] = 0;
    if (recipe.ordering == nullptr) return;
    for (const int place : inverse_of(recipe.ordering->permutation)) {
      for (int part = 1; part <= width_; ++part) session_->places.push_back(width_ * place + part);
    }
    own_.perm_in = session_->places.data();
    control(ordering) = given;
    control(matching) = 0;
  }

  void take_values() {
    const auto* from = static_cast<const Scalar*>(matrix_.equilibrated.data());
    Scalar* to = session_->values.data();
    for_each_entry(matrix_, width_ == 2, [&](int /*row*/, int /*column*/, std::int64_t place, int sign) {
      *to++ = sign < 0 ? -from[place] : from[place];
    });
  }

  void run(Job job, bool is_long) {
    const SolverOptions& options = problem_.options;
    const auto work = [session = session_, job] { session->call(job); };
    if (!mumps::run_alone(session_->library, options.threads, is_long ? options.cancellation.get() : nullptr, work))
      Problem::cancel();
  }

  void check(const char* phase) const {
    if (lacks_room() || std::ranges::count(std::array{-5, -7, -13, -19}, told(1)) > 0)
      fail<MemoryError>("MUMPS's {} could not allocate what it needs", phase);
    if (told(1) < 0)
      fail<LibraryError>("MUMPS's {} failed with INFOG(1) = {} and INFOG(2) = {}", phase, told(1), told(2));
  }

  const Matrix& matrix_;
  const Problem& problem_ = matrix_.problem;
  /// How many of its unknowns one of ours is.
  int width_;
  std::shared_ptr<Session<Instance, Scalar>> session_;
  Instance& own_ = session_->instance;
};

}  // namespace

std::unique_ptr<Engine> make_mumps(const Recipe& recipe) {
  const Problem& problem = recipe.problem();
  if (is_complex(problem.dtype) && !problem.is_hermitian()) {
    if (problem.is_single()) return std::make_unique<Mumps<CMUMPS_STRUC_C, std::complex<float>>>(recipe, 'c', 1);
    return std::make_unique<Mumps<ZMUMPS_STRUC_C, std::complex<double>>>(recipe, 'z', 1);
  }
  const int width = is_complex(problem.dtype) ? 2 : 1;
  if (problem.is_single()) return std::make_unique<Mumps<SMUMPS_STRUC_C, float>>(recipe, 's', width);
  return std::make_unique<Mumps<DMUMPS_STRUC_C, double>>(recipe, 'd', width);
}

}  // namespace gnomon::sparse::direct

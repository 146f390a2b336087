#pragma once

// Direct solutions of sparse systems, each checked against the matrix. See docs/sparse-solver.md.

#include <atomic>
#include <complex>
#include <gnomon/linalg/structure.hpp>
#include <gnomon/sparse/ordering.hpp>
#include <gnomon/sparse/tensor.hpp>
#include <span>

namespace gnomon::sparse {

enum class MatrixType : std::uint8_t { general, symmetric, hermitian, spd, hpd };

/// What is read of a matrix that is not general. All of it must agree with its type; half of it is mirrored.
enum class MatrixView : std::uint8_t { full, lower, upper };

/// Those with COLAMD come with global pivoting.
enum class Reordering : std::uint8_t { automatic, btf_colamd, colamd, amd, nested_dissection, none };

/// What a permutation of the columns makes greatest on the diagonal.
enum class Matching : std::uint8_t { none, count, least, least_by_bisection, sum, product, automatic };

enum class Pivoting : std::uint8_t { automatic, none, global_column, global_row, diagonal, local_block, bunch_kaufman };

/// What a solver tries, in this order, until its answer passes.
enum class Strategy : std::uint8_t { plain, matching, global_pivoting };
GNOMON_API std::string_view name_of(Strategy strategy);

/// Stops a solver's work from another thread or from a signal handler. Its call then throws Cancelled.
struct Cancellation {
  void request() noexcept { flag = 1; }
  void reset() noexcept { flag = 0; }

  std::atomic<int> flag = 0;
};

/// The two hybrid modes need a GPU. The rest only tune cuDSS.
struct CudssOptions {
  /// Keeps the factors in host memory, and at most `hybrid_device_bytes` of them on the GPU.
  bool hybrid_memory = false;
  std::optional<std::int64_t> hybrid_device_bytes{};
  bool register_host_memory = true;
  /// Gives small tasks to the CPU.
  bool hybrid_execution = false;
  /// The most entries of the factors under global pivoting.
  std::optional<std::int64_t> max_entries{};
  /// Of the elimination tree, from 2 to 20.
  std::optional<int> tree_levels{};
  bool superpanels = true;
  /// By default the one beside the library.
  std::string threading_layer{};
};

/// What is set here is kept, even where another choice would save the answer.
struct SolverOptions {
  MatrixType type = MatrixType::general;
  MatrixView view = MatrixView::full;
  /// Of the factors and the solutions. By default the matrix's, and at least float32.
  std::optional<Dtype> dtype{};
  /// With false nothing is probed, measured or escalated, and a solve on a GPU does not wait. A repeated solve can then
  /// be captured in a CUDA graph, which fixes the factors and the number of right-hand sides for good.
  bool check = true;
  /// The same bits for the same calls, on the same hardware with as many threads.
  bool deterministic = false;
  std::optional<Ordering> ordering{};
  Reordering reordering = Reordering::automatic;
  std::optional<Matching> matching{};
  Pivoting pivoting = Pivoting::automatic;
  /// From 0 to 1: how small a pivot may be beside the largest candidate.
  std::optional<double> pivot_threshold{};
  /// For the analysis on the host. With zero, the context's, or for a GPU as many as Context::cpu has.
  int threads = 0;
  /// Forces "klu" or "mumps" on the CPU. A GPU has "cudss".
  std::string provider{};
  CudssOptions cudss{};
  std::shared_ptr<Cancellation> cancellation{};
};

/// They only tune cuDSS, which replaces a pivot of the equilibrated matrix that is under its epsilon.
struct FactorizationOptions {
  std::optional<double> pivot_epsilon{};
  bool scale_pivot_epsilon = false;
};

struct SolveOptions {
  linalg::Form form = linalg::Form::plain;
  /// By default 10, and none for a solver that does not check.
  std::optional<int> max_refinement_steps{};
};

/// The errors are the worst of any column and member, in the infinity norm, and NaN if they were not measured.
struct SolveReport {
  /// |b - a x| / (|a| |x| + |b|)
  double backward_error = 0;
  /// |b - a x| / |b|
  double residual = 0;
  int refinement_steps = 0;
  Strategy strategy = Strategy::plain;
  /// The matrix is singular or nearly so, of which the factorisation warned.
  bool is_singular = false;
};

/// In bytes. "Kept" is what the factors hold, and "peak" what making them takes.
struct MemoryEstimate {
  std::int64_t device_kept = 0;
  std::int64_t device_peak = 0;
  std::int64_t host_kept = 0;
  std::int64_t host_peak = 0;
  std::int64_t hybrid_device_min = 0;
  std::int64_t hybrid_host_max = 0;
};

struct SolverInfo {
  std::string provider;
  /// Whose method made the ordering.
  std::string ordering;
  Strategy strategy = Strategy::plain;
  MemoryEstimate memory{};
  /// An estimate until there are factors. A symmetric factorisation counts one triangle.
  std::int64_t factor_entries = 0;
  std::int64_t perturbed_pivots = 0;
  std::int64_t superpanels = 0;
  /// How many patterns it has analysed.
  int analyses = 0;
};

/// The vectors that a solver can show. Permutations are int32, and list the rows or columns in their new order.
enum class Detail : std::uint8_t {
  // From the analysis.
  row_order,
  column_order,
  matching,
  // From the factorisation. The two orders include its exchanges.
  pivot_rows,
  pivot_columns,
  diagonal,
  row_scales,
  column_scales,
};

struct Inertia {
  std::int64_t positive;
  std::int64_t negative;
};

struct LogDeterminant {
  std::complex<double> sign;
  double logarithm;
};

/// The analysis of a pattern, and then the factors of a matrix. It holds a copy of the values, and no operand.
///
/// A batch is a tensor with leading axes, or a list of matrices of any orders. Every call but an unchecked solve waits
/// for the stream, and one solver takes one call at a time. After any exception it can factorise again.
class GNOMON_API Solver {
 public:
  Solver(const Context& context, const Tensor& a, const SolverOptions& options = {});
  Solver(const Context& context, std::span<const Tensor> a, const SolverOptions& options = {});
  Solver(Solver&& other) noexcept;
  Solver& operator=(Solver&& other) noexcept;
  ~Solver();

  /// The analysis is kept unless `a` has an entry where the first had none. Throws NumericalError for a matrix that is
  /// singular, not finite or, if it was said to be, not positive definite; and warns of one that is nearly singular.
  /// @{
  void factorize(const Context& context, const Tensor& a, const FactorizationOptions& options = {});
  void factorize(const Context& context, std::span<const Tensor> a, const FactorizationOptions& options = {});
  /// @}
  /// False before the first `factorize`, and after one that failed on the matrix's values.
  [[nodiscard]] bool has_factors() const;

  /// Ends with a backward error of at most 1e-14, or in single precision 1e-6, or throws NumericalError and leaves `x`
  /// as it was. `b` is a vector if it has one axis, and otherwise batches broadcast. `x` may be `b`.
  SolveReport solve(const Context& context, const ConstView& b, const View& x, const SolveOptions& options = {});
  /// With a vector or a matrix for each member of the batch.
  SolveReport solve(const Context& context, std::span<const ConstView> b, std::span<const View> x,
                    const SolveOptions& options = {});
  /// What `x` must be, laid out by columns.
  /// @{
  [[nodiscard]] Spec solution_for(const Spec& b) const;
  [[nodiscard]] std::vector<Spec> solutions_for(std::span<const Spec> b) const;
  /// @}

  /// Of a real symmetric or a Hermitian matrix. These two take a batch as one matrix, with the members on its diagonal,
  /// and may factorise again where the factors at hand do not tell.
  [[nodiscard]] Inertia inertia(const Context& context);
  [[nodiscard]] LogDeterminant slogdet(const Context& context);

  /// A host array. Throws ValueError, naming the detail, if the provider does not have it.
  [[nodiscard]] Array detail(const Context& context, Detail which);
  /// To give to another solver, or to write_ordering.
  [[nodiscard]] Ordering ordering(const Context& context);
  [[nodiscard]] SolverInfo info() const;
  [[nodiscard]] std::string describe() const;

 private:
  struct State;
  [[nodiscard]] State& state() const;

  std::shared_ptr<State> state_;
};

/// All three steps, in the dtype that holds both operands.
GNOMON_API Array solve(const Context& context, const Tensor& a, const ConstView& b, SolverOptions options = {},
                       SolveReport* report = nullptr);

/// a[kept, kept] - a[kept, rest] a[rest, rest]^-1 a[rest, kept], as a dense matrix in the order of `kept`. It comes
/// from checked solves with a[rest, rest], to which the options' ordering refers.
GNOMON_API Array schur_complement(const Context& context, const Tensor& a, std::span<const std::int64_t> kept,
                                  const SolverOptions& options = {});

}  // namespace gnomon::sparse

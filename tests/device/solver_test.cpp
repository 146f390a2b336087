// Every in-kernel solver, for each kind of team, judged by residuals in double precision.

#include <gnomon/device/solver.cuh>
#include <random>

#include "core/format.hpp"
#include "cuda/device.hpp"
#include "cuda/jit.hpp"
#include "support/lockstep.hpp"
#include "support/values.hpp"

namespace gnomon::device {
namespace {

// Code that is compiled here for the host, and kept as text for NVRTC.
#define FOR_BOTH(...) \
  __VA_ARGS__         \
  constexpr const char* shared_code = #__VA_ARGS__;

// clang-format off
FOR_BOTH(
// Each array is M x M, in row-major order.
enum Slab { general, definite, right, by_cholesky, by_lu, by_lu_adjoint, by_lu_unpivoted, by_triangle, by_tridiagonal,
            tall_solution, wide_solution, q_times_r, lq_adjoint, eigenvectors, eigenvalues, band_vectors, band_values,
            left_vectors, singular_values, right_vectors, by_ldl, triangle_times, summary, slabs };

template <class T, int M, int N, class Team>
GNOMON_INLINE void exercise(const Team& team, T* memory) {
  using Real = detail::RealOf<T>;
  const auto at = [&](Slab slab) { return memory + slab * M * M; };
  const auto loaded = [&](auto matrix, Slab slab) { matrix.load(at(slab), M); return matrix; };
  const auto solved = [&](auto b, Slab slab, const auto& solve) { solve(b); b.store(at(slab), M); };
  const auto store_values = [&](auto& values, Slab slab) {
    values.for_each([&](int i, int, const Real& value) { at(slab)[i * M] = detail::number<T>(value); });
  };
  const Matrix<T, N, N, Team> square(team);
  const auto b = loaded(Matrix<T, N, 2, Team>(team), right);
  const auto long_b = loaded(Matrix<T, M, 2, Team>(team), right);
  int failures = 0;

  auto a = loaded(square, definite);
  solved(b, by_triangle, [&](auto& x) { solve_triangular<Triangle::upper, Form::adjoint>(a, x); });
  solved(b, triangle_times, [&](auto& x) { multiply_triangular<Triangle::lower>(a, x); });
  failures += cholesky(a);
  solved(b, by_cholesky, [&](auto& x) { cholesky_solve(a, x); });
  a = loaded(square, definite);
  failures += lu_without_pivoting(a);
  solved(b, by_lu_unpivoted, [&](auto& x) { lu_solve<Form::transposed>(a, x); });
  a = loaded(square, definite);
  a.for_each([](int i, int j, T& element) { element = i == j ? T{} : element; });
  const auto blocks = ldl(a);
  failures += blocks.status;
  solved(b, by_ldl, [&](auto& x) { ldl_solve(a, blocks, x); });
  a = loaded(square, general);
  const Real mean = largest_row_mean(a);
  const auto pivots = lu(a);
  solved(b, by_lu, [&](auto& x) { lu_solve(a, pivots, x); });
  solved(b, by_lu_adjoint, [&](auto& x) { lu_solve<Form::adjoint>(a, pivots, x); });
  const Real condition = estimate_condition(
      a, mean, [&](auto& x) { lu_solve(a, x); }, [&](auto& x) { lu_solve<Form::adjoint>(a, x); });

  const auto band = [&](int offset) {
    auto column = square.new_column();
    column.for_each([&](int i, int, T& element) { element = at(definite)[i * M + (i + offset + N) % N]; });
    return column;
  };
  solved(b, by_tridiagonal, [&](auto& x) { failures += solve_tridiagonal(band(-1), band(0), band(1), x); });

  auto tall = loaded(Matrix<T, M, N, Team>(team), general);
  const auto wide = loaded(Matrix<T, N, M, Team>(team), general);
  solved(long_b, tall_solution, [&](auto& x) { auto copy = tall; failures += least_squares(copy, x); });
  solved(long_b, wide_solution, [&](auto& x) { auto copy = wide; failures += least_squares(copy, x); });
  const auto upper_of = [](auto matrix) {
    matrix.for_each([](int i, int j, T& element) { element = j >= i ? element : T{}; });
    return matrix;
  };
  const auto taus = qr(tall);
  solved(upper_of(tall), q_times_r, [&](auto& r) { qr_multiply(tall, taus, r); });
  auto lower = wide;
  const auto wide_taus = lq(lower);
  solved(upper_of(transpose(lower)), lq_adjoint, [&](auto& l) { lq_multiply<Form::adjoint>(lower, wide_taus, l); });

  auto values = square.template new_column<Real>();
  a = loaded(square, definite);
  solved(square, eigenvectors, [&](auto& vectors) { failures += eigh(a, values, vectors); });
  store_values(values, eigenvalues);
  auto beside = values;
  values.for_each([](int, int, Real& value) { value = 2; });
  beside.for_each([](int, int, Real& value) { value = -1; });
  set_identity(a);
  solved(a, band_vectors, [&](auto& vectors) { failures += tridiagonal_eigh(values, beside, vectors); });
  store_values(values, band_values);
  tall = loaded(tall, general);
  solved(tall, left_vectors, [&](auto& u) { failures += svd(tall, values, u, a); });
  store_values(values, singular_values);
  a.store(at(right_vectors), M);

  a = loaded(square, definite);
  a.for_each([](int i, int j, T& element) { element = i == 2 || j == 2 ? T{} : element; });
  auto copy = a;
  const int bad_pivots = 100 * cholesky(copy) + lu(a).status;
  if (team.rank() != 0) return;
  at(summary)[0] = detail::number<T>(failures + pivots.status);
  at(summary)[1] = detail::number<T>(bad_pivots);
  at(summary)[2] = detail::number<T>(condition);
})
// clang-format on

using gnomon::test::Number;

/// A matrix as a function of its indices.
struct Dense {
  int rows;
  int columns;
  std::function<Number(int, int)> at;

  [[nodiscard]] Dense adjoint() const {
    return {columns, rows, [*this](int i, int j) { return std::conj(at(j, i)); }};
  }
  [[nodiscard]] Dense kept(bool (*keeps)(int, int)) const {
    return {rows, columns, [*this, keeps](int i, int j) { return keeps(i, j) ? at(i, j) : 0; }};
  }
  friend Dense operator*(const Dense& a, const Dense& b) {
    std::vector<Number> product(1L * a.rows * b.columns);
    for (int index = 0; index < a.rows * b.columns; ++index) {
      for (int k = 0; k < a.columns; ++k) product[index] += a.at(index / b.columns, k) * b.at(k, index % b.columns);
    }
    return {a.rows, b.columns, [product, width = b.columns](int i, int j) { return product[i * width + j]; }};
  }
  [[nodiscard]] double norm() const {
    double sum = 0;
    for (int index = 0; index < rows * columns; ++index) sum += std::norm(at(index / columns, index % columns));
    return std::sqrt(sum);
  }
};

struct Trial {
  Dtype dtype;
  int m;
  int n;
  int members;

  [[nodiscard]] Array inputs(const Context& context) const {
    std::mt19937 random(static_cast<unsigned>(m));
    const Spec spec = Spec::contiguous(dtype, {members, slabs, m, m});
    const Context cpu = Context::cpu();
    std::vector<Number> all = gnomon::test::values_of(cpu, gnomon::test::random_array(cpu, spec, random), spec.shape);
    for (int member = 0; member < members; ++member) {
      Number* a = &all[1L * (member * slabs + definite) * m * m];
      for (int i = 0; i < m; ++i) {
        for (int j = 0; j <= i; ++j) a[i * m + j] = i == j ? 1.5 * n : std::conj(a[j * m + i]);
      }
    }
    return gnomon::test::array_of(context, Spec::contiguous(dtype, spec.shape, context.device()), all);
  }

  void judge(const Context& context, const Array& memory) const {
    const std::vector<Number> all = gnomon::test::values_of(context, memory, memory.shape());
    for (int member = 0; member < members; ++member) judge(&all[1L * member * slabs * m * m]);
  }

  void judge(const Number* memory) const {
    const auto slab = [&](Slab which, int rows, int columns) {
      return Dense{rows, columns,
                   [start = memory + 1L * which * m * m, this](int i, int j) { return start[i * m + j]; }};
    };
    const auto expect = [&](const char* what, const Dense& a, const Dense& x, const Dense& b) {
      const Dense product = a * x;
      const Dense error{b.rows, b.columns, [&](int i, int j) { return product.at(i, j) - b.at(i, j); }};
      EXPECT_LT(error.norm(), m * (real_dtype(dtype) == Dtype::float32 ? 0x1p-23 : 0x1p-52) * a.norm() * x.norm())
          << what;
    };
    const auto identity = [](int order) { return Dense{order, order, [](int i, int j) { return i == j ? 1 : 0; }}; };
    const auto expect_eigensystem = [&](const Dense& a, const Dense& vectors, const Dense& values) {
      expect("eigenvectors", a, vectors, {n, n, [&](int i, int j) { return vectors.at(i, j) * values.at(j, 0); }});
      expect("their orthogonality", vectors.adjoint(), vectors, identity(n));
      for (int i = 1; i < n; ++i) EXPECT_LE(values.at(i - 1, 0).real(), values.at(i, 0).real());
    };
    const Dense a = slab(general, n, n);
    const Dense h = slab(definite, n, n);
    const Dense b = slab(right, n, 2);
    const Dense tall = slab(general, m, n);
    const Dense wide = slab(general, n, m);
    expect("Cholesky", h, slab(by_cholesky, n, 2), b);
    expect("LDL", h.kept([](int i, int j) { return i != j; }), slab(by_ldl, n, 2), b);
    expect("a triangle's product", h.kept([](int i, int j) { return j <= i; }), b, slab(triangle_times, n, 2));
    expect("LU", a, slab(by_lu, n, 2), b);
    expect("LU's adjoint", a.adjoint(), slab(by_lu_adjoint, n, 2), b);
    expect("LU without pivoting", {n, n, [&](int i, int j) { return h.at(j, i); }}, slab(by_lu_unpivoted, n, 2), b);
    expect("a triangle", h.kept([](int i, int j) { return j <= i; }), slab(by_triangle, n, 2), b);
    expect("a band", h.kept([](int i, int j) { return std::abs(i - j) < 2; }), slab(by_tridiagonal, n, 2), b);
    expect("the least residual", tall.adjoint() * tall, slab(tall_solution, n, 2), tall.adjoint() * slab(right, m, 2));
    expect("the least norm", wide, slab(wide_solution, m, 2), b);
    expect("QR", slab(q_times_r, m, n), identity(n), tall);
    expect("LQ", slab(lq_adjoint, m, n), identity(n), wide.adjoint());
    expect_eigensystem(h, slab(eigenvectors, n, n), slab(eigenvalues, n, 1));
    expect_eigensystem({n, n, [](int i, int j) { return i == j ? 2 : -int{std::abs(i - j) == 1}; }},
                       slab(band_vectors, n, n), slab(band_values, n, 1));
    const Dense u = slab(left_vectors, m, n);
    expect("the SVD", tall, slab(right_vectors, n, n),
           {m, n, [&](int i, int j) { return u.at(i, j) * slab(singular_values, n, 1).at(j, 0); }});
    expect("its U", u.adjoint(), u, identity(n));
    const Dense notes = slab(summary, 1, 3);
    EXPECT_EQ(notes.at(0, 0), 0.0);
    EXPECT_EQ(notes.at(0, 1), 303.0);
    EXPECT_THAT(notes.at(0, 2).real(), ::testing::AllOf(::testing::Gt(1), ::testing::Lt(1e6)));
  }
};

TEST(DeviceSolverOnHost, ByOneThread) {
  const Trial trial{Dtype::float32, 7, 5, 1};
  const Array memory = trial.inputs(Context::cpu());
  exercise<float, 7, 5>(ThreadTeam(), memory.data<float>());
  trial.judge(Context::cpu(), memory);
}

TEST(DeviceSolverOnHost, ByATeamWithinItsSharedMemory) {
  using T = Complex<double>;
  using Team = BlockTeam<3, std::function<void()>>;
  constexpr std::size_t used = Team::shared_memory_size<T, 8> / sizeof(T);
  const Trial trial{Dtype::complex128, 8, 5, 1};
  // A missing barrier shows in one order of the threads or in the other.
  for (const bool reversed : {false, true}) {
    const Array memory = trial.inputs(Context::cpu());
    std::vector<T> shared(2 * used, {NAN, NAN});
    gnomon::test::run_in_lockstep(Team::size, [&](unsigned turn, const std::function<void()>& barrier) {
      exercise<T, 8, 5>(Team(reversed ? Team::size - 1 - turn : turn, shared.data(), barrier),
                        static_cast<T*>(memory.data()));
    });
    trial.judge(Context::cpu(), memory);
    EXPECT_TRUE(
        std::all_of(shared.begin() + used, shared.end(), [](const T& element) { return std::isnan(element.re); }));
  }
}

struct KernelCase {
  const char* name;
  Trial trial;
  int team_size;

  [[nodiscard]] cuda::KernelSource source() const {
    const std::string type = cuda::device_type(trial.dtype);
    const std::string team = team_size == 1   ? "ThreadTeam()"
                             : team_size > 32 ? text("BlockTeam<{}>(threadIdx.x, shared)", team_size)
                                              : text("WarpTeam<{}>(threadIdx.x)", team_size);
    return {.name = "exercise_all",
            .code = text(R"(#include <gnomon/device/solver.cuh>
using namespace gnomon::device;
{0}
extern "C" __global__ void __launch_bounds__(64) exercise_all({1}* memory) {{
  __shared__ __align__(16) char shared[BlockTeam<64>::shared_memory_size<{1}, {2}>];
  exercise<{1}, {2}, {3}>({4}, memory + threadIdx.x / {5} * slabs * {2} * {2});
}})",
                         shared_code, type, trial.m, trial.n, team, team_size)};
  }
};

class DeviceSolverKernel : public ::testing::TestWithParam<KernelCase> {};

TEST_P(DeviceSolverKernel, Compiles) {
  if (!cuda::can_compile()) GTEST_SKIP() << "no NVRTC";
  EXPECT_FALSE(cuda::compile_to_cubin(GetParam().source(), 90).empty());
}

TEST_P(DeviceSolverKernel, SolvesOnTheGpu) {
  gnomon::test::require_gpu();
  if (IsSkipped() || HasFatalFailure()) return;
  const Context gpu = Context::cuda();
  const Array memory = GetParam().trial.inputs(gpu);
  const auto kernel = cuda::Kernel::load(gpu.device(), GetParam().source());
  const cuda::DeviceScope scope(gpu.device());
  const void* address = memory.data();
  kernel->launch(gpu, 1, 64, {static_cast<const void*>(&address)});
  GetParam().trial.judge(gpu, memory);
}

INSTANTIATE_TEST_SUITE_P(, DeviceSolverKernel,
                         ::testing::Values(KernelCase{"Thread", {Dtype::complex64, 4, 3, 64}, 1},
                                           KernelCase{"PartOfAWarp", {Dtype::float64, 9, 7, 16}, 4},
                                           KernelCase{"HalfAWarp", {Dtype::float64, 18, 5, 4}, 16},
                                           KernelCase{"Warp", {Dtype::complex128, 8, 6, 2}, 32},
                                           KernelCase{"Block", {Dtype::float32, 40, 6, 1}, 64}),
                         [](const auto& named) { return named.param.name; });

}  // namespace
}  // namespace gnomon::device

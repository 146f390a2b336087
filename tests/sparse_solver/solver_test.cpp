#include <dlfcn.h>

#include <gnomon/sparse.hpp>
#include <thread>

#include "sparse_solver/engine.hpp"
#include "support/process.hpp"
#include "support/streams.hpp"
#include "support/values.hpp"

namespace gnomon::sparse {
namespace {

using gnomon::test::elements_of;
using gnomon::test::throws;
using ::testing::DoubleNear;
using ::testing::Each;

/// The lower triangle of the Laplacian on a cube, and the right-hand side whose solution is all ones.
struct Cube {
  Cube(const Context& context, int side) {
    const int order = side * side * side;
    std::vector<int> rows;
    std::vector<int> columns;
    std::vector<double> values;
    std::vector<double> sums(order, 6);
    for (int i = 0; i < order; ++i) {
      for (const int step : {side * side, side, 1, 0}) {
        if (step > 0 && i / step % side == 0) continue;
        rows.push_back(i);
        columns.push_back(i - step);
        values.push_back(step == 0 ? 6 : -1);
        if (step > 0) sums[i] -= 1, sums[i - step] -= 1;
      }
    }
    a.push_back(
        copy_to(context, Tensor::coo(Context::cpu(), {order, order}, {view(rows), view(columns)}, view(values))));
    b = gnomon::copy_to(context, view(sums));
    x = empty(context, b.spec());
  }

  void expect_solved(const Context& context, Solver& solver) const {
    solver.factorize(context, a.front());
    EXPECT_LE(solver.solve(context, b, x).backward_error, 1e-14);
    EXPECT_THAT(elements_of<double>(context, x), Each(DoubleNear(1, 1e-11)));
  }

  std::vector<Tensor> a;
  Array b;
  Array x;
};

SolverOptions definite() { return {.type = MatrixType::spd, .view = MatrixView::lower}; }

class SparseSolver : public gnomon::test::DeviceTest {
 protected:
  void SetUp() override {
    DeviceTest::SetUp();
    if (device().is_cpu() && !direct::mumps_status().found) GTEST_SKIP() << direct::mumps_status().advice;
  }
};
GNOMON_ON_EACH_DEVICE(SparseSolver);

TEST_P(SparseSolver, SolvesInOneCallAndInSteps) {
  const Context here = context();
  const Cube cube(here, 6);
  SolveReport report{.backward_error = 1};
  const Array x = solve(here, cube.a.front(), cube.b, definite(), &report);
  EXPECT_THAT(elements_of<double>(here, x), Each(DoubleNear(1, 1e-13)));
  EXPECT_LE(report.backward_error, 1e-14);

  Solver first(here, cube.a, definite());
  EXPECT_THAT([&] { first.solve(here, cube.b, cube.x); }, throws<ValueError>("factorize first"));
  Solver solver = std::move(first);
  solver.factorize(here, cube.a);
  solver.solve(here, std::array<ConstView, 1>{cube.b}, std::array<View, 1>{cube.x}, {.form = linalg::Form::transposed});
  EXPECT_THAT(elements_of<double>(here, cube.x), Each(DoubleNear(1, 1e-13)));
  EXPECT_EQ(solver.inertia(here).positive, 216);
  const Array narrow = empty(here, Dtype::float32, {216});
  const Array complex = empty(here, Dtype::complex128, {216});
  EXPECT_THAT([&] { solver.solve(here, std::array<ConstView, 1>{cube.b}, std::array<View, 1>{narrow}); },
              throws<TypeError>("x is float32"));
  EXPECT_THAT([&] { solver.solve(here, complex, cube.x); }, throws<TypeError>("a wider dtype"));
  EXPECT_THAT([&] { solver.factorize(here, Cube(here, 5).a); }, throws<ValueError>("the analysis had (216, 216)"));
}

TEST_P(SparseSolver, OutOfMemoryGivesTheEstimateAndLeavesItUsable) {
  const auto pool = std::make_shared<MemoryPool>(context().allocator());
  const Context limited = context().with_allocator(pool);
  const Cube cube(context(), 30);
  {
    Solver solver(limited, cube.a.front(), definite());
    const MemoryEstimate memory = solver.info().memory;
    EXPECT_GT(std::max(memory.device_peak, memory.host_peak), 8 * solver.info().factor_entries);
    pool->set_limit(pool->bytes_in_use() + (4 << 20));
    EXPECT_THAT([&] { solver.factorize(limited, cube.a.front()); }, throws<MemoryError>("with an estimate of"));
    pool->set_limit(MemoryPool::unlimited);
    cube.expect_solved(limited, solver);
  }
  EXPECT_EQ(pool->bytes_in_use(), 0);
}

TEST_P(SparseSolver, CanBeCancelledAtAnyTimeAndGoesOn) {
  const Context here = context();
  const Cube cube(here, 32);
  SolverOptions options = definite();
  options.cancellation = std::make_shared<Cancellation>();
  Solver solver(here, cube.a.front(), options);
  for (const int milliseconds : {0, 8, 40}) {
    const std::jthread other([&] {
      std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
      options.cancellation->request();
    });
    const auto keep_on = [&] {
      while (true) solver.factorize(here, cube.a.front());
    };
    EXPECT_THROW(keep_on(), Cancelled);
    EXPECT_THROW(Solver(here, cube.a.front(), options), Cancelled);
    options.cancellation->reset();
    cube.expect_solved(here, solver);
  }
}

class SparseSolverOnTheCpu : public ::testing::Test {
 protected:
  static void solve_by_mumps() {
    const Context cpu = Context::cpu();
    const Cube cube(cpu, 16);
    SolverOptions options = definite();
    options.provider = "mumps";
    options.reordering = Reordering::nested_dissection;
    Solver solver(cpu, cube.a.front(), options);
    cube.expect_solved(cpu, solver);
  }
};

TEST_F(SparseSolverOnTheCpu, WorksAfterAFork) {
  if (!direct::mumps_status().found) GTEST_SKIP() << "no MUMPS";
  solve_by_mumps();
  EXPECT_TRUE(gnomon::test::passes_in_forked_child(solve_by_mumps));
}

TEST_F(SparseSolverOnTheCpu, WorksBesideMpiAndScalapack) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "the sanitizers refuse deep binding";
#endif
  constexpr const char* scalapack = "libscalapack-openmpi.so.2.2";
  if (dlopen(scalapack, RTLD_LAZY | RTLD_LOCAL) == nullptr) GTEST_SKIP() << "no " << scalapack;
  gnomon::test::expect_in_new_process([] {
    ASSERT_NE(dlopen(scalapack, RTLD_NOW | RTLD_GLOBAL), nullptr);
    ASSERT_NE(dlopen("libmpi_mpifh.so.40", RTLD_NOW | RTLD_GLOBAL), nullptr);
    solve_by_mumps();
  });
}

class SparseSolverOnTheGpu : public gnomon::test::GpuTest {};

TEST_F(SparseSolverOnTheGpu, EachStepMayHaveItsOwnStream) {
  for (const bool checks : {true, false}) {
    const Context usual = Context::cuda();
    const Cube cube(usual, 12);
    usual.synchronize();
    SolverOptions options = definite();
    options.check = checks;
    Solver solver(gnomon::test::NonBlockingStream().context(), cube.a.front(), options);
    for (int round = 0; round < 2; ++round) {
      const gnomon::test::NonBlockingStream stream;
      const Context& gpu = stream.context();
      const Array values = zeros(gpu, Dtype::float64, {cube.a.front().stored()});
      const Array b = zeros(gpu, Dtype::float64, cube.b.shape());
      stream.stall();
      copy(gpu, cube.a.front().values(), values);
      solver.factorize(gpu, cube.a.front().with_values(values));
      stream.stall();
      copy(gpu, cube.b, b);
      solver.solve(gpu, b, b);
      EXPECT_THAT(elements_of<double>(gpu, b), Each(DoubleNear(1, 1e-12)));
      if (!checks) continue;
      static_cast<void>(
          stream.capture([&] { EXPECT_THAT([&] { solver.solve(gpu, b, b); }, throws<ValueError>("CUDA graph")); }));
    }
  }
}

TEST_F(SparseSolverOnTheGpu, AGraphRepeatsAnUncheckedSolveAndOutlivesTheSolver) {
  const gnomon::test::NonBlockingStream stream;
  const Context& gpu = stream.context();
  const Cube cube(gpu, 12);
  const Array b = zeros(gpu, Dtype::float64, cube.b.shape());
  const Array x = zeros(gpu, Dtype::float64, cube.b.shape());
  const Array two = zeros(gpu, Dtype::float64, {cube.b.shape()[0], 2});
  SolverOptions options = definite();
  options.check = false;
  std::optional<Solver> solver(std::in_place, gpu, cube.a.front(), options);
  solver->factorize(gpu, cube.a.front());
  const auto solve = [&] { solver->solve(gpu, b, x); };
  static_cast<void>(stream.capture([&] { EXPECT_THAT(solve, throws<ValueError>("solve once")); }));
  solve();
  const auto replay = stream.capture(solve);
  replay();
  solve();
  EXPECT_THAT(elements_of<double>(gpu, x), Each(0));
  EXPECT_THAT([&] { solver->solve(gpu, two, two); }, throws<ValueError>("a CUDA graph holds it"));
  EXPECT_THAT([&] { solver->factorize(gpu, cube.a.front()); }, throws<ValueError>("a CUDA graph holds its factors"));
  solver.reset();
  clear_plan_cache();
  copy(gpu, cube.b, b);
  replay();
  EXPECT_THAT(elements_of<double>(gpu, x), Each(DoubleNear(1, 1e-12)));
}

TEST(SparseSolverKernels, Compile) {
  if (!cuda::can_compile()) GTEST_SKIP() << "NVRTC is not installed";
  namespace passes = direct::passes;
  for (const char* name :
       {passes::StartRows::name, passes::Gather::name, passes::Equilibrate::name, passes::Scale::name,
        passes::Residual::name, passes::Correct::name, passes::DrawProbe::name}) {
    EXPECT_FALSE(cuda::compile_to_cubin(direct::pass_kernel(name, Dtype::float32), 75).empty());
    EXPECT_FALSE(cuda::compile_to_cubin(direct::pass_kernel(name, Dtype::complex128), 90).empty());
  }
}

}  // namespace
}  // namespace gnomon::sparse

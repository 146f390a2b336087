// Every kernel compiles, and our declarations of LAPACK are its header's.

#include "dense/crew_step.hpp"
#include "dense/kernels/members.cuh"
#include "dense/lapack_library.hpp"
#include "dense/member_step.hpp"
#include "dense/small.hpp"
#include "support/devices.hpp"

#if __has_include(<lapack.h>)
#include <lapack.h>
#endif

namespace gnomon::linalg::dense {
namespace {

using namespace kernels::dense;

TEST(DenseKernels, CompileForMembers) {
  if (!cuda::can_compile()) GTEST_SKIP() << "no NVRTC";
  bool complex = false;
  for (const char* name : {FillIn::name,         PermuteRows::name,
                           InvertOrder::name,    OrderOfExchanges::name,
                           ListAddresses::name,  MakeHermitian::name,
                           DrawSketch::name,     RowMeans::name,
                           LargestRowMean::name, ColumnSquares::name,
                           JudgePivots::name,    JudgeCholesky::name,
                           Probe::name,          kernels::dense::LogDeterminant::name,
                           Exponentiate::name,   FactorLdl::name,
                           SplitBlocks::name,    ExchangeEarlierColumns::name,
                           SolveBlocks::name,    ExpandBlocks::name,
                           ScaleDown::name,      ScaleUp::name,
                           UnpackPairs::name,    DivideOrDrop::name,
                           JudgeResidual::name,  Add::name,
                           Normalize::name,      JudgeOrthogonality::name,
                           RedoDoubtfulLu::name, FactorQr::name,
                           MultiplyByQ::name,    Tridiagonalize::name,
                           TearBand::name,       SolveLeaves::name,
                           Deflate::name,        FindRoots::name,
                           FindWeights::name,    FindMixes::name,
                           SortValues::name,     GatherVectors::name,
                           NegateValues::name,   TurnColumns::name,
                           MakeHeadroom::name,   UndoHeadroom::name}) {
    complex = !complex;
    EXPECT_FALSE(cuda::compile_to_cubin(member_kernel(name, complex ? Dtype::complex64 : Dtype::float64), 90).empty());
  }
}

TEST(DenseKernels, CompileForSmallMatrices) {
  if (!cuda::can_compile()) GTEST_SKIP() << "no NVRTC";
  const auto compile = [](Kind kind, Fill fill, int order, Dtype dtype, std::initializer_list<Port> ports,
                          int architecture = 90, bool broadcasts_and_refines = false) {
    Job job{kind, fill, order, order, kind == Kind::qr, true, false, true, Pencil::b_times_a, 1, {}};
    job.broadcasts = job.refines = broadcasts_and_refines;
    for (const Port port : ports) {
      const int width = port >= Port::order || port == extra || port == values || port == residuals ? 1 : order;
      job.ports[port] = {true, port == b, port != u, order, width, 1LL * order * width, width, 1};
    }
    EXPECT_FALSE(cuda::compile_to_cubin(gpu_job(job, dtype, 100).source, architecture).empty());
  };
  compile(Kind::lu, Fill::general, 3, Dtype::float32, {a, b, x, l, u, order, sign, Port::log}, 75);
  compile(Kind::lu, Fill::symmetric, 7, Dtype::complex128, {a, x, factors, order, Port::norm});
  compile(Kind::lu, Fill::general, 17, Dtype::float64, {factors, order, b, x, Port::norm, condition});
  compile(Kind::cholesky, Fill::hermitian, 9, Dtype::complex64, {a, b, x});
  compile(Kind::qr, Fill::general, 9, Dtype::float64, {a, q, u, extra, b, x});
  compile(Kind::upper, Fill::unit_upper, 2, Dtype::float64, {a, b, x});
  compile(Kind::eigh, Fill::hermitian, 6, Dtype::complex64, {a, values, q});
  compile(Kind::svd, Fill::general, 5, Dtype::float64, {a, values, q, v});
  compile(Kind::svd, Fill::general, 7, Dtype::complex64, {a, values, b, x, residuals, rank, unitary, positive});
  compile(Kind::eigh, Fill::hermitian, 9, Dtype::float64, {a, metric, values, q});
  compile(Kind::ldl, Fill::symmetric, 7, Dtype::complex64, {a, b, x, scattered_l, d, order});
  compile(Kind::lu, Fill::general, 13, Dtype::float32, {a, permutation, inverse_order, sign});
  compile(Kind::qr, Fill::general, 5, Dtype::complex128, {a, b, x}, 90, true);
}

TEST(DenseKernels, CompileForCrews) {
  if (!cuda::can_compile()) GTEST_SKIP() << "no NVRTC";
  for (const cuda::KernelSource& source : {crew_kernel(CrewKind::eig, Dtype::float32, {32, 1, true}),
                                           crew_kernel(CrewKind::eigh, Dtype::complex64, {1024, 8, false}),
                                           crew_kernel(CrewKind::newton_schulz, Dtype::float64, {1, 1, true})})
    EXPECT_FALSE(cuda::compile_to_cubin(source, 90).empty());
}

#if __has_include(<lapack.h>)
/// True if ours has as many pointers, and then as many lengths of strings.
template <int Count, int Letters, class... Theirs>
constexpr bool agrees(const lapack::Routine<Count, Letters>* /*ours*/, void (* /*theirs*/)(Theirs...)) {
  return (int{std::is_pointer_v<Theirs>} + ...) == Count + 1 &&
         (int{std::is_same_v<Theirs, std::size_t>} + ...) == Letters;
}

template <class Ours, class... Theirs>
constexpr bool is_like = (agrees(static_cast<const Ours*>(nullptr), static_cast<Theirs*>(nullptr)) && ...);

#define THEIRS(name) decltype(LAPACK_GLOBAL(name, name))

TEST(LapackInterface, IsTheHeaders) {
  using namespace lapack;
  EXPECT_TRUE((is_like<Getrf, THEIRS(sgetrf), THEIRS(zgetrf)> && is_like<Potrf, THEIRS(spotrf), THEIRS(zpotrf)>));
  EXPECT_TRUE((is_like<Sytrf, THEIRS(ssytrf), THEIRS(zsytrf), THEIRS(zhetrf)> &&
               is_like<Geqrf, THEIRS(sgeqrf), THEIRS(zgeqrf)>));
  EXPECT_TRUE((is_like<Orgqr, THEIRS(sorgqr), THEIRS(zungqr)> && is_like<Ormqr, THEIRS(sormqr), THEIRS(zunmqr)>));
  EXPECT_TRUE((is_like<Syevd, THEIRS(ssyevd)> && is_like<Heevd, THEIRS(zheevd)>));
  EXPECT_TRUE((is_like<Syevr, THEIRS(ssyevr)> && is_like<Heevr, THEIRS(zheevr)>));
  EXPECT_TRUE((is_like<Geev, THEIRS(sgeev), THEIRS(zgeev)>));
  EXPECT_TRUE((is_like<RealGesdd, THEIRS(sgesdd)> && is_like<ComplexGesdd, THEIRS(zgesdd)>));
}
#else
TEST(LapackInterface, IsTheHeaders) { GTEST_SKIP() << "no lapack.h"; }
#endif

}  // namespace
}  // namespace gnomon::linalg::dense

#include <gnomon/linalg.hpp>

#include "core/os.hpp"
#include "distributed/ranks.hpp"
#include "distributed/solvers/cusolvermp_library.hpp"

#if __has_include(<cusolverMp.h>) && __has_include(<nccl.h>) && __has_include(<cusolverDn.h>)
#include <cusolverMp.h>
#endif

namespace gnomon::distributed {
namespace {

using linalg::Form;
using linalg::Method;
using linalg::Triangle;
using test::Number;
using test::throws;

constexpr std::array dtypes{Dtype::float32, Dtype::float64, Dtype::complex64, Dtype::complex128};

class DistributedSolve : public test::RanksTest {
 protected:
  const Context host = Context::cpu(1);

  static double tolerance(Dtype dtype) { return real_dtype(dtype) == Dtype::float32 ? 1e-4 : 1e-12; }

  /// Why ScaLAPACK or cuSOLVERMp cannot serve, or nothing.
  static std::string obstacle() {
    const Array one = test::filled(context(), Dtype::float64, {1, 1}, 1);
    try {
      const Factorization factors(context(), ranks(), Operand(one, Distribution::replicated({1, 1}, size())),
                                  {.dense = {.provider = device().is_cpu() ? "scalapack" : "cusolvermp"}});
    } catch (const Error& error) {
      const bool lacks_nccl = device().is_cuda() && (size() > 1 || GetParam().ends_with("staged"));
      EXPECT_THAT(error.what(), ::testing::HasSubstr(lacks_nccl ? "cuSOLVERMp needs NCCL" : "was not found"));
      EXPECT_FALSE(device().is_cuda() && !lacks_nccl && os::environment("GNOMON_REQUIRE_GPU") == "1") << error.what();
      return error.what();
    }
    return {};
  }

  /// Small blocks make many steps.
  DenseOptions some_options() { return below(3) == 0 ? DenseOptions{} : DenseOptions{.block = 2 + below(4)}; }

  Array changed(const ConstView& whole, const std::function<Number(std::int64_t, std::int64_t, Number)>& change) {
    std::vector<Number> values = test::values_of(host, whole, whole.shape());
    for (std::int64_t at = 0; at < std::ssize(values); ++at)
      values[at] = change(at / whole.shape()[1], at % whole.shape()[1], values[at]);
    return test::array_of(host, Spec::contiguous(whole.dtype(), whole.shape()), values);
  }

  /// It is well conditioned, and so is each triangle, mirrored or not.
  Array regular(Dtype dtype, std::int64_t m, std::int64_t n) {
    const Array random = random_whole(dtype, {m, n});
    return changed(random,
                   [&](auto i, auto j, Number value) { return i == j ? value + 3.0 : value / std::sqrt(m + n); });
  }

  Array with_nan_outside(const ConstView& whole, Triangle kept) {
    return changed(whole, [&](auto i, auto j, Number value) {
      return i == j || (i > j) == (kept == Triangle::lower) ? value : Number(NAN, NAN);
    });
  }

  Distributed<Array> anyhow(const ConstView& whole) { return share_of(whole, random_distribution(whole.shape())); }
  Distributed<Array> room(Dtype dtype, const Dims& shape) {
    const Array zero = zeros(host, dtype, shape);
    return anyhow(zero);
  }

  void check_solves(const Array& a, const linalg::Structure& structure, Method method) {
    const Distributed<Array> own = anyhow(a);
    const Factorization factors(context(), ranks(), {own, structure}, {.method = method, .dense = some_options()});
    EXPECT_EQ(structure == linalg::Structure{} ? error_of(own, a) : 0, 0);
    for (const std::int64_t sides : {-1, 2, 11}) {
      const auto form = static_cast<Form>(method == Method::lu && device().is_cuda() ? 0 : below(3));
      const std::int64_t rows = a.shape()[form == Form::plain ? 0 : 1];
      const Array b = random_whole(a.dtype(), sides < 0 ? Dims{rows} : Dims{rows, sides});
      const Array expected = linalg::solve(host, {a, structure}, b, {.method = method, .form = form});
      const Distributed<Array> given = anyhow(b);
      const Distributed<Array> x = factors.solve(context(), given, form);
      EXPECT_LT(error_of(x, expected), tolerance(a.dtype())) << factors.describe() << sides << " sides";
    }
  }
};

#define REQUIRE_PROVIDER() \
  if (const std::string why = obstacle(); !why.empty()) GTEST_SKIP() << why

TEST_P(DistributedSolve, Triangular) {
  for (const Dtype dtype : dtypes) {
    for (const std::int64_t n : {2, 19}) {
      const Array full = regular(dtype, n, n);
      const auto triangle = static_cast<Triangle>(below(2));
      check_solves(with_nan_outside(full, triangle), linalg::triangular(full, triangle, below(2) == 0).structure, {});
    }
  }
}

TEST_P(DistributedSolve, ByLuCholeskyAndQr) {
  REQUIRE_PROVIDER();
  for (const Dtype dtype : dtypes) {
    for (const std::int64_t n : {below(3), std::int64_t{17}}) {
      const Array a = regular(dtype, n, n);
      const auto triangle = static_cast<Triangle>(below(2));
      // Its rows are reversed, so it needs pivoting.
      check_solves(n == 0 ? a : to_host(host, a.sliced(0, n - 1, n, -1)), {}, Method::lu);
      check_solves(with_nan_outside(a, triangle), linalg::hermitian(a, triangle).structure, Method::cholesky);
      check_solves(below(2) == 0 ? regular(dtype, n + 9, n) : regular(dtype, n, n + 9), {}, Method::qr);
    }
  }
}

TEST_P(DistributedSolve, InPlace) {
  REQUIRE_PROVIDER();
  const Array a = regular(Dtype::float64, 13, 13);
  const Array b = random_whole(Dtype::float64, {13, 3});
  const linalg::LuFactors lu = linalg::lu(host, a);
  const std::vector<Number> l = test::values_of(host, lu.l, a.shape());
  const Array packed = changed(lu.u, [&](auto i, auto j, Number value) { return i > j ? l[i * 13 + j] : value; });
  const Array expected = linalg::solve(host, a, b);
  const Distribution cyclic = Distribution::block_cyclic({13, 13}, {{size(), 1}}, {4, 4});
  const Distributed<Array> source = share_of(a, cyclic);
  const Array by_columns = gnomon::empty(context(), Spec::ordered(a.dtype(), source.local.shape(), {1, 0}, device()));
  copy(context(), source.local, by_columns);
  for (const Distributed<Array>& own : {Distributed(by_columns, cyclic), anyhow(a)}) {
    const Distributed<Array> x = anyhow(b);
    Factorization::in_place(context(), ranks(), own).solve(context(), x, x);
    EXPECT_LT(error_of(own, packed), 1e-14);
    EXPECT_LT(error_of(x, expected), 1e-14);
  }
}

TEST_P(DistributedSolve, CholeskyAndQrFactors) {
  REQUIRE_PROVIDER();
  for (const Dtype dtype : dtypes) {
    const std::int64_t n = 1 + below(20);
    const auto triangle = static_cast<Triangle>(below(2));
    const Array full = regular(dtype, n, n);
    const Array a = with_nan_outside(full, triangle);
    const Distributed<Array> own = anyhow(a);
    const Distributed<Array> factor = room(dtype, {n, n});
    cholesky(context(), ranks(), hermitian(own, triangle), factor, some_options());
    const Array expected = linalg::cholesky(host, linalg::hermitian(a, triangle), {triangle});
    EXPECT_LT(error_of(factor, expected), tolerance(dtype));

    const Array any = regular(dtype, 1 + below(20), n);
    const linalg::QrFactors both = linalg::qr(host, any);
    const std::array shares{anyhow(any), room(dtype, both.q->shape()), room(dtype, both.r.shape())};
    qr(context(), ranks(), shares[0], shares[1], shares[2], some_options());
    // The signs of Q's columns are free.
    const Distribution whole = Distribution::replicated(both.r.shape(), size());
    const Distributed<Array> r = redistribute(context(), ranks(), shares[2], whole);
    const Array found = to_host(context(), r.local);
    const std::vector<Number> signs = test::values_of(host, found, found.shape());
    const std::vector<Number> usual = test::values_of(host, both.r, found.shape());
    const auto turn = [&](std::int64_t i) { return std::polar(1.0, std::arg(signs[i * n + i] / usual[i * n + i])); };
    const Array turned_r = changed(both.r, [&](auto i, auto, Number value) { return value * turn(i); });
    const Array turned_q = changed(*both.q, [&](auto, auto j, Number value) { return value / turn(j); });
    EXPECT_LT(error_of(shares[1], turned_q), tolerance(dtype));
    EXPECT_LT(error_of(shares[2], turned_r), tolerance(dtype));
  }
}

TEST_P(DistributedSolve, Eigenproblems) {
  REQUIRE_PROVIDER();
  for (int turn = 0; turn < 12; ++turn) {
    const Dtype dtype = dtypes.at(turn % 4);
    const std::int64_t n = turn < 4 ? 1 + below(3) : 21;
    const auto triangle = static_cast<Triangle>(below(2));
    const std::array full{random_whole(dtype, {n, n}), regular(dtype, n, n)};
    const std::array whole{with_nan_outside(full[0], triangle), with_nan_outside(full[1], triangle)};
    const std::array own{anyhow(whole[0]), anyhow(whole[1]), room(dtype, {n, n})};
    const linalg::StructuredView a = linalg::hermitian(whole[0], triangle);
    const std::optional<Operand> b = turn / 4 % 2 == 0 ? std::optional<Operand>(own[1]) : std::nullopt;
    const Array expected = (b ? linalg::eigh(host, a, whole[1]) : linalg::eigh(host, a)).values;
    const Distributed<Array> values =
        empty(context(), ranks(), real_dtype(dtype), Distribution::replicated({n}, size()));
    for (const bool with_vectors : {false, true}) {
      eigh(context(), ranks(), hermitian(own[0], triangle), b, values.local,
           with_vectors ? std::optional<Distributed<View>>(own[2]) : std::nullopt, some_options());
      EXPECT_LT(error_of(values, expected), tolerance(dtype)) << turn;
    }
    // V^H a V is the diagonal of the values.
    const Distribution everywhere = Distribution::replicated({n, n}, size());
    const Distributed<Array> gathered = redistribute(context(), ranks(), own[2], everywhere);
    const Array vectors = to_host(context(), gathered.local);
    const Array product = linalg::matmul(a, linalg::StructuredView(vectors));
    const Array projected = linalg::matmul(vectors.permuted({1, 0}).conjugated(), product);
    const std::vector<Number> diagonal = test::values_of(host, expected, {n});
    const Array wanted = changed(projected, [&](auto i, auto j, Number) { return i == j ? diagonal[i] : 0; });
    const Array back = copy_to(context(), projected);
    EXPECT_LT(error_of({back, everywhere}, wanted), tolerance(dtype)) << turn;
  }
}

TEST_P(DistributedSolve, Polar) {
  for (const Dtype dtype : dtypes) {
    const Array a = regular(dtype, 1 + below(12), 1 + below(12));
    const bool left = below(2) == 0;
    const linalg::PolarFactors expected = linalg::polar(host, a, {.left = left});
    const std::array own{anyhow(a), room(dtype, a.shape()), room(dtype, expected.p.shape())};
    EXPECT_LT(polar(context(), ranks(), own[0], own[1], own[2], {left, some_options()}), 12);
    EXPECT_LT(error_of(own[1], expected.u), tolerance(dtype));
    EXPECT_LT(error_of(own[2], expected.p), tolerance(dtype));
  }
}

TEST_P(DistributedSolve, AFailureIsEveryRanks) {
  REQUIRE_PROVIDER();
  const Array good = regular(Dtype::float64, 12, 12);
  const auto failure = [&](Method method, const Array& a) {
    return [=, own = share_of(a, Distribution::slabs(a.shape(), size()))] {
      const Factorization factors(context(), ranks(), own, {.method = method, .dense = {.block = 2}});
    };
  };
  const Array singular = changed(good, [](auto, auto j, Number value) { return j == 7 ? 0 : value; });
  EXPECT_THAT(failure(Method::lu, singular), throws<NumericalError>("a is singular: pivot 8 of 12 is zero"));
  EXPECT_THAT(failure(Method::qr, singular), throws<NumericalError>("pivot 8 of 12 is zero"));
  EXPECT_THAT(failure(Method::cholesky, singular), throws<NumericalError>("pivot 8 of 12 is not positive"));
  const Array spoilt = changed(good, [](auto i, auto j, Number value) { return i == 11 && j == 3 ? NAN : value; });
  const std::string where = "on rank " + std::to_string(size() - 1) + ": a holds NaN or infinity at (11, 3)";
  EXPECT_THAT(failure(Method::lu, spoilt), throws<NumericalError>(size() > 1 || is_looped() ? where : "holds NaN"));
}

TEST_P(DistributedSolve, KeepsWithinFourShares) {
  if (device().is_cuda() || is_looped()) GTEST_SKIP() << "for the memory of CPUs, with messages between ranks alone";
  const std::int64_t n = 96;
  const Distribution rows = Distribution::slabs({n, n}, size());
  const Array whole = regular(Dtype::float32, n, n);
  const std::array own{share_of(whole, rows), share_of(whole, rows), share_of(whole, rows)};
  // The operands and the results are the first of the four.
  const auto limited = [&](std::size_t shares) {
    return context().with_memory_limit(3 * shares * own[0].local.spec().bytes());
  };
  const DenseOptions small{.block = 4, .provider = "scalapack"};
  EXPECT_NO_THROW(polar(limited(3), ranks(), own[0], own[1], own[2], {.dense = small}));
  REQUIRE_PROVIDER();
  for (const Method method : {Method::lu, Method::cholesky, Method::qr})
    EXPECT_NO_THROW(Factorization(limited(1), ranks(), own[0], {.method = method, .dense = small}));
  const Array values = gnomon::empty(host, Dtype::float32, {n});
  EXPECT_NO_THROW(eigh(limited(2), ranks(), own[0], {}, values, own[1], small));
  const Context starved = rank() == size() - 1 ? context().with_memory_limit(1000) : context();
  EXPECT_THAT([&] { Factorization(starved, ranks(), own[0], {.dense = small}); },
              throws<MemoryError>("on rank " + std::to_string(size() - 1)));
}

sparse::Tensor tensor_of(const ConstView& dense) {
  const Context host = Context::cpu(1);
  return sparse::convert(host, sparse::Tensor::dense(host, dense), sparse::formats::csr());
}

/// The last rank unwinds past its solver, and must not wait for the others, which never end theirs.
[[gnu::noinline]] void abandon_solver(const Context& context, const Communicator& ranks, const SparseOperand& a) {
  auto doomed = std::make_unique<SparseSolver>(context, ranks, a);
  const auto unwind = [&] {
    const std::unique_ptr<SparseSolver> last = std::move(doomed);
    throw ValueError("alone");
  };
  if (ranks.rank() == ranks.size() - 1) {
    EXPECT_THAT(unwind, throws<ValueError>("alone"));
  }
  static_cast<void>(doomed.release());
}

// Sequential MUMPS has stand-ins for MPI and ScaLAPACK, and the parallel one's names. This program links MPI.
TEST_P(DistributedSolve, SparseBesideTheSequentialSolver) {
  using sparse::MatrixType;
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  // These allow no deep binding.
  const std::string sequential = "klu";
#else
  const std::string sequential = "mumps";
#endif
  for (int round = 0; round < 16; ++round) {
    const int turn = round / 2;
    const bool gathers = round % 2 == 1;
    const Dtype dtype = dtypes.at(turn % 4);
    const std::int64_t n = turn == 5 ? 2 : 23;
    const auto type = turn < 4 ? MatrixType::general : turn % 3 == 0 ? MatrixType::symmetric : MatrixType::hpd;
    const Array full = regular(dtype, n, n);
    const Array a = changed(full, [](auto i, auto j, Number value) {
      return i == j ? value.real() : (i * 7 + j * 3) % 5 == 0 ? value : 0;
    });
    const Distributed<Array> share = anyhow(a);
    const Array on_host = to_host(context(), share.local);
    const SparseOperand own{tensor_of(on_host), share.distribution};
    if (device().is_cuda()) {
      EXPECT_THAT([&] { SparseSolver(context(), ranks(), own); }, throws<ValueError>("MUMPS runs on CPUs"));
      return;
    }
    std::optional<SparseSolver> solver;
    const Array b = random_whole(dtype, turn % 2 == 0 ? Dims{n} : Dims{n, 18});
    Array expected;
    try {
      solver.emplace(context(), ranks(), own, SparseSolverOptions{type, sparse::MatrixView::lower, {}, gathers});
      const auto view = turn < 4 ? sparse::MatrixView::full : sparse::MatrixView::lower;
      expected = sparse::solve(host, tensor_of(a), b, {.type = type, .view = view, .provider = sequential});
    } catch (const LibraryError& error) {
      EXPECT_THAT(error.what(), ::testing::HasSubstr("apt install"));
      GTEST_SKIP() << error.what();
    }
    solver->factorize(context(), own);
    const Distributed<Array> x = anyhow(b);
    EXPECT_LE(solver->solve(context(), x, x).backward_error, tolerance(dtype) / 100);
    EXPECT_LT(error_of(x, expected), tolerance(dtype)) << turn;
    EXPECT_EQ(solver->info().analyses, 1);
    EXPECT_EQ(solver->info().provider, gathers || size() == 1 ? "mumps" : "scalapack");
    EXPECT_TRUE(solver->has_factors());
    if (round == 0) abandon_solver(context(), ranks(), own);
  }
}

TEST_P(DistributedSolve, SparsePatternsAreOrderedWhereTheyLie) {
  if (device().is_cuda()) GTEST_SKIP() << "MUMPS runs on CPUs";
  const std::int64_t side = 33;
  const std::int64_t n = side * side;
  const Array a = changed(zeros(host, Dtype::float64, {n, n}), [&](auto i, auto j, Number /*zero*/) -> Number {
    return i == j ? 5 : std::abs(i - j) == 1 || std::abs(i - j) == side ? -1 : 0;
  });
  const Distributed<Array> share = share_of(a, Distribution::slabs({n, n}, size()));
  const SparseOperand own{tensor_of(share.local), share.distribution};
  std::optional<SparseSolver> solver;
  try {
    solver.emplace(context(), ranks(), own);
  } catch (const LibraryError& error) {
    EXPECT_THAT(error.what(), ::testing::HasSubstr("apt install"));
    GTEST_SKIP() << error.what();
  }
  solver->factorize(context(), own);
  const Array expected = random_whole(Dtype::float64, {n});
  const Distributed<Array> x = anyhow(linalg::matmul(host, {a, expected}).d);
  solver->solve(context(), x, x);
  EXPECT_LT(error_of(x, expected), 1e-14);
  if (size() > 1) {
    EXPECT_THAT(solver->info().ordering, ::testing::AnyOf("PT-Scotch", "ParMETIS"));
  }
}

GNOMON_ON_RANKS(DistributedSolve);

#ifdef CUSOLVERMP_VERSION
/// Pointers are alike, and enumerations are as the integers of their size.
template <class Result, class... Arguments>
constexpr std::array<std::size_t, sizeof...(Arguments) + 1> sizes_in(Result (* /*function*/)(Arguments...)) {
  return {sizeof(Result), (std::is_pointer_v<Arguments> ? 0 : sizeof(Arguments))...};
}
#endif

TEST(CusolvermpInterface, IsTheHeaders) {
#ifndef CUSOLVERMP_VERSION
  GTEST_SKIP() << "cusolverMp.h is not installed";
#else
#define SAME_CALL(name, ...) \
  static_assert(sizes_in(decltype(mp::Interface::name){}) == sizes_in(decltype(&cusolverMp##name){}))
  GNOMON_MP_OTHERS(SAME_CALL);
  GNOMON_MP_ROUTINES(SAME_CALL);
#define SAME_QUERY(name, ...) SAME_CALL(name##_bufferSize)
  GNOMON_MP_ROUTINES(SAME_QUERY);
  EXPECT_EQ(
      (std::vector<int>{mp::real32, mp::real64, mp::complex32, mp::complex64, mp::plain, mp::transpose,
                        mp::conjugate_transpose, mp::by_columns, mp::by_rows, mp::lower, mp::left, mp::first_pencil}),
      (std::vector<int>{CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F, CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C,
                        CUSOLVERMP_GRID_MAPPING_COL_MAJOR, CUSOLVERMP_GRID_MAPPING_ROW_MAJOR, CUBLAS_FILL_MODE_LOWER,
                        CUBLAS_SIDE_LEFT, CUSOLVER_EIG_TYPE_1}));
#endif
}

}  // namespace
}  // namespace gnomon::distributed

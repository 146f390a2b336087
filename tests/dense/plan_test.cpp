// The C++ interface. The Python tests judge the accuracy.

#include <gnomon/linalg.hpp>
#include <thread>

#include "support/streams.hpp"
#include "support/values.hpp"

namespace gnomon::linalg {
namespace {

using enum Dtype;
using gnomon::test::Number;
using gnomon::test::throws;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::vector<Number> values(const Context& context, const ConstView& array) {
  return gnomon::test::values_of(context, array, array.shape());
}

double distance(const Context& context, const ConstView& array, const std::vector<Number>& expected) {
  const std::vector<Number> found = values(context, array);
  double sum = found.size() == expected.size() ? 0 : INFINITY;
  for (std::size_t i = 0; i < std::min(found.size(), expected.size()); ++i) sum += std::norm(found[i] - expected[i]);
  return std::sqrt(sum);
}

/// `diagonal` on the diagonal and -1 beside it, with the right-hand side whose solution is ones.
struct Band {
  Band(const Context& context, std::int64_t n, double diagonal, std::int64_t members = 1) : ones(members * n, 1) {
    std::vector<Number> matrix(members * n * n);
    std::vector<Number> sums(members * n);
    for (std::int64_t at = 0; at < std::ssize(matrix); ++at) {
      const std::int64_t gap = std::abs(at / n % n - at % n);
      sums[at / n] += matrix[at] = gap == 0 ? diagonal : gap == 1 ? -1 : 0;
    }
    a = gnomon::test::array_of(context, Spec::contiguous(float64, {members, n, n}), matrix);
    b = gnomon::test::array_of(context, Spec::contiguous(float64, {members, n, 1}), sums);
  }

  Array a;
  Array b;
  std::vector<Number> ones;
};

class Dense : public gnomon::test::DeviceTest {
 protected:
  static Array matrix(const Dims& shape, const std::vector<Number>& elements) {
    return gnomon::test::array_of(context(), Spec::contiguous(float64, shape), elements);
  }
  static void expect_near(const ConstView& array, const std::vector<Number>& expected) {
    EXPECT_LT(distance(context(), array, expected), 1e-13) << ::testing::PrintToString(values(context(), array));
  }
};
GNOMON_ON_EACH_DEVICE(Dense);

TEST_P(Dense, SolvesAndMeasures) {
  const Context here = context();
  const Array a = matrix({2, 2}, {1, 2, 4, 2});
  const Array b = matrix({2}, {5, 8});
  expect_near(solve(here, a, b), {1, 2});
  expect_near(solve(here, a, b, {.form = Form::transposed}), {11.0 / 3, 1.0 / 3});
  expect_near(solve(here, triangular(a, Triangle::upper), b), {-3, 4});
  expect_near(solve(here, symmetric(a, Triangle::upper), b, {.method = Method::ldl}), {3, 1});
  expect_near(inverse(here, a), {-1.0 / 3, 1.0 / 3, 2.0 / 3, -1.0 / 6});
  expect_near(determinant(here, a), {-6});
  expect_near(slogdet(here, a).logarithm, {std::log(6.0)});
  expect_near(estimate_condition(here, a), {5});
  const LeastSquares fit = least_squares(here, a.sliced(1, 1, 1), b);
  expect_near(fit.solution, {3.25});
  expect_near(fit.residuals, {4.5});

  const std::string vendor = here.device().is_cpu() ? "lapack" : "cusolver";
  EXPECT_THAT(Factorization(here, a, {.provider = vendor}).describe(), ::testing::HasSubstr(vendor));
  const Factorization factors(here, a);
  EXPECT_THAT(factors.describe(), ::testing::Not(::testing::HasSubstr(vendor)));
  expect_near(factors.inverse(here), values(here, inverse(here, a)));
  expect_near(factors.slogdet(here).sign, {-1});
  expect_near(factors.estimate_condition(here), {5});
  expect_near(factors.solve(here, b, Form::adjoint), {11.0 / 3, 1.0 / 3});
  factors.solve(here, b, b);
  expect_near(b, {1, 2});
}

TEST_P(Dense, Decomposes) {
  const Context here = context();
  const Array a = matrix({2, 2}, {5, 3, 3, 5});
  const double root = std::sqrt(5.0);
  expect_near(cholesky(here, a, {.result = Triangle::upper}), {root, 3 / root, 0, 4 / root});
  expect_near(lu(here, a).u, {5, 3, 0, 3.2});
  expect_near(lu(here, a).p.value(), {0, 1});
  expect_near(ldl(here, a).d, {5, 0, 0, 3.2});
  const QrFactors parts = qr(here, a);
  expect_near(matmul(parts.q.value(), parts.r), values(here, a));
  expect_near(eigh(here, a, {.first = 1}).values, {8});
  expect_near(eigh(here, a, a).values, {1, 1});
  const Eigensystem upper = subset_by_value(here, eigh(here, a), 3, 9);
  expect_near(upper.values, {8});
  EXPECT_EQ(upper.vectors.value().shape(), (Dims{2, 1}));
  expect_near(eig(here, triangular(a), {.vectors = false}).values, {5, 5});
  expect_near(svd(here, a, {.vectors = SvdOptions::Vectors::none}).s, {8, 2});
  expect_near(randomized_svd(here, a, {.rank = 1}).s, {8});
  expect_near(polar(here, a).u, {1, 0, 0, 1});
}

TEST_P(Dense, TakesLists) {
  const Context here = context();
  const std::array arrays{matrix({1, 1}, {4}), matrix({2, 2}, {5, 3, 3, 5}), matrix({2, 2}, {1, 2, 2, 4})};
  const std::array sides{matrix({1}, {8}), matrix({2}, {8, 8})};
  const std::vector<StructuredView> all(arrays.begin(), arrays.end());
  const std::vector<ConstView> b(sides.begin(), sides.end());
  const auto regular = std::span(all).first(2);
  expect_near(solve_each(here, regular, b)[0], {2});
  expect_near(solve_each(here, factorize_each(here, regular), b)[1], {1, 1});
  expect_near(run_each(here, EighOptions{}, all)[1][0], {2, 8});
  EXPECT_THAT([&] { factorize_each(here, all); }, throws<NumericalError>("pivot 2 of 2 is zero (in item 2)"));
  EXPECT_THAT([&] { solve_each(here, all, b); }, throws<ValueError>("a has 3 items and b 2"));
  std::vector<Array> statuses;
  expect_near(run_each(here, InverseOptions{}, all, {}, &statuses)[0][0], {0.25});
  EXPECT_THAT(gnomon::test::elements_of<int>(here, statuses[2]), ElementsAre(2));
}

TEST_P(Dense, ABatchOfSmallMatricesIsOneStep) {
  const Spec square = Spec::contiguous(float64, {8, 5, 5}, context().device());
  const auto expect_one_step = [&](const DenseTask& task, const Spec& a, const std::optional<Spec>& b = {}) {
    // The second hands over the statuses.
    const std::string words = DensePlan(context(), task, {.a = a, .b = b}).describe();
    EXPECT_THAT(words, ::testing::AllOf(HasSubstr("step 2"), ::testing::Not(HasSubstr("step 3"))));
  };
  for (const Method method : {Method::lu, Method::cholesky, Method::ldl, Method::qr})
    expect_one_step(SolveOptions{.method = method}, square, square);
  for (const DenseTask& task : std::initializer_list<DenseTask>{
           InverseOptions{}, DeterminantOptions{}, CholeskyOptions{}, LdlOptions{}, EighOptions{.first = 1}})
    expect_one_step(task, square);
  expect_one_step(EighOptions{}, square, square);
  for (const std::int64_t columns : {3, 7}) {
    const Spec oblong = Spec::contiguous(float64, {8, 5, columns}, context().device());
    expect_one_step(LeastSquaresOptions{}, oblong, square);
    for (const DenseTask& task :
         std::initializer_list<DenseTask>{LuOptions{}, QrOptions{}, SvdOptions{}, PolarOptions{}})
      expect_one_step(task, oblong);
  }
}

TEST_P(Dense, ThrowsWarnsOrReturnsStatuses) {
  const Array a = matrix({3, 2, 2}, {1, 0, 0, 1, 1, 0, 0, 1e-20, 1, 2, 2, 4});
  EXPECT_THAT([&] { inverse(context(), a); },
              throws<NumericalError>("inverse: member 2 of a is singular: pivot 2 of 2"));
  std::string warning;
  const MessageHandler before = set_warning_handler([&](std::string_view message) { warning = message; });
  Array statuses;
  inverse(context(), a, {}, &statuses);
  EXPECT_THAT(gnomon::test::elements_of<int>(context(), statuses),
              ElementsAre(Status::succeeded, Status::ill_conditioned, 2));
  EXPECT_EQ(warning, "");
  inverse(context(), a.sliced(0, 0, 2));
  set_warning_handler(before);
  EXPECT_THAT(warning, HasSubstr("member 1 of a is singular to working precision"));
}

TEST_P(Dense, RefinesInMixedPrecisionOrFallsBack) {
  for (const std::int64_t n : {8, 100}) {
    const double singular = 2 * std::cos(std::acos(-1.0) / static_cast<double>(n + 1));
    for (const double gap : {0.01, 1e-9}) {
      const Band band(context(), n, singular + gap, 4);
      const DensePlan plan(context(), SolveOptions{.mixed_precision = true}, {.a = band.a.spec(), .b = band.b.spec()});
      const Array x = empty(context(), plan.output());
      const IterationReport report = plan.execute(context(), {band.a, band.b}, {x});
      EXPECT_EQ(report.fell_back, gap < 1e-7);
      EXPECT_TRUE(report.fell_back || (report.steps > 0 && report.steps < 5)) << report.steps;
      EXPECT_LT(distance(context(), x, band.ones), 1e-13 / gap);
    }
  }
}

TEST_P(Dense, NewtonSchulzConvergesOrFallsBack) {
  for (const auto& [corner, provider] : {std::pair{1e-3, ""}, {0.0, ""}, {1e-3, "small"}, {0.0, "small"}}) {
    const Array a = matrix({2, 2}, {0, 1, corner, 0});
    const DensePlan plan(context(), PolarOptions{.newton_schulz = true}, {.a = a.spec(), .provider = provider});
    const Array u = empty(context(), plan.outputs()[0]);
    const Array p = empty(context(), plan.outputs()[1]);
    EXPECT_EQ(plan.execute(context(), {a}, {u, p}).fell_back, corner == 0);
    expect_near(p, {corner, 0, 0, 1});
  }
}

TEST_P(Dense, APlanChecksItsOperandsAndAllocatesNothingGivenAWorkspace) {
  const Band band(context(), 40, 3, 2);
  const DensePlan plan(context(), SolveOptions{}, {.a = band.a.spec(), .b = band.b.spec()});
  EXPECT_THAT(plan.describe(), HasSubstr("getrf"));
  const Array x = empty(context(), plan.output());
  const Array room = empty(context(), uint8, {static_cast<std::int64_t>(plan.workspace_bytes())});
  plan.execute(context().with_memory_limit(0), {band.a, band.b}, {x}, {room.data(), plan.workspace_bytes()});
  expect_near(x, band.ones);
  EXPECT_THAT([&] { plan.execute(context(), {band.a}, {x}); }, throws<ValueError>("b is missing"));
  EXPECT_THAT([&] { plan.execute(context(), {band.a, band.b}, {x, x}); }, throws<ValueError>("arrays for 2 results"));
  EXPECT_THAT([&] { plan.execute(context(), {band.b, band.b}, {x}); }, throws<ValueError>("but the plan is for"));
  EXPECT_THAT([&] { plan.execute_unchecked(context(), {band.a, band.b}, {x}, x); },
              throws<TypeError>("the statuses are float64"));
  EXPECT_THAT([&] { solve(context(), diagonal(band.b), band.b); }, throws<ValueError>("a must be general"));
}

TEST_P(Dense, NoResultDependsOnWhatMemoryHeldBefore) {
  const Context here = context();
  const auto filled_with = [&](std::uint8_t byte, const Spec& spec) {
    const Dims bytes{static_cast<std::int64_t>(spec.bytes())};
    const Array one = copy_to(here, view(&byte, {1}));
    Array array = empty(here, spec);
    copy(here, one.broadcast(bytes), view(static_cast<std::uint8_t*>(array.data()), bytes, here.device()));
    return array;
  };
  for (const auto& [n, members] : {std::pair{2, 1}, {40, 3}, {170, 1}}) {
    const Band band(here, n, 3, members);
    for (const DenseTask& task :
         std::vector<DenseTask>{InverseOptions{}, InverseOptions{Method::ldl}, CholeskyOptions{},
                                QrOptions{QrOptions::Mode::complete}, EighOptions{.first = 1}, EigOptions{false},
                                EigOptions{}, SvdOptions{}, SvdOptions{SvdOptions::Vectors::none}}) {
      const DensePlan plan(here, task, {.a = band.a.spec()});
      const auto last_result = [&](std::uint8_t byte) {
        const Array room =
            filled_with(byte, Spec::contiguous(uint8, {static_cast<std::int64_t>(plan.workspace_bytes())}));
        std::vector<Array> results;
        for (const Spec& spec : plan.outputs()) results.push_back(filled_with(byte, spec));
        plan.execute(here, {band.a}, {results.begin(), results.end()}, {room.data(), plan.workspace_bytes()});
        return results.back();
      };
      EXPECT_LT(distance(here, last_result(0xff), values(here, last_result(0))), 1e-9) << plan.describe();
    }
  }
}

TEST_P(Dense, ThreadsOnStreamsOfTheirOwnAgree) {
  std::vector<std::jthread> threads;
  threads.reserve(8);
  for (int thread = 0; thread < 8; ++thread) {
    threads.emplace_back([thread, where = device()] {
      std::optional<gnomon::test::NonBlockingStream> stream;
      const Context own = where.is_cuda() ? stream.emplace().context() : Context::cpu();
      for (int round = 0; round < 12; ++round) {
        const Band band(own, round % 2 == 0 ? 6 : 150, 3 + thread, 1 + round % 4 / 2 * 7);
        const Method method = std::array{Method::lu, Method::cholesky, Method::qr}.at(round % 3);
        EXPECT_LT(distance(own, solve(own, band.a, band.b, {.method = method}), band.ones), 1e-13);
      }
    });
  }
}

class DenseOnTheGpu : public gnomon::test::GpuTest {};

TEST_F(DenseOnTheGpu, TheUncheckedFormCanBeCaptured) {
  const gnomon::test::NonBlockingStream stream;
  const Context& gpu = stream.context();
  for (const auto& [n, members] : {std::pair{8, 100}, {50, 4}, {200, 1}, {2100, 1}}) {
    for (const Method method : {Method::lu, Method::cholesky, Method::ldl, Method::qr}) {
      const Band band(gpu, n, 3, members);
      const Array a = zeros(gpu, float64, band.a.shape());
      const DensePlan plan(gpu, SolveOptions{.method = method}, {.a = a.spec(), .b = band.b.spec()});
      EXPECT_EQ(plan.describe().find("step 3") == std::string::npos, n == 8) << plan.describe();
      const Array x = empty(gpu, plan.output());
      const Array statuses = empty(gpu, plan.statuses());
      const auto replay = stream.capture([&] {
        EXPECT_THAT([&] { plan.execute(gpu, {a, band.b}, {x}); }, throws<ValueError>("use the unchecked form"));
        plan.execute_unchecked(gpu, {a, band.b}, {x}, statuses);
      });
      replay();
      EXPECT_THAT(gnomon::test::elements_of<int>(gpu, statuses), ::testing::Each(1)) << plan.describe();
      stream.stall();
      copy(gpu, band.a, a);
      replay();
      EXPECT_LT(distance(gpu, x, band.ones), 1e-13);
      EXPECT_THAT(gnomon::test::elements_of<int>(gpu, statuses), ::testing::Each(0));
    }
  }
}

/// A plan with arrays for its results.
struct Prepared {
  Prepared(const Context& gpu, const DenseTask& task, const DenseSpecs& specs)
      : plan(gpu, task, specs), statuses(empty(gpu, plan.statuses())) {
    for (const Spec& spec : plan.outputs()) results.push_back(empty(gpu, spec));
  }
  void queue(const Context& gpu, const DenseOperands& operands) const {
    plan.execute_unchecked(gpu, operands, {results.begin(), results.end()}, statuses);
  }

  DensePlan plan;
  Array statuses;
  std::vector<Array> results;
};

TEST_F(DenseOnTheGpu, ABatchOfSmallMatricesIsOneKernel) {
  const gnomon::test::NonBlockingStream stream;
  const Context& gpu = stream.context();
  const auto expect_one_kernel = [&](const DenseTask& task, const ConstView& a,
                                     const std::optional<ConstView>& b = {}) {
    const Prepared prepared(gpu, task, {.a = a.spec(), .b = b ? std::optional(b->spec()) : std::nullopt});
    EXPECT_EQ(stream.count_kernels([&] { prepared.queue(gpu, {a, b}); }), 1) << prepared.plan.describe();
  };
  for (const std::int64_t n : {3, 32}) {
    const Array a = empty(gpu, float64, {6, 1, n, n});
    const Array b = empty(gpu, float64, {6, 50, n, 1});
    for (const DenseTask& task :
         std::vector<DenseTask>{EigOptions{}, EigOptions{false}, PolarOptions{.newton_schulz = true}})
      expect_one_kernel(task, a);
    expect_one_kernel(SolveOptions{.mixed_precision = true}, a, a.sliced(3, 0, 1));
    expect_one_kernel(SolveOptions{}, a, b);
    // At order 32 these would take a minute to compile.
    if (n == 32) break;
    for (const DenseTask& task :
         std::vector<DenseTask>{SolveOptions{}, SolveOptions{.mixed_precision = true}, LeastSquaresOptions{}}) {
      expect_one_kernel(task, a, b);
      expect_one_kernel(task, a.sliced(0, 0, 1), b);
    }
  }
}

TEST_F(DenseOnTheGpu, SpectraOfAnyOrderCanBeCaptured) {
  const gnomon::test::NonBlockingStream stream;
  const Context& gpu = stream.context();
  for (const auto& [n, members] : {std::pair{40, 3}, {300, 1}}) {
    const Band band(gpu, n, 3, members);
    const auto expect_captured = [&](const DenseTask& task, std::size_t result, const std::vector<Number>& expected,
                                     const std::optional<ConstView>& b = {}) {
      const Array a = zeros(gpu, float64, band.a.shape());
      const Prepared prepared(gpu, task, {.a = a.spec(), .b = b ? std::optional(b->spec()) : std::nullopt});
      const auto replay = stream.capture([&] { prepared.queue(gpu, {a, b}); });
      copy(gpu, band.a, a);
      replay();
      std::vector<Number> found = values(gpu, prepared.results.at(result).sliced(0, members - 1, 1));
      std::ranges::sort(found, {}, [](const Number& value) { return value.real(); });
      ASSERT_EQ(found.size(), expected.size());
      for (std::size_t i = 0; i < found.size(); ++i)
        ASSERT_LT(std::abs(found[i] - expected[i]), 1e-12) << prepared.plan.describe();
      EXPECT_THAT(gnomon::test::elements_of<int>(gpu, prepared.statuses), ::testing::Each(0));
    };
    std::vector<Number> spectrum(n);
    for (int k = 0; k < n; ++k) spectrum[k] = 3 - 2 * std::cos(std::acos(-1.0) * (k + 1) / (n + 1));
    const std::vector<Number> ones(n, 1);
    std::vector<Number> identity(static_cast<std::size_t>(n) * (n - 1));
    identity.insert(identity.end(), ones.begin(), ones.end());
    expect_captured(EigOptions{}, 0, spectrum);
    expect_captured(EighOptions{}, 0, spectrum);
    expect_captured(EighOptions{}, 0, ones, band.a);
    expect_captured(SvdOptions{}, 1, spectrum);
    expect_captured(RandomizedSvdOptions{.rank = n}, 1, spectrum);
    expect_captured(LeastSquaresOptions{}, 0, ones, band.b);
    expect_captured(PolarOptions{}, 0, identity);
  }
}

TEST_F(DenseOnTheGpu, UncheckedSpectraLeaveTheStreamBusy) {
  const gnomon::test::NonBlockingStream stream;
  const Context& gpu = stream.context();
  for (const auto& [n, members] : {std::pair{48, 8}, {150, 3}, {400, 1}, {1000, 1}, {2100, 1}}) {
    const Band band(gpu, n, 3, members);
    for (const DenseTask& task : std::vector<DenseTask>{EigOptions{}, EighOptions{}, SvdOptions{}}) {
      if (n > 400 && std::holds_alternative<EigOptions>(task)) continue;
      const Prepared prepared(gpu, task, {.a = band.a.spec()});
      prepared.queue(gpu, {band.a});
      const auto queue = [&] { prepared.queue(gpu, {band.a}); };
      // That has more launches than CUDA's queue holds, so it is a capture that shows that nothing synchronises.
      if (n > 1000 && std::holds_alternative<SvdOptions>(task)) {
        EXPECT_NO_THROW(stream.capture(queue)());
      } else {
        EXPECT_TRUE(stream.returns_while_held(queue)) << prepared.plan.describe();
      }
    }
  }
}

TEST_F(DenseOnTheGpu, ACheckedCallTakesNoWorkspaceForTheUncheckedForm) {
  const Context gpu = Context::cuda();
  const Band band(gpu, 1500, 3, 1);
  const SvdOptions only_values{.vectors = SvdOptions::Vectors::none};
  const Context tight = gpu.with_memory_limit(DensePlan(gpu, only_values, {.a = band.a.spec()}).workspace_bytes() - 1);
  Array statuses;
  EXPECT_THROW(svd(tight, band.a, only_values, &statuses), MemoryError);
  EXPECT_LT(distance(gpu, svd(tight, band.a, only_values).s, values(gpu, svd(gpu, band.a, only_values, &statuses).s)),
            1e-10);
}

TEST_F(DenseOnTheGpu, UncheckedIterationsCanBeCaptured) {
  const gnomon::test::NonBlockingStream stream;
  const Context& gpu = stream.context();
  const Band band(gpu, 50, 3, 2);
  const Array statuses = empty(gpu, int32, {2});
  const DensePlan refined(gpu, SolveOptions{.mixed_precision = true}, {.a = band.a.spec(), .b = band.b.spec()});
  const Array x = empty(gpu, refined.output());
  stream.capture([&] { EXPECT_TRUE(refined.execute_unchecked(gpu, {band.a, band.b}, {x}, statuses).fell_back); })();
  EXPECT_LT(distance(gpu, x, band.ones), 1e-13);

  // The first is positive definite, so it is its own P, and the second has a column of zeros.
  const std::vector<Number> first = values(gpu, band.a.sliced(0, 0, 1));
  copy(gpu, zeros(gpu, float64, {1, 50, 1}), band.a.sliced(0, 1, 1).sliced(2, 7, 1));
  const DensePlan plan(gpu, PolarOptions{.newton_schulz = true}, {.a = band.a.spec()});
  const Array u = empty(gpu, plan.outputs()[0]);
  const Array p = empty(gpu, plan.outputs()[1]);
  stream.capture([&] { EXPECT_EQ(plan.execute_unchecked(gpu, {band.a}, {u, p}, statuses).steps, 100); })();
  EXPECT_LT(distance(gpu, p.sliced(0, 0, 1), first), 1e-13);
  EXPECT_THAT(gnomon::test::elements_of<int>(gpu, statuses), ElementsAre(Status::succeeded, Status::not_converged));
}

}  // namespace
}  // namespace gnomon::linalg

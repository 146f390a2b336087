// Pruning, checking and compressing. sweep_test.cpp multiplies.

#include <bit>
#include <gnomon/linalg.hpp>
#include <thread>

#include "cuda/device.hpp"
#include "matmul/cusparselt_library.hpp"
#include "support/matmul_reference.hpp"
#include "support/streams.hpp"
#include "support/values.hpp"

namespace gnomon::linalg {
namespace {

using enum Dtype;
using gnomon::test::Number;
using gnomon::test::throws;
using ::testing::Each;
using ::testing::HasSubstr;

std::vector<Number> values(const Context& context, const ConstView& array) {
  return gnomon::test::values_of(context, array, array.shape());
}

Array random_matrix(const Context& context, Dtype dtype, const Dims& shape) {
  std::mt19937 random(static_cast<unsigned>(shape.back()));
  return gnomon::test::random_array(context, Spec::contiguous(dtype, shape), random);
}

double sum_of_magnitudes(const std::vector<Number>& numbers) {
  double sum = 0;
  for (const Number number : numbers) sum += std::abs(number);
  return sum;
}

class TwoFour : public gnomon::test::DeviceTest {};
GNOMON_ON_EACH_DEVICE(TwoFour);

TEST_P(TwoFour, StripsKeepTheLargestTwoAndOfEqualsTheEarlier) {
  const Array x =
      gnomon::test::array_of(context(), Spec::contiguous(float16, {3, 4}), {1, -4, 3, 2, 5, 5, -5, 5, 1, 2, NAN, 3});
  EXPECT_FALSE(is_two_four(context(), x));
  const std::vector<Number> across =
      values(context(), prune_two_four(context(), x.permuted({1, 0}), Pruning::strip, 0).permuted({1, 0}));
  prune_two_four(context(), x, x);
  EXPECT_TRUE(is_two_four(context(), x));
  for (std::vector<Number> kept : {values(context(), x), across}) {
    EXPECT_TRUE(std::isnan(std::exchange(kept[10], 7).real()));
    EXPECT_EQ(kept, (std::vector<Number>{0, -4, 3, 0, 5, 5, 0, 0, 0, 0, 7, 3}));
  }
}

TEST_P(TwoFour, TilesKeepTheLargestSumThatIsSparseBothWays) {
  const Array x = random_matrix(context(), int8, {20, 4, 4});
  const Array pruned = prune_two_four(context(), x, Pruning::tile);
  EXPECT_TRUE(is_two_four(context(), pruned, -1) && is_two_four(context(), pruned, -2));
  for (int member = 0; member < 20; ++member) {
    const std::vector<Number> tile = values(context(), x.sliced(0, member, 1));
    double best = 0;
    for (unsigned mask = 0; mask < 1 << 16; ++mask) {
      const auto has_two = [&](int i) {
        return std::popcount(mask & 15U << 4 * i) == 2 && std::popcount(mask & 0x1111U << i) == 2;
      };
      if (!std::ranges::all_of(std::array{0, 1, 2, 3}, has_two)) continue;
      double sum = 0;
      for (unsigned i = 0; i < 16; ++i) sum += (mask >> i & 1) * std::abs(tile[i]);
      best = std::max(best, sum);
    }
    EXPECT_EQ(sum_of_magnitudes(values(context(), pruned.sliced(0, member, 1))), best);
  }
}

TEST_P(TwoFour, PrunesAsTheCpuDoesAndCompressesWithoutLoss) {
  for (const Dtype dtype : {int8, float8_e4m3, float8_e5m2, float16, bfloat16, float32, float64}) {
    for (const Pruning pruning : {Pruning::strip, Pruning::tile}) {
      const Array x = random_matrix(context(), dtype, {96, 160});
      const Array pruned = prune_two_four(context(), x, pruning);
      const Array on_host = to_host(context(), x);
      EXPECT_EQ(values(context(), pruned), values(Context::cpu(), prune_two_four(Context::cpu(), on_host, pruning)));
      const TwoFourMatrix compressed(context(), pruned);
      EXPECT_EQ(values(context(), compressed.dense(context())), values(context(), pruned));
      EXPECT_EQ(values(context(), compressed.transposed().dense(context())),
                values(context(), pruned.permuted({1, 0})));
    }
  }
}

TEST_P(TwoFour, SumsOfInt8AreExact) {
  const Array x = prune_two_four(context(), gnomon::test::filled(context(), int8, {32, 8192}, 127));
  const Array b = gnomon::test::filled(context(), int8, {8192, 32}, 127);
  const Array one = gnomon::test::filled(context(), int32, {}, 1);
  EXPECT_THAT(values(context(), matmul(context(), {.a = TwoFourMatrix(context(), x), .b = b, .c = one, .beta = 1}).d),
              Each(4096.0 * 127 * 127 + 1));
}

TEST_P(TwoFour, NamesWhatIsWrong) {
  const Array x = random_matrix(context(), float16, {6, 8});
  EXPECT_THAT([&] { const TwoFourMatrix unpruned(context(), x); }, throws<ValueError>("prune it first"));
  EXPECT_THAT([&] { prune_two_four(context(), x, Pruning::tile); },
              throws<ValueError>("axis -2 must hold whole groups of 4"));
  EXPECT_THAT([&] { is_two_four(context(), x, 2); }, throws<ValueError>("axis is 2"));
  EXPECT_THAT([&] { is_two_four(context(), random_matrix(context(), complex64, {4, 4})); },
              throws<TypeError>("is complex64"));
  const TwoFourMatrix sparse(context(), prune_two_four(context(), x));
  EXPECT_THAT([&] { matmul(x.permuted({1, 0}), sparse); }, throws<ValueError>("b is 2:4 along the wrong axis"));
  EXPECT_THAT([&] { matmul(sparse, x); }, throws<ValueError>("a has shape (6, 8) and b (6, 8)"));
}

class TwoFourOnTheGpu : public gnomon::test::GpuTest {};

TEST_F(TwoFourOnTheGpu, PruningKeepsAsMuchAsCusparseltsOwn) {
  namespace lt = cusparselt;
  const Context gpu = Context::cuda();
  const cuda::SetupScope scope(gpu.device());
  const Array x = random_matrix(gpu, float16, {64, 128});
  const Array theirs = empty(gpu, x.spec());
  constexpr int half_type = 2;
  lt::Owned matrix(lt::interface().destroy_matrix);
  ASSERT_EQ(matrix.made(lt::interface().init_structured(lt::handle(gpu.device()), &matrix, 64, 128, 128, 16, half_type,
                                                        lt::by_rows, 0)),
            0);
  auto* const prune =
      lt::interface().bound<int(const lt::Object*, const lt::Object*, int, int, const void*, void*, int, Stream)>(
          "SpMMAPrune2");
  for (const Pruning pruning : {Pruning::strip, Pruning::tile}) {
    ASSERT_EQ(prune(lt::handle(gpu.device()), &matrix, 1, 0, x.data(), theirs.data(), pruning == Pruning::strip ? 1 : 0,
                    nullptr),
              0);
    EXPECT_TRUE(is_two_four(gpu, theirs));
    const double kept = sum_of_magnitudes(values(gpu, theirs));
    EXPECT_THAT(sum_of_magnitudes(values(gpu, prune_two_four(gpu, x, pruning))),
                ::testing::AllOf(::testing::Ge(kept), ::testing::Le(1.001 * kept)));
  }
}

TEST_F(TwoFourOnTheGpu, EveryAlgorithmReadsTheOneCompressedMatrix) {
  const Context gpu = Context::cuda();
  for (const Dtype dtype : {bfloat16, float8_e4m3}) {
    const Array a = prune_two_four(gpu, random_matrix(gpu, dtype, {160, 256}));
    const Array b = random_matrix(gpu, dtype, {256, 48});
    const Array bias = random_matrix(gpu, bfloat16, {160});
    const TwoFourMatrix sparse(gpu, a);
    const MatmulOperands operands{.a = sparse, .b = b, .bias = bias};
    MatmulOptions options{.bias = Bias::per_row, .activation = Activation::relu, .result_dtype = bfloat16};
    MatmulPlan plan(gpu, operands.specs(), options);
    EXPECT_THAT(plan.describe(), ::testing::AllOf(HasSubstr("cusparselt"), HasSubstr("with its epilog")));
    for (const MatmulAlgorithm& algorithm : plan.autotune(gpu, operands, {.iterations = 1})) {
      SCOPED_TRACE(algorithm.id);
      options.algorithm = algorithm;
      const Array d = matmul(gpu, operands, options).d;
      test::expect_right_results(gpu, {.a = a, .b = b, .bias = bias}, options, {d});
    }
  }
}

TEST_F(TwoFourOnTheGpu, ALargeProductTimesItsAlgorithmsEvenDuringACapture) {
  const gnomon::test::NonBlockingStream stream;
  const Context& gpu = stream.context();
  const Array ones = gnomon::test::filled(gpu, float16, {2048, 2048}, 1);
  const TwoFourMatrix sparse(gpu, prune_two_four(gpu, ones));
  const Array d = empty(gpu, ones.spec());
  stream.capture([&] { MatmulPlan(gpu, sparse.spec(), ones.spec()).execute(gpu, {.a = sparse, .b = ones}, d); })();
  EXPECT_THAT(values(gpu, d), Each(1024.0));
}

TEST_F(TwoFourOnTheGpu, APlanServesThreadsWithBiasesOfTheirOwnAndCanBeCaptured) {
  const Context gpu = Context::cuda();
  const Array ones = gnomon::test::filled(gpu, float16, {64, 64}, 1);
  const TwoFourMatrix sparse(gpu, prune_two_four(gpu, ones));
  const MatmulPlan plan(gpu, sparse.spec(), ones.spec(), {.bias = Bias::per_row});
  gpu.synchronize();
  const auto work = [&](int index) {
    const gnomon::test::NonBlockingStream stream;
    const Array bias = gnomon::test::filled(stream.context(), float16, {64}, index);
    const Array d = empty(stream.context(), plan.output());
    const auto execute = [&] { plan.execute(stream.context(), {.a = sparse, .b = ones, .bias = bias}, d); };
    if (index == 0) stream.capture(execute)();
    for (int turn = 0; turn < 4 * index; ++turn) execute();
    EXPECT_THAT(values(stream.context(), d), Each(32.0 + index));
  };
  work(0);
  std::vector<std::jthread> threads;
  for (int index = 1; index <= 8; ++index) threads.emplace_back(work, index);
}

}  // namespace
}  // namespace gnomon::linalg

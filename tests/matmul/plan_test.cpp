// Small products whose answers are known, the faults that users of other libraries have met, and mistakes.

#include <gnomon/linalg.hpp>

#include "support/matmul_reference.hpp"
#include "support/streams.hpp"
#include "support/values.hpp"

namespace gnomon::linalg {
namespace {

using enum Dtype;
using gnomon::test::Number;
using gnomon::test::throws;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Matmul : public gnomon::test::DeviceTest {
 protected:
  static Array filled(Dtype dtype, const Dims& shape, Number value) {
    return gnomon::test::filled(context(), dtype, shape, value);
  }
  static Array floats(const Dims& shape, const std::vector<Number>& numbers) {
    return gnomon::test::array_of(context(), Spec::contiguous(float32, shape), numbers);
  }
  static std::vector<Number> values(const ConstView& array) {
    return gnomon::test::values_of(context(), array, array.shape());
  }
};
GNOMON_ON_EACH_DEVICE(Matmul);

TEST_P(Matmul, PromotesVectorsAsNumPyDoes) {
  const Array matrix = floats({2, 3}, {1, 2, 3, 4, 5, 6});
  const Array three = floats({3}, {1, 0, -1});
  const Array two = floats({2}, {1, 1});
  EXPECT_THAT(values(matmul(matrix, three)), ElementsAre(-2.0, -2.0));
  EXPECT_THAT(values(matmul(two, matrix)), ElementsAre(5.0, 7.0, 9.0));
  EXPECT_EQ(matmul(context(), three, three).shape(), Dims{});
  EXPECT_THAT(values(matmul(context(), {.a = matrix, .b = three, .c = two, .beta = 5}).d), ElementsAre(3.0, 3.0));
}

TEST_P(Matmul, OfNoTermsIsBetaCAndWithBetaZeroCIsNotRead) {
  const Array c = filled(float32, {3, 3}, 2);
  const Array nan = filled(float32, {3, 3}, NAN);
  const Array wide = filled(float32, {3, 0}, 0);
  const Array tall = filled(float32, {0, 3}, 0);
  EXPECT_THAT(values(matmul(context(), {.a = wide, .b = tall, .c = c, .beta = 3}).d), Each(6.0));
  EXPECT_THAT(values(matmul(context(), {.a = wide, .b = tall, .c = nan, .beta = 0}).d), Each(0.0));
  const MatmulOperands operands{.a = c, .b = c, .c = nan, .beta = 0};
  EXPECT_THAT(values(matmul(context(), operands, {.activation = Activation::relu}).d), Each(12.0));
  MatmulPlan(context(), operands.specs()).execute(context(), operands, nan);
  EXPECT_THAT(values(nan), Each(12.0));
}

TEST_P(Matmul, MayOverwriteAnyOperand) {
  const Array x = floats({2, 2}, {1, 2, 3, 4});
  const MatmulOperands operands{.a = x, .b = x, .c = x.permuted({1, 0}), .beta = 1};
  MatmulPlan(context(), operands.specs()).execute(context(), operands, x);
  EXPECT_THAT(values(x), ElementsAre(8.0, 13.0, 17.0, 26.0));
}

TEST_P(Matmul, TakesOperandsOffsetByOneElementInAnExistingPlan) {
  std::mt19937 random(static_cast<unsigned>(device().index() + 2));
  const Spec square = Spec::contiguous(float16, {64, 64}, device());
  const Array memory = gnomon::test::random_array(context(), Spec::contiguous(float16, {2 * 64 * 64}), random);
  const MatmulOptions options{.bias = Bias::per_column, .activation = Activation::relu};
  const MatmulPlan plan(context(), square, square, options);
  const Array d = empty(context(), plan.output());
  for (const int offset : {0, 1}) {
    const ConstView matrix(memory.data<Half>() + offset, square);
    const MatmulOperands operands{.a = matrix, .b = matrix, .bias = memory.sliced(0, 64 + offset, 64)};
    plan.execute(context(), operands, d);
    test::expect_right_results(context(), operands, options, {d});
  }
}

TEST_P(Matmul, LowersNoPrecisionUnasked) {
  // TF32 would lose the last bit of this number, and a sum in bfloat16 would stall at 256.
  constexpr double fine = 1 + 0x1p-20;
  EXPECT_THAT(values(matmul(filled(float32, {1000000, 4}, fine), filled(float32, {4, 4}, 1))), Each(4 * fine));
  EXPECT_THAT(values(matmul(filled(bfloat16, {16, 14336}, 1), filled(bfloat16, {14336, 16}, 1))), Each(14336.0));
}

TEST_P(Matmul, SaturatesANarrowResultAndReportsItsAmax) {
  const Array x = filled(float8_e4m3, {16, 16}, 8);
  const MatmulParts<Array> results = matmul(context(), {.a = x, .b = x}, {.amax = true, .result_dtype = float8_e4m3});
  EXPECT_THAT(values(results.d), Each(448.0));
  EXPECT_THAT(values(results.amax.value()), Each(1024.0));
}

TEST_P(Matmul, ReadsInPlaceWhatBlasCan) {
  const Array x = filled(complex64, {4, 16, 16}, 1);
  const ConstView adjoint = x.sliced(1, 0, 8).permuted({0, 2, 1}).conjugated();
  const MatmulPlan plan(context(), adjoint.spec(), x.sliced(0, 0, 1).sliced(1, 0, 8).spec());
  EXPECT_THAT(plan.describe(), ::testing::Not(HasSubstr("step 2")));
}

TEST_P(Matmul, NamesWhatIsWrong) {
  const Array a = filled(float32, {3, 4}, 1);
  const Array b = filled(float32, {4, 2}, 1);
  const auto with = [&](const MatmulOperands& operands, const MatmulOptions& options = {}) {
    return [=] { matmul(context(), operands, options); };
  };
  EXPECT_THAT(with({.a = a, .b = a}),
              throws<ValueError>("matmul: a has shape (3, 4) and b (3, 4); a's columns must equal b's rows"));
  EXPECT_THAT(with({.a = a.broadcast({2, 3, 4}), .b = b.broadcast({3, 4, 2})}),
              throws<ValueError>("batches must broadcast"));
  EXPECT_THAT(with({.a = a, .b = b, .c = a, .beta = 1}), throws<ValueError>("c has shape (3, 4)"));
  EXPECT_THAT(with({.a = a, .b = b, .c = b.sliced(0, 0, 3)}), throws<ValueError>("c and beta"));
  EXPECT_THAT(with({.a = a, .b = b, .alpha = {0, 1}}), throws<TypeError>("alpha is 0+1i"));
  EXPECT_THAT(with({.a = a, .b = b, .bias = a}), throws<ValueError>("per row or per column"));
  EXPECT_THAT(with({.a = a, .b = b, .bias = a}, {.bias = Bias::per_row}),
              throws<ValueError>("bias has shape (3, 4); expected (3,)"));
  EXPECT_THAT(with({.a = a, .b = b}, {.bias = Bias::per_row}), throws<ValueError>("bias is missing"));
  EXPECT_THAT(with({.a = a, .b = b, .auxiliary = a}, {.activation = Activation::gelu_gradient}),
              throws<ValueError>("shape (8, 2)"));
  EXPECT_THAT(with({.a = a, .b = b, .a_scale = a}), throws<ValueError>("a_scale has shape"));
  EXPECT_THAT(with({.a = a, .b = b}, {.activation = Activation::relu, .result_dtype = complex64}),
              throws<TypeError>("need a real one"));
  const Array integers = filled(int32, {2, 2}, 1);
  EXPECT_THAT(with({.a = integers, .b = integers}), throws<TypeError>("a is int32"));
}

TEST_P(Matmul, PassesEachElementThroughTheCallersEpilog) {
  const Array a = filled(float32, {2, 2, 1}, 1);
  const Array b = floats({1, 2}, {-1, 1});
  const Array weights = floats({2}, {1000, 2000});
  MatmulOperands operands{.a = a, .b = b};
  MatmulOptions options{.activation = Activation::relu, .result_layout = ResultLayout::column_major};
  const auto callable = Hook::callable<float>([](float x, Position at) {
    return x + static_cast<float>(100 * at.batch + 10 * at.row + 1000 * (at.column + 1));
  });
  const auto expression = Hook::expression("x + 100 * batch + 10 * row + data[column]");
  options.epilog = device().is_cpu() ? callable : expression;
  if (device().is_cuda()) operands.epilog_data = ConstView(weights);
  const auto run = [&] { return matmul(context(), operands, options).d; };
  EXPECT_THAT(values(run()), ElementsAre(1000.0, 2001.0, 1010.0, 2011.0, 1100.0, 2101.0, 1110.0, 2111.0));

  options.epilog = device().is_cpu() ? expression : callable;
  operands.epilog_data.reset();
  EXPECT_THAT(run, throws<ValueError>("but the product is to run on"));
  if (device().is_cpu()) {
    options.epilog = Hook::callable<double>([](double x, Position /*at*/) { return x; });
    EXPECT_THAT(run, throws<TypeError>("takes float64, but would see float32"));
  } else {
    options.epilog = expression;
    EXPECT_THAT(run, throws<ValueError>("\"data\" is undefined"));
  }
}

TEST_P(Matmul, SaturatesNarrowAuxiliaryValuesAndReportsTheirAmax) {
  const Array x = filled(float8_e4m3, {16, 16}, 8);
  const Array scale = filled(float32, {}, 0.5);
  const MatmulParts<Array> results = matmul(
      context(), {.a = x, .b = x, .auxiliary_scale = scale},
      {.activation = Activation::gelu, .keep_auxiliary = true, .auxiliary_dtype = float8_e4m3, .auxiliary_amax = true});
  EXPECT_THAT(values(results.auxiliary.value()), Each(448.0));
  EXPECT_THAT(values(results.auxiliary_amax.value()), Each(1024.0));
}

TEST_P(Matmul, TakesAListOfUnequalSizes) {
  const Array small = filled(float32, {2, 2}, 1);
  const Array large = filled(float64, {3, 5, 5}, 2);
  std::vector<MatmulOperands> products{{.a = small, .b = small}, {.a = large, .b = symmetric(large), .alpha = -1}};
  const std::vector<MatmulParts<Array>> results = matmul_each(context(), products);
  EXPECT_THAT(values(results.at(0).d), ::testing::AllOf(::testing::SizeIs(4), Each(2.0)));
  EXPECT_THAT(values(results.at(1).d), ::testing::AllOf(::testing::SizeIs(75), Each(-20.0)));
  products.push_back({.a = small, .b = large});
  EXPECT_THAT([&] { matmul_each(context(), products); }, throws<ValueError>("b's rows (in product 2)"));
}

TEST_P(Matmul, ReadsTheSameTriangleInEitherOrderAndOnEveryProvider) {
  const std::vector<Number> lower{1, NAN, 2, 3};
  const Array identity = floats({2, 2}, {1, 0, 0, 1});
  for (const Dims& order : {Dims{0, 1}, Dims{1, 0}}) {
    const Array x = gnomon::test::array_of(context(), Spec::ordered(float32, {2, 2}, order), lower);
    for (const char* provider : device().is_cpu() ? std::vector{"cblas"} : std::vector{"cublas", "cublaslt"}) {
      const auto times_identity = [&](const StructuredView& a) {
        return values(matmul(context(), {.a = a, .b = identity}, {.provider = provider}).d);
      };
      EXPECT_THAT(times_identity(symmetric(x)), ElementsAre(1.0, 2.0, 2.0, 3.0));
      EXPECT_THAT(times_identity(triangular(x)), ElementsAre(1.0, 0.0, 2.0, 3.0));
      EXPECT_THAT(times_identity(triangular(x.permuted({1, 0}), Triangle::upper, true)),
                  ElementsAre(1.0, 2.0, 0.0, 1.0));
    }
  }
}

TEST_P(Matmul, NamesWhatIsWrongWithAStructure) {
  const Array square = filled(float32, {2, 2}, 1);
  const Array wide = filled(float32, {2, 3}, 1);
  EXPECT_THAT([&] { matmul(square, symmetric(wide)); }, throws<ValueError>("b has shape (2, 3); a symmetric"));
  const MatmulPlan plan(context(), symmetric(square).spec(), wide.spec());
  const Array d = empty(context(), plan.output());
  EXPECT_THAT([&] { plan.execute(context(), {.a = square, .b = wide}, d); },
              throws<ValueError>("a has another structure"));
  EXPECT_THAT([&] { matmul(context(), {.a = square, .b = wide}, {.provider = "cusparselt"}); },
              throws<ValueError>("no provider 'cusparselt'"));
}

TEST_P(Matmul, TakesShortcutsOnlyOnRequest) {
  std::mt19937 random(static_cast<unsigned>(device().index() + 2));
  for (const auto& [arithmetic, dtype, tolerance] : {std::tuple{Arithmetic::pedantic, float32, 1e-6},
                                                     {Arithmetic::emulated, float32, 1e-6},
                                                     {Arithmetic::emulated, float64, 1e-14},
                                                     {Arithmetic::bfloat16, float32, 1e-2},
                                                     {Arithmetic::float16, float32, 1e-3},
                                                     {Arithmetic::half_sums, float16, 1e-2},
                                                     {Arithmetic::fast_sums, float8_e4m3, 1e-2}}) {
    const Array x = gnomon::test::random_array(context(), Spec::contiguous(dtype, {256, 256}), random);
    const std::vector<Number> result =
        values(matmul(context(), {.a = x, .b = x, .alpha = 2}, {.arithmetic = arithmetic}).d);
    const std::vector<Number> elements = values(x);
    double error = 0;
    double size = 0;
    for (std::size_t j = 0; j < 256; ++j) {
      Number exact = 0;
      for (std::size_t l = 0; l < 256; ++l) exact += 2.0 * elements[l] * elements[l * 256 + j];
      error += std::norm(result[j] - exact);
      size += std::norm(exact);
    }
    EXPECT_LE(std::sqrt(error / size), tolerance) << static_cast<int>(arithmetic);
  }
}

class MatmulOnTheGpu : public gnomon::test::GpuTest {};

TEST_F(MatmulOnTheGpu, FusesABiasAndGeluAndCanBeCaptured) {
  const gnomon::test::NonBlockingStream stream;
  const Context& gpu = stream.context();
  const Array ones = gnomon::test::filled(gpu, bfloat16, {128, 128}, 1);
  const Array bias = gnomon::test::filled(gpu, bfloat16, {128}, 2);
  const Array x = zeros(gpu, bfloat16, {128, 128});
  const MatmulPlan plan(gpu, x.spec(), x.spec(), {.bias = Bias::per_column, .activation = Activation::gelu});
  EXPECT_THAT(plan.describe(), ::testing::AllOf(HasSubstr("with its epilog"), ::testing::Not(HasSubstr("step 2"))));
  const Array d = empty(gpu, plan.output());
  const auto replay = stream.capture([&] { plan.execute(gpu, {.a = x, .b = x, .bias = bias}, d); });
  stream.stall();
  copy(gpu, ones, x);
  replay();
  EXPECT_THAT(gnomon::test::values_of(gpu, d, d.shape()), Each(130.0));
}

}  // namespace
}  // namespace gnomon::linalg

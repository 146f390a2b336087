// Choosing, tuning, saving and loading algorithms.

#include <cstring>
#include <gnomon/linalg.hpp>

#include "support/matmul_reference.hpp"
#include "support/process.hpp"
#include "support/values.hpp"

namespace gnomon::linalg {
namespace {

using gnomon::test::throws;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

// What version 1 wrote. Every later release must read it.
constexpr std::string_view saved = R"(gnomon-matmul-algorithm = 1
provider = cublaslt
origin = NVIDIA A100, cuBLASLt 12.4.5
types = (68, 0, 14, 14, 14, 14)
id = 6
tile = 128x256
stages = 64x3
cluster_shape = AUTO
split_k = 2
reduction_scheme = 2
swizzling = 1
custom_option = 3
inner_shape = 4
)";

std::string replaced(std::string_view words, std::string_view from, std::string_view to) {
  std::string changed(words);
  for (std::size_t at = 0; (at = changed.find(from, at)) != std::string::npos; at += to.size())
    changed.replace(at, from.size(), to);
  return changed;
}

TEST(SavedAlgorithm, OfVersionOneIsReadWholeHoweverItWasSaved) {
  const MatmulAlgorithm expected{
      "cublaslt", "NVIDIA A100, cuBLASLt 12.4.5", {68, 0, 14, 14, 14, 14}, 6, "128x256", "64x3", "AUTO", 2, 2, 1, 3, 4};
  EXPECT_EQ(to_string(expected), saved);
  for (const std::string& form : {std::string(saved), replaced(saved, "\n", "\r\n"), replaced(saved, "\n", "\r"),
                                  replaced(saved, "\n", " \t\n\n"), "\xef\xbb\xbf" + replaced(saved, " = ", "="),
                                  std::string(saved.substr(0, saved.size() - 1))}) {
    EXPECT_EQ(parse_algorithm(form), expected);
  }
}

TEST(SavedAlgorithm, ThatIsDamagedIsRefused) {
  const auto parsing = [](const std::string& words) { return [=] { parse_algorithm(words); }; };
  EXPECT_THAT(parsing(replaced(saved, "algorithm = 1", "algorithm = 2")), throws<ValueError>("format version 2"));
  EXPECT_THAT(parsing(replaced(saved, "id = 6", "id = 6x")), throws<ValueError>("id has '6x'"));
  EXPECT_THAT(parsing(replaced(saved, "id = 6\n", "")), throws<ValueError>("no line for id"));
  EXPECT_THAT(parsing(std::string(saved) + "id = 7"), throws<ValueError>("no name twice"));
  EXPECT_THAT(parsing(std::string(saved) + "speed = 7"), throws<ValueError>("unknown line, for speed"));
  EXPECT_THAT(parsing(std::string(5000, ' ')), throws<ValueError>("over 4096 bytes"));
  const gnomon::test::TemporaryFolder folder;
  EXPECT_THAT([&] { read_algorithm(folder.path() / "absent"); }, throws<FileError>("absent cannot be read"));
  gnomon::test::write_file(folder.path() / "empty", "");
  EXPECT_THAT([&] { read_algorithm(folder.path() / "empty"); },
              throws<FileError>("empty: the saved algorithm has no line"));
}

class Algorithms : public gnomon::test::DeviceTest {
 protected:
  Array random(Dtype dtype, const Dims& shape) {
    return gnomon::test::random_array(context(), Spec::contiguous(dtype, shape), random_);
  }
  static void expect_right(const MatmulPlan& plan, const MatmulOperands& operands) {
    const Array d = empty(context(), plan.output());
    plan.execute(context(), operands, d);
    test::expect_right_results(context(), operands, {}, {d});
  }

  std::mt19937 random_{static_cast<unsigned>(device().index() + 2)};
};
GNOMON_ON_EACH_DEVICE(Algorithms);

TEST_P(Algorithms, AreAllRightAlsoWhenRebuiltFromTheirSettings) {
  for (const Dtype dtype : {Dtype::bfloat16, Dtype::float32}) {
    const Array a = random(dtype, {64, 2048});
    const Array b = random(dtype, {2048, 32});
    const MatmulPlan first(context(), a.spec(), b.spec(), {.preferences = {.limit = 6}});
    EXPECT_EQ(first.algorithm(), first.algorithms().front());
    EXPECT_EQ(first.algorithms().size() > 1, device().is_cuda());
    EXPECT_LE(first.algorithms().size(), 6);
    for (const MatmulAlgorithm& algorithm : first.algorithms()) {
      // With a limit of one, the others are not found in the library's list.
      const MatmulPlan plan(context(), a.spec(), b.spec(),
                            {.preferences = {.limit = 1}, .algorithm = parse_algorithm(to_string(algorithm))});
      EXPECT_EQ(plan.algorithm(), algorithm);
      expect_right(plan, {.a = a, .b = b});
    }
    EXPECT_FALSE(applicable_ids(context(), first.algorithm()).empty());
    EXPECT_EQ(capabilities(context(), first.algorithm()).numbers.contains("splitk_support"), device().is_cuda());
  }
}

TEST_P(Algorithms, NeverRoundTheProductBeforeABiasCancelsIt) {
  // bfloat16 holds 256 and 2048, but neither of them plus one.
  for (const std::int64_t k : {257, 2049}) {
    const Array a = gnomon::test::filled(context(), Dtype::bfloat16, {12, k}, 1);
    const Array c = gnomon::test::filled(context(), Dtype::bfloat16, {12, 12}, 2);
    const Array bias = gnomon::test::filled(context(), Dtype::bfloat16, {12}, static_cast<double>(1 - k));
    for (const MatmulOperands& operands : {MatmulOperands{.a = a, .b = a.permuted({1, 0}), .bias = bias},
                                           {.a = a, .b = a.permuted({1, 0}), .c = c, .bias = bias, .beta = 1}}) {
      MatmulOptions options{.bias = Bias::per_column};
      const MatmulPlan plan(context(), operands.specs(), options);
      for (const MatmulAlgorithm& algorithm : plan.algorithms()) {
        options.algorithm = algorithm;
        const Array d = matmul(context(), operands, options).d;
        EXPECT_THAT(gnomon::test::elements_of<float>(context(), d), ::testing::Each(operands.c ? 3 : 1))
            << algorithm.id;
      }
    }
  }
}

TEST_P(Algorithms, AreTunedWithoutTouchingTheOperandsAndSaved) {
  const Array x = random(Dtype::float16, {128, 128});
  const std::vector<Half> before = gnomon::test::elements_of<Half>(context(), x);
  const MatmulOperands operands{.a = x, .b = x, .c = x, .beta = 1};
  MatmulPlan plan(context(), operands.specs());
  const std::vector<MatmulAlgorithm> offered = plan.algorithms();
  const std::vector<MatmulAlgorithm> ranked = plan.autotune(context(), operands, {.iterations = 2});
  EXPECT_THAT(ranked, ::testing::IsSubsetOf(offered));
  EXPECT_EQ(plan.algorithm(), ranked.front());
  EXPECT_EQ(std::memcmp(before.data(), gnomon::test::elements_of<Half>(context(), x).data(), x.spec().bytes()), 0);
  expect_right(plan, operands);

  const gnomon::test::TemporaryFolder folder;
  write_algorithm(folder.path() / "tuned", ranked.back());
  EXPECT_EQ(MatmulPlan(context(), operands.specs(), {.algorithm = read_algorithm(folder.path() / "tuned")}).algorithm(),
            ranked.back());
}

TEST_P(Algorithms, FromElsewhereAreNoticedEachTimeAndReplanned) {
  const Array x = random(Dtype::bfloat16, {32, 32});
  std::vector<std::string> warnings;
  set_warning_handler([&](std::string_view words) { warnings.emplace_back(words); });
  const MatmulPlan plan(context(), x.spec(), x.spec(), {.algorithm = parse_algorithm(saved)});
  const MatmulPlan again(context(), x.spec(), x.spec(), {.algorithm = parse_algorithm(saved)});
  set_warning_handler({});
  const auto names_it = HasSubstr("is from NVIDIA A100, cuBLASLt 12.4.5");
  EXPECT_THAT(warnings, ElementsAre(names_it, names_it));
  EXPECT_EQ(plan.algorithm(), plan.algorithms().front());
  expect_right(plan, {.a = x, .b = x});
}

class AlgorithmsOnTheGpu : public gnomon::test::GpuTest {};

TEST_F(AlgorithmsOnTheGpu, ThatCannotDoTheProductAreRefused) {
  const Context gpu = Context::cuda();
  const Spec x = Spec::contiguous(Dtype::float32, {256, 256}, gpu.device());
  const auto planning = [&](const MatmulAlgorithm& algorithm) {
    return [=] { const MatmulPlan plan(gpu, x, x, {.algorithm = algorithm}); };
  };
  EXPECT_THAT(planning(MatmulPlan(gpu, x, x, {.arithmetic = Arithmetic::tf32}).algorithm()),
              throws<ValueError>("other types or arithmetic"));
  MatmulAlgorithm changed = MatmulPlan(gpu, x, x).algorithm();
  changed.tile = "3x3";
  EXPECT_THAT(planning(changed), throws<ValueError>("no tile '3x3'"));
  changed.tile = "8x768";
  EXPECT_THAT(planning(changed), throws<ValueError>("cannot multiply"));
}

TEST_F(AlgorithmsOnTheGpu, KeepToThePreferences) {
  const Context gpu = Context::cuda();
  const Spec a = Spec::contiguous(Dtype::float16, {64, 65536}, gpu.device());
  constexpr std::uint64_t without_tensor_cores = ~std::uint64_t{0xfe};
  const MatmulPlan plain(gpu, a, a.permuted({1, 0}),
                         {.preferences = {.numerical_flags = without_tensor_cores, .workspace_limit = 0}});
  EXPECT_EQ(plain.workspace_bytes(), 0);
  for (const MatmulAlgorithm& algorithm : plain.algorithms())
    EXPECT_EQ(capabilities(gpu, algorithm).numbers.at("numerical_impl_flags") & 0xfe, 0);
  const MatmulPlan usual(gpu, a, a.permuted({1, 0}));
  for (const MatmulAlgorithm& algorithm : usual.algorithms())
    EXPECT_THAT(algorithm.reduction_scheme, ::testing::AnyOf(0, 2));
}

}  // namespace
}  // namespace gnomon::linalg

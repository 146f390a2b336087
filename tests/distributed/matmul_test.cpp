#include "distributed/ranks.hpp"

namespace gnomon::distributed {
namespace {

using linalg::Activation;
using linalg::Bias;
using linalg::BiasGradient;
using test::throws;

class DistributedMatmul : public test::RanksTest {
 protected:
  /// Any three; those of tensor parallelism; and ScaLAPACK's.
  MatmulDistributions some_distributions(std::int64_t m, std::int64_t n, std::int64_t k, int kind) {
    const auto slabs = [](const Dims& shape, int axis) { return Distribution::slabs(shape, size(), axis); };
    const auto cyclic = [](const Dims& shape) {
      const int across = size() % 2 == 0 ? 2 : 1;
      return Distribution::block_cyclic(shape, {{size() / across, across}}, {3, 3});
    };
    switch (kind) {
      case 0: return {slabs({m, k}, 0), slabs({k, n}, 1), slabs({m, n}, static_cast<int>(below(2)))};
      case 1: return {slabs({m, k}, 1), slabs({k, n}, 0), random_distribution({m, n})};
      case 2: return {cyclic({m, k}), cyclic({k, n}), cyclic({m, n})};
      default: return {random_distribution({m, k}), random_distribution({k, n}), random_distribution({m, n})};
    }
  }

  /// This rank's elements of a vector that has one for each row or column of d.
  static std::vector<test::Number> part_of(const ConstView& vector, const Distribution& d, std::size_t axis) {
    const std::vector<test::Number> all = test::values_of(Context::cpu(1), vector, vector.shape());
    std::vector<test::Number> own;
    const Indices& held = d.indices(rank())[axis];
    for (std::int64_t i = 0; i < held.count(); ++i) own.push_back(all.at(static_cast<std::size_t>(held.global(i))));
    return own;
  }

  /// As GELU's auxiliary values are.
  static Array with_padded_rows(const Context& where, const ConstView& matrix) {
    const std::int64_t rows = matrix.shape()[0];
    Array padded = zeros(where, matrix.dtype(), {(rows + 7) / 8 * 8, matrix.shape()[1]});
    copy(where, matrix, padded.sliced(0, 0, rows));
    return padded;
  }

  void check(Dtype dtype, const Dims& size_of_product, int kind, const linalg::MatmulOptions& options,
             double tolerance) {
    const auto [m, n, k] = std::array{size_of_product[0], size_of_product[1], size_of_product[2]};
    const MatmulDistributions where = some_distributions(m, n, k, kind);
    const Dtype result = options.result_dtype.value_or(dtype);
    const Array a = random_whole(dtype, {m, k});
    const Array b = random_whole(dtype, {k, n});
    const Array c = random_whole(result, {m, n});
    const std::size_t bias_axis = options.bias == Bias::per_column ? 1 : 0;
    const Array bias = random_whole(result, {bias_axis == 0 ? m : n});
    const Array before = random_whole(result, {m, n});

    linalg::MatmulOperands whole{.a = a, .b = b, .alpha = 2};
    const std::array shares{share_of(a, where.a), share_of(b, where.b), share_of(c, where.d),
                            share_of(before, where.d)};
    linalg::MatmulOperands own{.a = shares[0].local, .b = shares[1].local, .alpha = 2};
    const bool has_c = below(3) > 0;
    if (has_c) {
      std::tie(whole.c, own.c) = std::pair(c, shares[2].local);
      whole.beta = own.beta = 3;
    }
    const std::vector<test::Number> biases = part_of(bias, where.d, bias_axis);
    const Array own_bias = test::array_of(context(), Spec::contiguous(result, {std::ssize(biases)}, device()), biases);
    if (options.bias != Bias::none) std::tie(whole.bias, own.bias) = std::pair(bias, own_bias);
    std::pair<Array, Array> padded;
    if (options.activation == Activation::gelu_gradient) {
      padded = {with_padded_rows(Context::cpu(1), before), with_padded_rows(context(), shares[3].local)};
      std::tie(whole.auxiliary, own.auxiliary) = padded;
    }
    const linalg::MatmulParts<Array> expected = linalg::matmul(Context::cpu(1), whole, options);

    linalg::MatmulSpecs specs = own.specs();
    const bool in_place = has_c && below(2) == 0;
    if (in_place) specs.d = specs.c;
    const bool reduces = kind == 1 && is_floating(dtype) && below(3) > 0;
    const MatmulPlan plan(context(), ranks(), where, specs,
                          {options, reduces ? MatmulStrategy::reduce : MatmulStrategy::automatic});
    auto parts = plan.outputs().map<Array>([](const Spec& spec) { return gnomon::empty(context(), spec); });
    if (in_place) parts.d = shares[2].local;
    plan.execute(context(), own, parts.map<View>(std::identity{}));

    SCOPED_TRACE(plan.describe());
    EXPECT_LE(error_of({parts.d, where.d}, expected.d), tolerance);
    if (parts.auxiliary) {
      // Its rows are padded.
      const ConstView found = parts.auxiliary->sliced(0, 0, parts.d.shape()[0]);
      EXPECT_LE(error_of({found, where.d}, expected.auxiliary->sliced(0, 0, m)), tolerance);
    }
    if (parts.amax) {
      EXPECT_NEAR(test::elements_of<float>(context(), *parts.amax)[0], *expected.amax->data<float>(), 1e-4);
    }
    if (parts.bias_gradient) {
      const bool by_rows =
          options.bias_gradient == BiasGradient::result_rows || options.bias_gradient == BiasGradient::a_rows;
      const std::vector<test::Number> sums = part_of(*expected.bias_gradient, where.d, by_rows ? 0 : 1);
      const std::vector<test::Number> found =
          test::values_of(context(), *parts.bias_gradient, parts.bias_gradient->shape());
      EXPECT_EQ(found.size(), sums.size());
      for (std::size_t i = 0; i < std::min(found.size(), sums.size()); ++i)
        EXPECT_LE(std::abs(found[i] - sums[i]), 100 * tolerance);
    }
  }
};
GNOMON_ON_RANKS(DistributedMatmul);

TEST_P(DistributedMatmul, AgreesWithOneRank) {
  const std::array types{std::pair(Dtype::float64, 1e-14), std::pair(Dtype::complex64, 2e-6),
                         std::pair(Dtype::float16, 1e-3)};
  for (int trial = 0; trial < (device().is_cpu() ? 60 : 12); ++trial) {
    const auto extent = [&] { return trial % 7 == 6 ? below(3) : 1 + below(40); };
    const auto [dtype, tolerance] = types.at(static_cast<std::size_t>(trial) % 3);
    check(dtype, {extent(), extent(), extent()}, trial % 4, {}, tolerance);
  }
  check(Dtype::int8, {20, 30, 40}, 2, {.result_dtype = Dtype::int32}, 0);
}

TEST_P(DistributedMatmul, AppliesTheEpilogOnce) {
  for (const linalg::MatmulOptions& options : std::vector<linalg::MatmulOptions>{
           {.bias = Bias::per_row, .activation = Activation::relu},
           {.bias = Bias::per_column, .activation = Activation::gelu},
           {.bias = Bias::per_row, .activation = Activation::gelu, .keep_auxiliary = true, .amax = true},
           {.activation = Activation::gelu_gradient, .bias_gradient = BiasGradient::result_rows},
           {.bias_gradient = BiasGradient::result_columns},
           {.bias_gradient = BiasGradient::a_rows},
           {.bias_gradient = BiasGradient::b_columns}}) {
    for (int kind = 0; kind < (device().is_cpu() ? 8 : 3); ++kind)
      check(Dtype::float32, {1 + below(30), 1 + below(30), 1 + below(30)}, kind % 4, options, 2e-6);
  }
}

TEST_P(DistributedMatmul, SaysWhatItAllocates) {
  if (device().is_cuda()) GTEST_SKIP() << "a GPU's local products take a workspace too";
  for (int kind = 0; kind < 4; ++kind) {
    const MatmulDistributions where = some_distributions(48, 36, 60, kind);
    const Array a = zeros(context(), Dtype::float32, where.a.local_shape(rank()));
    const Array b = zeros(context(), Dtype::float32, where.b.local_shape(rank()));
    const MatmulPlan plan(context(), ranks(), where, {a.spec(), b.spec()});
    const Array d = gnomon::empty(context(), plan.outputs().d);
    const auto within = [&](std::size_t bytes) { plan.execute(context().with_memory_limit(bytes), {a, b}, d); };
    EXPECT_NO_THROW(within(plan.workspace_bytes())) << plan.describe();
    if (size() > 1 && kind < 3) {
      EXPECT_THROW(within(plan.workspace_bytes() - 1), MemoryError) << plan.describe();
    }
  }
}

TEST_P(DistributedMatmul, SendsWhatTheFormulasSay) {
  if (is_looped()) GTEST_SKIP() << "it sends more on purpose";
  const std::int64_t all = size();
  const std::int64_t q = all % 2 == 0 ? 2 : 1;
  const std::int64_t p = all / q;
  std::int64_t panels = 1;
  // Elements and messages.
  const auto sent = [&](const MatmulDistributions& where) {
    const Array a = zeros(context(), Dtype::float32, where.a.local_shape(rank()));
    const Array b = zeros(context(), Dtype::float32, where.b.local_shape(rank()));
    const MatmulPlan plan(context(), ranks(), where, {a.spec(), b.spec()});
    const std::string words = plan.describe();
    if (const std::size_t at = words.find(" panels"); at != std::string::npos)
      panels = std::stoi(words.substr(words.rfind(' ', at - 1)));
    const Array d = gnomon::empty(context(), plan.outputs().d);
    const Traffic before = ranks().traffic();
    plan.execute(context(), {a, b}, d);
    return Dims{static_cast<std::int64_t>(ranks().traffic().bytes - before.bytes) / 4,
                static_cast<std::int64_t>(ranks().traffic().messages - before.messages)};
  };
  const auto slabs = [](const Dims& shape, int axis) { return Distribution::slabs(shape, size(), axis); };
  const auto cyclic = [&](const Dims& shape) { return Distribution::block_cyclic(shape, {{p, q}}, {2, 2}); };
  constexpr std::int64_t m = 24;
  constexpr std::int64_t n = 36;
  constexpr std::int64_t k = 120;
  const Dims gathered = sent({slabs({m, k}, 0), slabs({k, n}, 1), slabs({m, n}, 1)});
  EXPECT_EQ(gathered[0], m * k / all * (all - 1));
  EXPECT_LE(gathered[1], (all - 1) * (panels / all + 2));
  const Dims summa = sent({cyclic({m, k}), cyclic({k, n}), cyclic({m, n})});
  EXPECT_EQ(summa, (Dims{(m * k * (q - 1) + k * n * (p - 1)) / all, panels * (p + q - 2)}));
  EXPECT_EQ(sent({slabs({m, k}, 1), slabs({k, n}, 0), slabs({m, n}, 0)}), (Dims{m * n / all * (all - 1), all - 1}));
  EXPECT_EQ(sent({slabs({m, k}, 1), slabs({k, n}, 0), Distribution::replicated({m, n}, size())}),
            (Dims{2 * m * n / all * (all - 1), 2 * (all - 1)}));
}

TEST_P(DistributedMatmul, RefusesOnEveryRank) {
  const Distribution rows = Distribution::slabs({6, 6}, size());
  const Distributed<Array> x{zeros(context(), Dtype::float32, rows.local_shape(rank())), rows};
  EXPECT_THAT([&] { matmul(context(), ranks(), x, x, Distribution::slabs({6, 7}, size())); },
              throws<ValueError>("d is (6, 7)"));
  EXPECT_THAT([&] { matmul(context(), ranks(), x, x, rows, {{.block_scaling = true}}); },
              throws<ValueError>("does not take block scaling"));
  if (size() == 1) return;
  EXPECT_THAT([&] { matmul(context(), ranks(), x, x, rows, {.strategy = MatmulStrategy::reduce}); },
              throws<ValueError>("whole columns of a"));

  const Array bias = zeros(context(), Dtype::float32, {x.local.shape()[0]});
  linalg::MatmulOperands operands{.a = x.local, .b = x.local, .bias = bias};
  const MatmulPlan plan(context(), ranks(), {rows, rows, rows}, operands.specs(), {{.bias = Bias::per_row}});
  const Array d = gnomon::empty(context(), plan.outputs().d);
  const Array wrong = zeros(context(), Dtype::float32, {77});
  if (rank() == 1) operands.bias = wrong;
  EXPECT_THAT([&] { plan.execute(context(), operands, d); }, throws<ValueError>("matmul: on rank 1: the bias is"));
  operands.bias = bias;

  // The local products' workspace runs out after the messages have begun, if it does at all.
  for (std::size_t limit = 0; limit < 4096; limit += 256) {
    bool has_failed = false;
    try {
      plan.execute(rank() == 1 ? context().with_memory_limit(limit) : context(), operands, d);
    } catch (const MemoryError&) {
      has_failed = true;
    }
    EXPECT_NO_THROW(ranks().agree("test", [&] { return std::to_string(has_failed); }));
  }
}

}  // namespace
}  // namespace gnomon::distributed

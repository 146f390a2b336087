#include "core/geometry.hpp"
#include "distributed/fft_route.hpp"
#include "distributed/ranks.hpp"

namespace gnomon::distributed {
namespace {

using fft::Kind;
using test::throws;
using DistributedFft = test::RanksTest;
GNOMON_ON_RANKS(DistributedFft);

Array on_one_rank(const ConstView& whole, const FftOptions& options) {
  const fft::Options local{.axes = options.axes,
                           .norm = options.norm,
                           .kind = options.kind,
                           .direction = options.direction,
                           .last_axis_parity = options.last_axis_parity};
  const fft::Plan plan(Context::cpu(1), whole.spec(), local);
  Array result = gnomon::empty(Context::cpu(1), plan.output());
  plan.execute(Context::cpu(1), whole, result);
  return result;
}

std::int64_t exchanges(const Distribution& input, const Dims& shape, const FftOptions& options) {
  return std::ranges::count_if(fft_route(input, {0, 1, 2}, shape, options),
                               [](const FftLeg& leg) { return leg.axes.empty(); });
}

TEST(FftRoute, HasTheFewestExchanges) {
  const Dims real{512, 512, 512};
  const Dims half{512, 512, 257};
  const FftOptions forward{.kind = Kind::r2c, .transposed = true};
  for (const auto& [grid, count] : {std::pair(Dims{500, 1, 1}, 1), std::pair(Dims{40, 25, 1}, 2)}) {
    const Distribution input = Distribution::blocks(real, {grid});
    EXPECT_EQ(exchanges(input, real, {.transposed = true}), count);
    EXPECT_EQ(exchanges(input, real, {}), count + 1);
    EXPECT_EQ(exchanges(input, half, forward), count);
    const Distribution spectrum = fft_route(input, {0, 1, 2}, half, forward).back().distribution;
    EXPECT_EQ(exchanges(spectrum, real, {.kind = Kind::c2r, .output = input}), count);
    const Distribution turned = fft_route(input, {0, 1, 2}, real, {.transposed = true}).back().distribution;
    EXPECT_EQ(exchanges(turned, real, {.output = input}), count);
  }
}

TEST_P(DistributedFft, AgreesWithOneRank) {
  for (int trial = 0; trial < (device().is_cpu() ? 60 : 12); ++trial) {
    Dims shape;
    for (std::int64_t axes = 2 + below(3); std::ssize(shape) < axes;) shape.push_back(2 + below(24 / axes));
    FftOptions options{.norm = static_cast<fft::Norm>(below(4)),
                       .kind = static_cast<Kind>(trial % 3),
                       .last_axis_parity = static_cast<fft::Parity>(below(2))};
    if (options.kind == Kind::c2c && below(2) == 0) options.direction = fft::Direction::inverse;
    if (below(3) == 0) options.axes = below(2) == 0 ? Dims{-1, 0} : Dims{below(std::ssize(shape))};
    const bool is_single = trial % 4 == 0;
    const Dtype real = is_single ? Dtype::float32 : Dtype::float64;
    Array whole = random_whole(options.kind == Kind::c2c ? complex_dtype(real) : real, shape);
    if (options.kind == Kind::c2r) whole = on_one_rank(whole, {.axes = options.axes, .kind = Kind::r2c});
    const Array expected = on_one_rank(whole, options);

    const Distributed<Array> x = share_of(whole, random_distribution(whole.shape()));
    const std::int64_t ending = below(3);
    options.transposed = ending == 0;
    if (ending == 1 || (ending == 2 && !x.distribution.recipe()))
      options.output = random_distribution(expected.shape());
    const Distributed<Array> y = transform(context(), ranks(), x, options);
    EXPECT_LT(error_of(y, expected), is_single ? 1e-6 : 2e-15) << trial << ' ' << to_string(x.distribution);
    EXPECT_EQ(error_of(x, whole), 0);
  }
}

TEST_P(DistributedFft, WorksInPlace) {
  const Dims shape{2L * size(), 3L * size(), 5};
  const Array whole = random_whole(Dtype::complex128, shape);
  for (const FftOptions& options :
       {FftOptions{}, FftOptions{.transposed = true}, FftOptions{.axes = {0}, .transposed = true}}) {
    const Distributed<Array> x = empty(context(), ranks(), whole.dtype(), Distribution::slabs(shape, size()));
    const Distributed<Array> values = share_of(whole, x.distribution);
    copy(context(), values.local, x.local);
    const FftPlan plan(context(), ranks(), x.spec(), options);
    const View same(x.local.data(), plan.output().local);
    plan.execute(context(), x.local, same);
    EXPECT_LT(error_of({same, plan.output().distribution}, on_one_rank(whole, options)), 2e-15);
  }
}

TEST_P(DistributedFft, WorksInPlaceWhenItBeginsWithAnExchange) {
  const Array whole = random_whole(Dtype::complex128, {12, 12});
  const std::int64_t across = size() % 2 == 0 ? 2 : 1;
  const Distribution cyclic = Distribution::block_cyclic(whole.shape(), {{size() / across, across}}, {1, 1});
  const Distributed<Array> x = empty(context(), ranks(), whole.dtype(), cyclic);
  const Distributed<Array> values = share_of(whole, cyclic);
  copy(context(), values.local, x.local);
  FftPlan(context(), ranks(), x.spec()).execute(context(), x.local, x.local);
  EXPECT_LT(error_of(x, on_one_rank(whole, {})), 2e-15);
}

TEST_P(DistributedFft, SendsWhatTheFormulaSays) {
  if (is_looped()) GTEST_SKIP() << "it sends more on purpose";
  const std::int64_t q = size() % 2 == 0 ? 2 : 1;
  const std::int64_t p = size() / q;
  const Distribution pencils = Distribution::blocks({12, 12, 12}, {{p, q, 1}});
  const Distributed<Array> x{zeros(context(), Dtype::complex64, pencils.local_shape(rank())), pencils};
  const Traffic before = ranks().traffic();
  transform(context(), ranks(), x, {.transposed = true});
  const auto share = static_cast<std::int64_t>(x.local.spec().bytes());
  EXPECT_EQ(ranks().traffic().bytes - before.bytes, share * (p - 1) / p + share * (q - 1) / q);
  EXPECT_EQ(ranks().traffic().messages - before.messages, p + q - 2);
}

TEST_P(DistributedFft, RefusesOnEveryRank) {
  const Distributed<Array> x = empty(context(), ranks(), Dtype::complex64, Distribution::slabs({8, 8}, size()));
  const auto with = [&](const FftOptions& options) { return [=] { transform(context(), ranks(), x, options); }; };
  EXPECT_THAT(with({.axes = {2}}), throws<ValueError>("fft: on "));
  EXPECT_THAT(with({.output = Distribution::slabs({8, 9}, size())}), throws<ValueError>("the result's is (8, 8)"));
  EXPECT_THAT(with({.output = Distribution::slabs({8, 8}, 7)}), throws<ValueError>("over 7 ranks"));
  if (size() > 1) {
    EXPECT_THAT(with({.norm = rank() == 1 ? fft::Norm::ortho : fft::Norm::none}),
                throws<ValueError>("but on rank 1 the norm is"));
  }
}

}  // namespace
}  // namespace gnomon::distributed

// What the C++ interface adds to the numerics, which the Python tests compare with NumPy's.

#include <gnomon/fft.hpp>
#include <numbers>

#include "support/devices.hpp"
#include "support/streams.hpp"

namespace gnomon::fft {
namespace {

using Sample = std::complex<float>;
using Samples = std::vector<Sample>;
using test::elements_of;
using test::throws;

constexpr std::int64_t length = 48;
constexpr std::size_t tone = 5;

Samples pure_tone() {
  Samples samples(length);
  for (std::size_t n = 0; n < samples.size(); ++n) {
    samples[n] = Sample(std::polar(1.0, 2 * std::numbers::pi * static_cast<double>(tone * n) / length));
  }
  return samples;
}

Samples peak(float height) {
  Samples bins(length);
  bins[tone] = height;
  return bins;
}

void expect_near(const Samples& result, const Samples& expected) {
  ASSERT_EQ(result.size(), expected.size());
  for (std::size_t i = 0; i < result.size(); ++i) EXPECT_LT(std::abs(result[i] - expected[i]), 2e-5) << "at " << i;
}

class FftPlan : public test::DeviceTest {
 protected:
  static Array signal() {
    const Samples samples = pure_tone();
    return copy_to(context(), view(samples));
  }
  /// A provider that needs workspace for a c2r transform of two axes.
  static Options inverse_real() { return {.kind = Kind::c2r, .provider = device().is_cpu() ? "builtin" : "cufft"}; }
};
GNOMON_ON_EACH_DEVICE(FftPlan);

TEST_P(FftPlan, OneCallFormsRunWhereTheOperandLives) {
  const Array spectrum = fft(signal());
  EXPECT_EQ(spectrum.device(), device());
  expect_near(elements_of<Sample>(context(), spectrum), peak(length));
  expect_near(elements_of<Sample>(context(), ifft(spectrum, {.norm = Norm::backward})), pure_tone());
  expect_near(elements_of<Sample>(context(), spectral_filter(signal(), fft(signal(), {.norm = Norm::forward}))),
              pure_tone());

  const std::vector<float> digits{1, 2, 3};
  const Array x = copy_to(context(), view(digits));
  const auto near = [](const std::vector<float>& values) {
    return testing::Pointwise(testing::FloatNear(1e-5F), values);
  };
  EXPECT_THAT(elements_of<float>(context(), convolve(x, x)), near({1, 4, 10, 12, 9}));
  EXPECT_THAT(elements_of<float>(context(), irfft(rfft(x), {.lengths = {3}})), near({3, 6, 9}));
}

TEST_P(FftPlan, ChecksItsOperandsAtEachExecution) {
  const Array x = signal();
  const Plan plan(context(), x.spec());
  const Array y = empty(context(), plan.output());
  EXPECT_THAT([&] { plan.execute(context(), x.sliced(0, 0, 24), y); },
              throws<ValueError>("fft: input is complex64 (24,)"));
  EXPECT_THAT([&] { plan.execute(context(), x.conjugated(), y); }, throws<ValueError>("conjugated"));
  EXPECT_THAT([&] { plan.execute(context(), x, empty(context(), Dtype::complex128, {length})); },
              throws<TypeError>("output is complex128"));
  const Plan in_place(context(), x.spec(), {.in_place = true});
  EXPECT_THAT([&] { in_place.execute(context(), x, y); }, throws<ValueError>("must be the input"));
}

TEST_P(FftPlan, ForSeparateArraysAlsoRunsInPlace) {
  const Array x = signal();
  Plan(context(), x.spec()).execute(context(), x, x);
  expect_near(elements_of<Sample>(context(), x), peak(length));
}

TEST_P(FftPlan, AllocatesNothingGivenAWorkspace) {
  const Array bins = zeros(context(), Dtype::complex64, {6, 5});
  const Plan plan(context(), bins.spec(), inverse_real());
  ASSERT_GT(plan.workspace_bytes(), 0U);
  const Array samples = empty(context(), plan.output());
  const Array scratch = empty(context(), Dtype::uint8, {static_cast<std::int64_t>(plan.workspace_bytes())});
  const Context frugal = context().with_memory_limit(0);
  EXPECT_THAT([&] { plan.execute(frugal, bins, samples); }, throws<MemoryError>("limit"));
  plan.execute(frugal, bins, samples, {scratch.data(), plan.workspace_bytes()});
  EXPECT_THAT(elements_of<float>(context(), samples), testing::Each(0));
}

TEST_P(FftPlan, TakesAnOperandThatIsWorseAlignedThanPlanned) {
  const Plan plan(context(), Spec::contiguous(Dtype::complex64, {length}, device()));
  const Array parts = empty(context(), Dtype::float32, {2 * length + 1});
  const View shifted(parts.data<float>() + 1, plan.output());
  copy(context(), signal(), shifted);
  const Array y = empty(context(), plan.output());
  plan.execute(context(), shifted, y);
  expect_near(elements_of<Sample>(context(), y), peak(length));
}

TEST_P(FftPlan, DescribesItsRepacking) {
  const Plan plan(context(), Spec::contiguous(Dtype::int16, {length}, device()));
  EXPECT_EQ(plan.output().dtype, Dtype::complex128);
  EXPECT_THAT(plan.describe(), testing::AllOf(testing::HasSubstr("step 1: repack: int16"),
                                              testing::HasSubstr(std::string(plan.provider()))));
}

TEST(FftFunctions, RefuseOptionsThatContradictTheirNames) {
  const Samples samples = pure_tone();
  EXPECT_THAT([&] { fft(view(samples), {.direction = Direction::inverse}); }, throws<ValueError>("fft: the options"));
  EXPECT_THAT([&] { ifft(view(samples), {.kind = Kind::c2r}); }, throws<ValueError>("ifft: the options"));
}

TEST(FftFunctions, ReturnArraysThatCannotBeDroppedForTheirViews) {
  EXPECT_FALSE((std::is_convertible_v<Array, ConstView> || std::is_assignable_v<View&, Array>));
  const Samples samples = pure_tone();
  const Array reversed = fft(view(samples)).sliced(0, length - 1, length, -1);
  EXPECT_NEAR(reversed.data<Sample>()[static_cast<std::int64_t>(tone) - (length - 1)].real(), length, 1e-4);
}

TEST(FftCallables, SeeTheCallersOffsets) {
  // Rows of four, last row first, in every other element.
  std::vector<float> memory(16, 1);
  const ConstView x = view(memory.data() + 8, {2, 4}, {-8, 2});
  for (const float gain : {1.0F, 2.0F}) {
    const Array y = fft(x, {.axes = {1},
                            .norm = Norm::forward,
                            .prolog = Hook::callable<float>(
                                [gain](float value, std::int64_t offset) { return offset < 0 ? gain * value : 0; }),
                            .epilog = Hook::callable<Sample>([](Sample value, std::int64_t offset) {
                              return value + Sample(0, static_cast<float>(offset));
                            })});
    expect_near(elements_of<Sample>(Context::cpu(), y),
                {{0, 0}, {0, 1}, {0, 2}, {0, 3}, {gain, 4}, {0, 5}, {0, 6}, {0, 7}});
  }
  EXPECT_THAT(memory, testing::Each(1));
}

TEST(FftCallables, MustTakeTheOperandsType) {
  const Samples samples = pure_tone();
  const Hook of_doubles = Hook::callable<double>([](double value, std::int64_t) { return value; });
  EXPECT_THAT([&] { fft(view(samples), {.prolog = of_doubles}); }, throws<TypeError>("takes float64"));
}

class FftOnTheGpu : public test::GpuTest {};

TEST_F(FftOnTheGpu, StaysOnItsStreamAndCanBeCaptured) {
  const test::NonBlockingStream stream;
  const Context& gpu = stream.context();
  const Samples samples = pure_tone();
  const Array source = copy_to(gpu, view(samples));
  for (const char* provider : {"cufft", "block"}) {
    const Array x = zeros(gpu, Dtype::complex64, {length});
    const Array y = zeros(gpu, Dtype::complex64, {length});
    const auto work = [&] {
      transform(gpu, x.sliced(0, length - 1, length, -1), y, {.norm = Norm::forward, .provider = provider});
    };
    const auto replay = stream.capture(work);
    clear_plan_cache();
    copy(gpu, source, y.sliced(0, length - 1, length, -1));
    stream.stall();
    copy(gpu, source, x.sliced(0, length - 1, length, -1));
    replay();
    expect_near(elements_of<Sample>(gpu, y), peak(1));
  }
}

}  // namespace
}  // namespace gnomon::fft

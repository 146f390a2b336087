// The in-kernel generators: on the host against cuRAND's host API and the laws, and on a GPU against the host.

#if __has_include(<curand_kernel.h>)

#include <gnomon/device/random.cuh>
#include <gnomon/jit.hpp>
#include <gnomon/random.hpp>
#include <numeric>

#include "core/format.hpp"
#include "cuda/jit.hpp"
#include "cuda/toolkit.hpp"
#include "support/devices.hpp"

namespace gnomon::device {
namespace {

using test::throws;

template <class T>
class HostApi {
 public:
  explicit HostApi(curandRngType type) { EXPECT_EQ(curandCreateGeneratorHost(&generator_, type), 0); }
  HostApi(const HostApi&) = delete;
  HostApi& operator=(const HostApi&) = delete;
  ~HostApi() { curandDestroyGenerator(generator_); }

  /// Rounds of one value from each of 4096 subsequences.
  std::vector<T> pseudo(std::uint64_t seed, std::size_t rounds) {
    EXPECT_EQ(curandSetPseudoRandomGeneratorSeed(generator_, seed), 0);
    EXPECT_EQ(curandSetGeneratorOrdering(generator_, CURAND_ORDERING_PSEUDO_LEGACY), 0);
    return generate(4096 * rounds);
  }
  /// The points of each dimension in turn.
  std::vector<T> quasi(unsigned dimensions, std::size_t points) {
    EXPECT_EQ(curandSetQuasiRandomGeneratorDimensions(generator_, dimensions), 0);
    return generate(dimensions * points);
  }

 private:
  std::vector<T> generate(std::size_t count) {
    std::vector<T> values(count);
    if constexpr (sizeof(T) == 4) {
      EXPECT_EQ(curandGenerate(generator_, values.data(), count), 0);
    } else {
      EXPECT_EQ(curandGenerateLongLong(generator_, values.data(), count), 0);
    }
    return values;
  }

  const Library& library = cuda::curand_library();
  GNOMON_FUNCTION(curandCreateGeneratorHost);
  GNOMON_FUNCTION(curandDestroyGenerator);
  GNOMON_FUNCTION(curandSetPseudoRandomGeneratorSeed);
  GNOMON_FUNCTION(curandSetGeneratorOrdering);
  GNOMON_FUNCTION(curandSetQuasiRandomGeneratorDimensions);
  GNOMON_FUNCTION(curandGenerate);
  GNOMON_FUNCTION(curandGenerateLongLong);
  curandGenerator_t generator_ = nullptr;
};

class DeviceRandom : public ::testing::Test {
 protected:
  void SetUp() override {
    const LibraryStatus status = status_of("cuRAND", cuda::curand_library);
    if (!status.found) GTEST_SKIP() << status.advice;
  }
};

template <class Generator>
void expect_subsequences_of(curandRngType type) {
  const std::vector<unsigned> expected = HostApi<unsigned>(type).pseudo(77, 9);
  for (const unsigned subsequence : {0, 1, 4095}) {
    Generator generator(77, subsequence);
    for (unsigned round = 0; round < 9; ++round) ASSERT_EQ(generator.bits(), expected[4096 * round + subsequence]);
    EXPECT_EQ(Generator(77, subsequence, 5).bits(), expected[4096 * 5 + subsequence]);
    Generator skipping(77, 0, 1);
    skipping.skip_subsequences(subsequence);
    skipping.skip(6);
    EXPECT_EQ(skipping.bits(), expected[4096 * 7 + subsequence]);
  }
}

TEST_F(DeviceRandom, PseudorandomBitsAreThoseOfCurandsHostApi) {
  expect_subsequences_of<Xorwow>(CURAND_RNG_PSEUDO_XORWOW);
  expect_subsequences_of<Mrg32k3a>(CURAND_RNG_PSEUDO_MRG32K3A);
}

TEST_F(DeviceRandom, Mrg32k3aHasEverySubsequenceAndNoSeedThatStandsStill) {
  Mrg32k3a stepping(7, 5);
  for (int step = 0; step < 4096; ++step) stepping.skip_subsequences(1ULL << 50);
  Mrg32k3a leaping(7, (1ULL << 62) + 5);
  for (int i = 0; i < 3; ++i) EXPECT_EQ(leaping.bits(), stepping.bits());
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_DEATH(Mrg32k3a(0xAAAAAAAA55555555, 0), "");
}

TEST_F(DeviceRandom, PhiloxBitsAreThoseOfOurFills) {
  std::vector<std::uint32_t> expected(12);
  random::Generator(77, 5).fill(random::Bits{}, view(expected));
  Philox generator(77, 2, 1);
  generator.skip_subsequences(3);
  EXPECT_EQ(generator.bits(), expected[1]);
  generator.skip(5);
  const uint4 four = generator.bits<4>();
  EXPECT_THAT(std::span(expected).subspan(7, 4), ::testing::ElementsAre(four.x, four.y, four.z, four.w));
}

template <class Plain, class Scrambled, class Word>
void expect_dimensions_of(curandRngType plain_type, curandRngType scrambled_type) {
  constexpr int dimensions = 300;
  const random::SobolTables tables = random::sobol_tables(dtype_of<Word>(), dimensions);
  const std::vector<Word> plain = HostApi<Word>(plain_type).quasi(dimensions, 64);
  const std::vector<Word> scrambled = HostApi<Word>(scrambled_type).quasi(dimensions, 64);
  for (const int dimension : {0, 1, dimensions - 1}) {
    const int row = dimension * Plain::directions_size;
    Plain first(tables.directions.data<Word>() + row, 3);
    Scrambled second(tables.scrambled_directions.data<Word>() + row, tables.scramble_constants.data<Word>()[dimension],
                     3);
    for (int point = 3; point < 64; point += 5) {
      ASSERT_EQ(first.bits(), plain[64 * dimension + point]);
      ASSERT_EQ(second.bits(), scrambled[64 * dimension + point]);
      first.skip(4);
      second.skip(4);
    }
  }
}

TEST_F(DeviceRandom, SobolPointsAreThoseOfCurandsHostApi) {
  expect_dimensions_of<Sobol32, ScrambledSobol32, unsigned>(CURAND_RNG_QUASI_SOBOL32,
                                                            CURAND_RNG_QUASI_SCRAMBLED_SOBOL32);
  expect_dimensions_of<Sobol64, ScrambledSobol64, unsigned long long>(CURAND_RNG_QUASI_SOBOL64,
                                                                      CURAND_RNG_QUASI_SCRAMBLED_SOBOL64);
  EXPECT_THAT([] { random::sobol_tables(Dtype::int32, 1); }, throws<TypeError>("uint32 or uint64"));
  EXPECT_THAT([] { random::sobol_tables(Dtype::uint32, 20001); }, throws<ValueError>("from 0 to 20000"));
}

#define GNOMON_ON_BOTH_SIDES(...) __VA_ARGS__ constexpr const char* shared_code = #__VA_ARGS__;

// Each row has the last value of one kind of draw, brought to a mean of 0 and a variance of 1.
GNOMON_ON_BOTH_SIDES(constexpr int kinds = 15; constexpr int draws = 4096;
                     template <int Widest, class G> void draw_all(G g, double* out) {
                       for (int i = 0; i < draws; ++i) {
                         int row = 0;
                         const auto put = [&](double value, double mean, double variance) {
                           out[draws * row++ + i] = (value - mean) / sqrt(variance);
                         };
                         put(g.uniform(), 0.5, 1.0 / 12);
                         put(g.template uniform<double>(), 0.5, 1.0 / 12);
                         put(g.normal(), 0, 1);
                         put(g.template normal<double>(), 0, 1);
                         put(log(double{g.log_normal(1, 2)}), 1, 4);
                         put(log(g.template log_normal<double>(1, 2)), 1, 4);
                         put(g.poisson(7), 7, 7);
                         if constexpr (Widest >= 2) {
                           put(g.template normal<float, 2>().y, 0, 1);
                           put(g.template normal<double, 2>().y, 0, 1);
                           put(log(double{g.template log_normal<float, 2>(1, 2).y}), 1, 4);
                           put(log(g.template log_normal<double, 2>(1, 2).y), 1, 4);
                         }
                         if constexpr (Widest == 4) {
                           put(g.template uniform<float, 4>().w + g.template uniform<double, 2>().y, 1, 2.0 / 12);
                           put(g.template normal<float, 4>().w, 0, 1);
                           put(log(double{g.template log_normal<float, 4>(1, 2).w}), 1, 4);
                           put(g.template poisson<4>(9000).w, 9000, 9000);
                         }
                       }
                     })

constexpr int rows_of(int widest) { return widest == 4 ? kinds : widest == 2 ? 11 : 7; }

/// What the pseudorandom generators draw on the host, in the order of the kernel below.
std::vector<std::vector<double>> host_draws() {
  std::vector<std::vector<double>> all;
  const auto add = [&](int widest) { return all.emplace_back(rows_of(widest) * draws).data(); };
  draw_all<2>(Xorwow(1, 2, 3), add(2));
  draw_all<2>(Mrg32k3a(1, 2, 3), add(2));
  draw_all<4>(Philox(1, 2, 3), add(4));
  return all;
}

void expect_standard_rows(const std::vector<double>& values) {
  for (std::size_t first = 0; first < values.size(); first += draws) {
    const std::span row(&values[first], draws);
    // Four standard errors.
    EXPECT_NEAR(std::accumulate(row.begin(), row.end(), 0.0) / draws, 0, 4 / std::sqrt(draws)) << first / draws;
    EXPECT_NEAR(std::inner_product(row.begin(), row.end(), row.begin(), 0.0) / draws, 1, 4 * std::sqrt(2.2 / draws))
        << first / draws;
  }
}

TEST_F(DeviceRandom, EachDrawHasItsLawsMeanAndVariance) { std::ranges::for_each(host_draws(), expect_standard_rows); }

TEST_F(DeviceRandom, EachLogNormalHasItsOwnParameters) {
  Xorwow ours(1, 2);
  Xorwow curands = ours;
  for (int i = 0; i < 4; ++i) EXPECT_FLOAT_EQ(ours.log_normal(1, 2), curand_log_normal(&curands.state, 1, 2));
  for (int mean = 0; mean < 4; ++mean) EXPECT_DOUBLE_EQ(ours.log_normal<double>(mean, 0), std::exp(mean));
}

TEST_F(DeviceRandom, ADrawThatAGeneratorLacksIsACompileError) {
  if (!cuda::can_compile()) GTEST_SKIP() << "NVRTC is not installed";
  const jit::Source source{.name = "k", .code = R"(#include <gnomon/device/random.cuh>
__global__ void k(gnomon::device::Xorwow* g) { g->normal<float, 4>(); })"};
  EXPECT_THAT([&] { jit::compile(source, 90); }, throws<ValueError>("or 4 floats from Philox"));
}

using DeviceRandomOnAGpu = test::GpuTest;

TEST_F(DeviceRandomOnAGpu, DrawsWhatTheHostDoesAndSobolsPointsHaveTheirLaws) {
  const Context gpu = Context::cuda();
  const jit::Kernel kernel(gpu, {.name = "draw_with",
                                 .code = text(R"(#include <gnomon/device/random.cuh>
using namespace gnomon::device;
{}
__global__ void draw_with(int which, const unsigned* narrow, const unsigned long* wide, double* out) {{
  if (which == 0) draw_all<2>(Xorwow(1, 2, 3), out);
  if (which == 1) draw_all<2>(Mrg32k3a(1, 2, 3), out);
  if (which == 2) draw_all<4>(Philox(1, 2, 3), out);
  if (which == 3) draw_all<1>(Sobol32(narrow, 3), out);
  if (which == 4) draw_all<1>(ScrambledSobol32(narrow, 99, 3), out);
  if (which == 5) draw_all<1>(Sobol64(wide, 3), out);
  if (which == 6) draw_all<1>(ScrambledSobol64(wide, 99, 3), out);
}})",
                                              shared_code)});
  const Array narrow = copy_to(gpu, random::sobol_tables(Dtype::uint32, 1).directions);
  const Array wide = copy_to(gpu, random::sobol_tables(Dtype::uint64, 1).scrambled_directions);
  int which = 0;
  for (const std::vector<double>& expected : host_draws()) {
    const Array out = zeros(gpu, Dtype::float64, {std::ssize(expected)});
    kernel.launch(gpu, {}, which++, narrow, wide, out);
    // The GPU's fast sines and logarithms differ from the host's.
    EXPECT_THAT(test::elements_of<double>(gpu, out), ::testing::Pointwise(::testing::DoubleNear(1e-4), expected))
        << which;
  }
  for (; which <= 6; ++which) {
    SCOPED_TRACE(which);
    const Array out = zeros(gpu, Dtype::float64, {std::int64_t{rows_of(1)} * draws});
    kernel.launch(gpu, {}, which, narrow, wide, out);
    expect_standard_rows(test::elements_of<double>(gpu, out));
  }
}

}  // namespace
}  // namespace gnomon::device

#endif

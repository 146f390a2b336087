#include <cmath>
#include <numeric>

#include "support/devices.hpp"
#include "support/strided.hpp"

namespace gnomon {
namespace {

using test::throws;
using ::testing::ElementsAre;
using enum Dtype;

class Layout : public test::DeviceTest {
 protected:
  static Array counting(const Dims& shape) {
    std::vector<int> numbers(Spec::contiguous(int32, shape).size());
    std::iota(numbers.begin(), numbers.end(), 0);
    return copy_to(context(), view(numbers, shape));
  }
  template <class T = int>
  static std::vector<T> read(const ConstView& array) {
    return test::elements_of<T>(context(), array);
  }
  template <class To, class From>
  static std::vector<To> converted(const std::vector<From>& values) {
    return read<To>(convert(context(), view(values), dtype_of<To>()));
  }
};

TEST_P(Layout, CopiesRandomLayoutsAsAPlainLoopDoes) {
  // On a GPU nearly each one is a compilation.
  for (int seed = 0; seed < (device().is_cpu() ? 3000 : 24) && !HasFailure(); ++seed) {
    std::mt19937 random(seed);
    test::expect_right_copy(context(), test::random_copy(random), device(), device());
  }
}

TEST_P(Layout, CopiesEmptyArraysAndManyAxes) {
  test::expect_right_copy(context(), {{3, 0, 2}, {float32}, {float64, {2, 1, 0}}}, device(), device());
  test::expect_right_copy(context(), {Dims::filled(11, 2), {int16}, {int16, {10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0}}},
                          device(), device());
  EXPECT_EQ(permute(context(), zeros(context(), int8, {0, 4}), {1, 0}).shape(), (Dims{4, 0}));
}

TEST_P(Layout, GivesOverlappingArraysTheResultOfSeparateOnes) {
  const Array line = counting({6});
  copy(context(), line.sliced(0, 0, 5), line.sliced(0, 1, 5));
  EXPECT_THAT(read(line), ElementsAre(0, 0, 1, 2, 3, 4));
  copy(context(), line.sliced(0, 5, 6, -1), line);
  EXPECT_THAT(read(line), ElementsAre(4, 3, 2, 1, 0, 0));
  const Array square = counting({3, 3});
  copy(context(), square.permuted({1, 0}), square);
  copy(context(), square, square);
  EXPECT_THAT(read(square), ElementsAre(0, 3, 6, 1, 4, 7, 2, 5, 8));

  const std::vector<std::complex<float>> values{{1, 2}, {3, -4}};
  const Array complex = copy_to(context(), view(values));
  copy(context(), complex.conjugated(), complex);
  EXPECT_THAT(read<std::complex<float>>(complex), ElementsAre(conj(values[0]), conj(values[1])));
}

TEST_P(Layout, AllocatesResultsInTheDocumentedOrder) {
  const Array matrix = counting({2, 3});
  const Array permuted = permute(context(), matrix, {-1, 0});
  EXPECT_EQ(permuted.spec(), Spec::contiguous(int32, {3, 2}, device()));
  EXPECT_THAT(read(permuted), ElementsAre(0, 3, 1, 4, 2, 5));
  EXPECT_THAT(copy_to(context(), matrix.permuted({1, 0})).strides(), ElementsAre(1, 3));
  EXPECT_EQ(to_host(context(), matrix.permuted({1, 0})).spec(), Spec::contiguous(int32, {3, 2}));
  EXPECT_EQ(copy_to(Context::cpu(), matrix).data<int>()[5], 5);
  EXPECT_THAT(read(zeros(context(), int32, {3})), ElementsAre(0, 0, 0));
  EXPECT_THROW(to_host(Context::cpu().with_memory_limit(8), matrix), MemoryError);
}

TEST_P(Layout, ConvertsToIntegersByTruncatingAndSaturating) {
  const std::vector<double> values{2.9, -2.9, 1e30, -INFINITY, NAN, 0x1p63};
  EXPECT_THAT(converted<std::int64_t>(values), ElementsAre(2, -2, INT64_MAX, INT64_MIN, 0, INT64_MAX));
  EXPECT_THAT(converted<std::uint8_t>(values), ElementsAre(2, 0, 255, 0, 0, 255));
  EXPECT_THAT(converted<int>(std::vector{0x1p31F, 0x1p31F - 128}), ElementsAre(INT32_MAX, INT32_MAX - 127));
  EXPECT_THAT(converted<std::int8_t>(std::vector{127, 128, -129}), ElementsAre(127, -128, 127));
}

// The GPU has instructions of its own for these, so it is held to the host's tested conversion.
TEST_P(Layout, ConvertsEveryHalfAndRoundsEveryTieToEven) {
  std::vector<Half> halves;
  std::vector<float> ties;
  for (std::uint16_t bits = 0; bits < 0x7c00; ++bits) {
    halves.emplace_back().bits = bits;
    ties.push_back(static_cast<float>(halves.back()) + std::ldexp(1.0F, std::max(bits >> 10, 1) - 26));
  }
  const std::vector<float> widened = converted<float>(halves);
  const std::vector<Half> rounded = converted<Half>(ties);
  for (std::size_t i = 0; i < halves.size(); ++i) {
    ASSERT_EQ(widened[i], static_cast<float>(halves[i]));
    ASSERT_EQ(rounded[i].bits, i + i % 2);
  }
  EXPECT_EQ(converted<Half>(std::vector{1 + 0x1p-11 + 0x1p-40})[0].bits, 0x3c01) << "rounded twice";
}

TEST_P(Layout, RefusesWhatItCannotDo) {
  const auto copying = [](const ConstView& from, const View& to) { return [=] { copy(context(), from, to); }; };
  const Array real = empty(context(), float32, {2, 2});
  const Array complex = empty(context(), complex64, {2, 2});
  EXPECT_THAT(copying(real.sliced(0, 0, 1), real),
              throws<ValueError>("source has shape (1, 2) and destination (2, 2)"));
  EXPECT_THAT(copying(complex, real), throws<TypeError>("the imaginary parts would be lost"));
  EXPECT_THAT([&] { convert(context(), real, float4_e2m1x2); }, throws<TypeError>("holds two values"));
  EXPECT_THAT(copying(real, view(real.data<float>(), {2, 2}, {1, 1}, device())), throws<ValueError>("may overlap"));
  EXPECT_THAT(copying(real, View(complex.data(), complex.conjugated().spec())), throws<ValueError>("conjugated view"));
  const View elsewhere = view(real.data<float>(), {2, 2}, Device::cuda(7));
  EXPECT_THAT(copying(elsewhere, elsewhere), throws<ValueError>("the context must be on that GPU"));
}

GNOMON_ON_EACH_DEVICE(Layout);

}  // namespace
}  // namespace gnomon

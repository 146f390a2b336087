#include <gtest/gtest.h>

#include <cmath>
#include <gnomon/device/scalar.cuh>
#include <limits>

namespace gnomon::device {
namespace {

/// A format as its standard tabulates it.
template <class Scalar, int MantissaBits, int Bias, unsigned LargestFinite, unsigned SignBit, unsigned PastLargest>
struct Format {
  using Type = Scalar;
  static constexpr unsigned largest = LargestFinite;
  static constexpr unsigned sign = SignBit;
  static constexpr unsigned overflow = PastLargest;
  static constexpr bool has_infinity = overflow > largest&& overflow + 1 < sign;

  static double value(unsigned bits) {
    const int exponent = static_cast<int>(bits >> MantissaBits);
    const double fraction = std::ldexp(bits % (1U << MantissaBits), -MantissaBits);
    return exponent == 0 ? std::ldexp(fraction, 1 - Bias) : std::ldexp(1 + fraction, exponent - Bias);
  }
};

template <class F>
class MiniFloats : public ::testing::Test {
 protected:
  template <class Wide>
  static bool encodes(Wide value, unsigned bits) {
    return typename F::Type(value).bits == bits && typename F::Type(-value).bits == (bits | F::sign);
  }

  /// Rounding is monotonic, so each value, each midpoint and the midpoint's two neighbours decide all of it.
  template <class Wide>
  static void expect_nearest_even() {
    using Limits = std::numeric_limits<Wide>;
    for (unsigned bits = 0; bits <= F::largest; ++bits) {
      const unsigned above = bits == F::largest ? F::overflow : bits + 1;
      const auto middle = static_cast<Wide>((F::value(bits) + F::value(bits + 1)) / 2);
      ASSERT_TRUE(encodes(static_cast<Wide>(F::value(bits)), bits)) << bits;
      ASSERT_TRUE(encodes(std::nextafter(middle, Wide{0}), bits)) << bits;
      ASSERT_TRUE(encodes(middle, bits % 2 == 0 ? bits : above)) << bits;
      ASSERT_TRUE(encodes(std::nextafter(middle, Limits::infinity()), above)) << bits;
    }
    for (Wide tiny = Limits::denorm_min(); 2 * tiny <= F::value(1); tiny *= 2) ASSERT_TRUE(encodes(tiny, 0)) << tiny;
    for (Wide huge = Limits::max(); huge > F::value(F::largest + 1); huge /= 2) {
      ASSERT_TRUE(encodes(huge, F::overflow)) << huge;
    }
    EXPECT_TRUE(encodes(Limits::infinity(), F::overflow));
    const auto from_nan = static_cast<float>(typename F::Type(Limits::quiet_NaN()));
    EXPECT_TRUE(F::overflow == F::largest ? from_nan == 0 : std::isnan(from_nan));
  }
};

using Formats = ::testing::Types<Format<Half, 10, 15, 0x7bff, 0x8000, 0x7c00>,      //
                                 Format<BFloat16, 7, 127, 0x7f7f, 0x8000, 0x7f80>,  //
                                 Format<Float8E5M2, 2, 15, 0x7b, 0x80, 0x7c>,       //
                                 Format<Float8E4M3, 3, 7, 0x7e, 0x80, 0x7f>,        //
                                 Format<Float4E2M1, 1, 1, 0x7, 0x8, 0x7>>;
TYPED_TEST_SUITE(MiniFloats, Formats);

TYPED_TEST(MiniFloats, DecodeEveryPattern) {
  using F = TypeParam;
  for (unsigned bits = 0; bits < 2 * F::sign; ++bits) {
    typename F::Type narrow{};
    narrow.bits = bits;
    const auto wide = static_cast<double>(narrow);
    const unsigned magnitude = bits % F::sign;
    ASSERT_EQ(std::signbit(wide), bits >= F::sign) << bits;
    if (magnitude <= F::largest) {
      ASSERT_EQ(std::abs(wide), F::value(magnitude)) << bits;
    } else {
      ASSERT_TRUE(F::has_infinity && magnitude == F::overflow ? std::isinf(wide) : std::isnan(wide)) << bits;
    }
  }
}

TYPED_TEST(MiniFloats, RoundAFloatToNearestEven) { TestFixture::template expect_nearest_even<float>(); }

TYPED_TEST(MiniFloats, RoundADoubleOnce) { TestFixture::template expect_nearest_even<double>(); }

}  // namespace
}  // namespace gnomon::device

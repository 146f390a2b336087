// Quantizing, and results in blocks. sweep_test.cpp has the factors.

#include <bit>
#include <gnomon/linalg.hpp>

#include "support/values.hpp"

namespace gnomon::linalg {
namespace {

using enum Dtype;
using gnomon::test::Number;
using gnomon::test::throws;

class BlockScaling : public gnomon::test::DeviceTest {
 protected:
  static std::vector<Number> values(const ConstView& array) {
    return gnomon::test::values_of(context(), array, array.shape());
  }
  static std::vector<std::uint8_t> bytes(const ConstView& array) {
    Spec spec = array.spec();
    spec.dtype = uint8;
    return gnomon::test::elements_of<std::uint8_t>(context(), {array.data(), spec});
  }
  Array random(const Dims& shape) {
    return gnomon::test::random_array(context(), Spec::contiguous(float32, shape), random_);
  }

  std::mt19937 random_{static_cast<unsigned>(device().index() + 2)};
};
GNOMON_ON_EACH_DEVICE(BlockScaling);

TEST_P(BlockScaling, GivesEachBlockTheLeastScaleThatHoldsIt) {
  std::vector<Number> numbers(std::size_t{2} * 96);
  numbers[0] = 448;
  numbers[32] = -449;
  numbers[96] = INFINITY;
  numbers[96 + 32] = 6;
  numbers[96 + 33] = -1;
  numbers[96 + 48] = 6.1;
  const Array x = gnomon::test::array_of(context(), Spec::contiguous(float32, {2, 96}), numbers);

  std::vector<std::uint8_t> expected(512);
  expected[0] = 127;
  expected[1] = 128;
  expected[16] = 255;
  expected[17] = 121;
  EXPECT_EQ(bytes(quantize_blocks(context(), x, float8_e4m3).scales), expected);

  const BlockScaled<Array> fp4 = quantize_blocks(context(), x, float4_e2m1x2);
  const auto scale = [codes = bytes(fp4.scales)](int line, int block) {
    return static_cast<float>(std::bit_cast<Float8E4M3>(codes.at(block_scale_offset(line, block, 6))));
  };
  EXPECT_THAT((std::array{scale(0, 0), scale(0, 1), scale(1, 0), scale(1, 2), scale(1, 3)}),
              ::testing::ElementsAre(80, 0, ::testing::IsNan(), 1, 1.125));
  EXPECT_EQ(bytes(fp4.values).at(48 + 16), 0xa7);
}

TEST_P(BlockScaling, LosesNoMoreThanItsRounding) {
  // FP4's widest step is from 4 to 6, and the least scale may be an eighth too large.
  for (const auto& [dtype, error] :
       {std::pair{float8_e4m3, 0x1p-4}, {float8_e5m2, 0x1p-3}, {float4_e2m1, 1.125 / 6}, {float4_e2m1x2, 1.125 / 6}}) {
    for (const int axis : {-1, -2}) {
      const Array x = random({2, 160, 192});
      const BlockScaled<Array> narrow = quantize_blocks(context(), x, dtype, axis);
      const std::vector<Number> before = values(x);
      const std::vector<Number> after = values(dequantize_blocks(context(), narrow.values, narrow.scales, axis));
      ASSERT_EQ(after.size(), before.size());
      for (std::size_t i = 0; i < before.size(); ++i) ASSERT_LE(std::abs(after[i] - before[i]), error) << i;
    }
  }
}

TEST_P(BlockScaling, ANarrowResultIsTheWideOneQuantizedAlongItsContiguousAxis) {
  for (const Dtype dtype : {float8_e4m3, float4_e2m1x2}) {
    const BlockScaled<Array> a = quantize_blocks(context(), random({2, 160, 64}), dtype);
    const BlockScaled<Array> b = quantize_blocks(context(), random({64, 96}), dtype, -2);
    const MatmulOperands operands{.a = a.values, .b = b.values, .a_scale = a.scales, .b_scale = b.scales};
    for (const bool by_columns : {false, true}) {
      MatmulOptions options{.activation = Activation::relu,
                            .amax = true,
                            .block_scaling = true,
                            .result_layout = by_columns ? ResultLayout::column_major : ResultLayout::row_major};
      const MatmulParts<Array> wide = matmul(context(), operands, options);
      options.result_dtype = dtype;
      const MatmulParts<Array> narrow = matmul(context(), operands, options);
      const BlockScaled<Array> expected = quantize_blocks(context(), wide.d, dtype, by_columns ? -2 : -1);
      EXPECT_EQ(narrow.d.spec().strides, expected.values.spec().strides);
      EXPECT_EQ(bytes(narrow.d), bytes(expected.values));
      EXPECT_EQ(bytes(narrow.d_block_scales.value()), bytes(expected.scales));
      EXPECT_EQ(values(narrow.amax.value()), values(wide.amax.value()));
    }
  }
}

TEST_P(BlockScaling, NamesWhatIsWrong) {
  const Array x = random({32, 32});
  const BlockScaled<Array> fp8 = quantize_blocks(context(), x, float8_e4m3);
  const BlockScaled<Array> fp4 = quantize_blocks(context(), x, float4_e2m1x2);
  const auto with = [&](const MatmulOperands& operands, bool in_blocks = true) {
    return [=] { matmul(context(), operands, {.block_scaling = in_blocks}); };
  };
  EXPECT_THAT(with({.a = x, .b = x}), throws<TypeError>("a is float32; block scaling is for"));
  EXPECT_THAT(with({.a = fp8.values, .b = fp8.values, .a_scale = fp8.scales}), throws<ValueError>("needs b_scale"));
  EXPECT_THAT(with({.a = fp8.values, .b = fp8.values, .a_scale = fp4.scales}),
              throws<TypeError>("a_scale is float8_e4m3fn; expected uint8"));
  EXPECT_THAT(with({.a = fp8.values, .b = fp8.values, .a_scale = fp8.scales.sliced(0, 0, 32)}),
              throws<ValueError>("a_scale has shape (32,); expected (512,)"));
  EXPECT_THAT(with({.a = fp4.values, .b = fp8.values}), throws<TypeError>("both or neither"));
  EXPECT_THAT(with({.a = fp4.values, .b = fp4.values.permuted({1, 0})}, false),
              throws<TypeError>("under block_scaling"));
  EXPECT_THAT([&] { quantize_blocks(context(), x.sliced(1, 0, 20), float8_e4m3); },
              throws<ValueError>("whole blocks of 32"));
}

}  // namespace
}  // namespace gnomon::linalg

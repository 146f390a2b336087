#include <numeric>

#include "core/geometry.hpp"
#include "support/devices.hpp"

namespace gnomon {
namespace {

using test::throws;
using ::testing::ElementsAre;
using enum Dtype;

TEST(Dtypes, HaveNamesSizesAndComplexPartners) {
  for (int number = 0; number <= static_cast<int>(complex128); ++number) {
    const auto dtype = static_cast<Dtype>(number);
    EXPECT_EQ(dtype_named(name_of(dtype)), dtype);
    EXPECT_EQ(size_of(dtype), size_of(real_dtype(dtype)) * (is_complex(dtype) ? 2 : 1));
  }
  EXPECT_THAT([] { dtype_named("float128"); }, throws<TypeError>("'float128' is not a dtype"));
  EXPECT_EQ(complex_dtype(int8), complex128);
  EXPECT_EQ(complex_dtype(bfloat16), complex64);
  EXPECT_EQ(complex_dtype(float16), complex32);
  EXPECT_EQ(dtype_of<const long long>(), int64);
  EXPECT_EQ(dtype_of<ComplexHalf>(), complex32);
  EXPECT_EQ(dtype_of<std::complex<double>>(), complex128);
}

TEST(DimsList, KeepsItsValuesAtAnyLength) {
  Dims dims;
  std::vector<std::int64_t> expected;
  for (std::int64_t value = 0; value < 20; ++value) {
    dims.push_back(value);
    expected.push_back(value);
    ASSERT_TRUE(std::ranges::equal(Dims(dims), expected));
  }
  EXPECT_EQ(to_string(Dims{}) + to_string(Dims{3}) + to_string(Dims{3, -4}), "()(3,)(3, -4)");
}

TEST(Devices, AreParsedWholeOrRefused) {
  EXPECT_EQ(Device::parse("cpu"), Device::cpu());
  EXPECT_EQ(Device::parse("cuda"), Device::cuda(0));
  EXPECT_EQ(to_string(Device::parse("cuda:12")), "cuda:12");
  for (const char* name : {"", "gpu", "cuda:", "cuda:1x", "cuda:-1", "cuda:99999999999", "cpu:0"}) {
    EXPECT_THROW(Device::parse(name), ValueError) << name;
  }
}

TEST(Specs, KnowTheirOrderInMemory) {
  const Spec spec = Spec::ordered(float32, {2, 3, 4}, {2, 0, -2});
  EXPECT_THAT(spec.strides, ElementsAre(3, 1, 6));
  EXPECT_THAT(spec.axis_order(), ElementsAre(2, 0, 1));
  EXPECT_TRUE(spec.is_dense());
  EXPECT_FALSE(spec.is_contiguous());
  EXPECT_EQ(to_string(spec), "float32 (2, 3, 4) with strides (3, 1, 6) on cpu");
  EXPECT_EQ(spec.permuted({2, 0, 1}), Spec::contiguous(float32, {4, 2, 3}));
  EXPECT_EQ(Spec::contiguous(complex128, {}).bytes(), 16);

  EXPECT_TRUE((Spec{.shape = {3, 1, 2}, .strides = {2, -77, 1}}.is_contiguous()));
  EXPECT_TRUE((Spec{.shape = {0, 5}, .strides = {9, 9}}.is_contiguous()));
  for (const Dims& strides : {Dims{2, -1}, Dims{0, 1}, Dims{1, 1}, Dims{3, 1}}) {
    EXPECT_FALSE((Spec{.shape = {3, 2}, .strides = strides}.is_dense())) << to_string(strides);
  }
}

TEST(Specs, RefuseWhatCannotDescribeMemory) {
  const auto validating = [](const Spec& spec) { return [spec] { spec.validate(); }; };
  EXPECT_THAT(validating({.shape = {-1}, .strides = {1}}), throws<ValueError>("negative extent"));
  EXPECT_THAT(validating({.shape = {2, 2}, .strides = {1}}), throws<ValueError>("differ in length"));
  EXPECT_THAT(validating({.shape = {1LL << 32, 1LL << 32}, .strides = {0, 0}}), throws<ValueError>("2^62 bytes"));
  EXPECT_THAT(validating({.shape = {2}, .strides = {INT64_MIN}}), throws<ValueError>("2^62 bytes"));
  EXPECT_THAT(validating({.shape = {2}, .strides = {1}, .alignment = 2}), throws<ValueError>("at least 4 bytes"));
  EXPECT_THAT(validating({.shape = {2}, .strides = {1}, .alignment = 12}), throws<ValueError>("power of two"));
  const auto permuting = [](const Dims& axes) {
    return [axes] { return Spec::contiguous(int8, {2, 3}).permuted(axes); };
  };
  EXPECT_THAT(permuting({0}), throws<ValueError>("each of the array's 2 axes"));
  EXPECT_THAT(permuting({1, -1}), throws<ValueError>("names axis 1 twice"));
  EXPECT_THAT(permuting({0, 2}), throws<ValueError>("axis 2 is out of range"));
}

class Views : public ::testing::Test {
 protected:
  Views() { std::iota(numbers.begin(), numbers.end(), 0); }
  static std::vector<int> read(const ConstView& part) { return test::elements_of<int>(Context::cpu(), part); }

  alignas(max_alignment) std::array<int, 12> numbers{};
  const View matrix = view(numbers, {3, 4});
};

TEST_F(Views, SlicePermuteAndBroadcastWithoutCopying) {
  EXPECT_THAT(read(matrix.sliced(-1, 3, 2, -2)), ElementsAre(3, 1, 7, 5, 11, 9));
  EXPECT_THAT(read(matrix.sliced(0, 1, 1, INT64_MAX)), ElementsAre(4, 5, 6, 7));
  EXPECT_THAT(read(matrix.permuted({1, 0}).sliced(0, 1, 1).broadcast({2, 3})), ElementsAre(1, 5, 9, 1, 5, 9));
  EXPECT_EQ(matrix.sliced(0, 3, 0).size(), 0);
  EXPECT_EQ(matrix.sliced(1, 2, 1).data<int>(), &numbers[2]);
  EXPECT_EQ(matrix.sliced(1, 2, 1).spec().alignment, 8);
  EXPECT_FALSE(matrix.conjugated().spec().conjugate);
  static_assert(std::is_same_v<decltype(view(std::as_const(numbers))), ConstView>);
}

TEST_F(Views, RefuseToReachOutsideTheirMemory) {
  using Slice = std::array<std::int64_t, 3>;
  for (const Slice& slice : {Slice{4, 1, 1}, {-1, 1, 1}, {1, 4, 1}, {0, 3, 2}, {1, 3, -1}, {0, 2, 0}, {0, -1, 1}}) {
    EXPECT_THAT([&] { return matrix.sliced(1, slice[0], slice[1], slice[2]); }, throws<ValueError>("an axis of 4"));
  }
  EXPECT_THAT([&] { view(numbers, {5, 3}); }, throws<ValueError>("has 15 elements, but the range has 12"));
  EXPECT_THAT([&] { return matrix.broadcast({6, 4}); }, throws<ValueError>("does not broadcast to (6, 4)"));
  EXPECT_THAT([&] { return matrix.broadcast({4}); }, throws<ValueError>("does not broadcast to (4,)"));
  EXPECT_THAT([&] { return matrix.data<float>(); }, throws<TypeError>("holds int32, but float32 was asked for"));
  EXPECT_THAT([&] { return View(nullptr, matrix.spec()); }, throws<ValueError>("is null"));
  EXPECT_THAT([&] { return View(static_cast<char*>(matrix.data()) + 1, matrix.spec()); },
              throws<ValueError>("aligned to 1"));
}

TEST_F(Views, KnowWhenTheyMayOverlap) {
  EXPECT_FALSE(may_overlap(matrix.sliced(0, 0, 1), matrix.sliced(0, 2, 2, -1)));
  EXPECT_TRUE(may_overlap(matrix.sliced(0, 0, 2), matrix.sliced(0, 2, 2, -1)));
  EXPECT_FALSE(may_overlap(matrix, matrix.sliced(0, 0, 0)));
  EXPECT_FALSE(may_overlap(matrix, view(numbers.data(), {12}, Device::cuda())));
  EXPECT_FALSE(may_overlap_itself({.shape = {3, 3}, .strides = {5, -2}}));
  EXPECT_TRUE(may_overlap_itself({.shape = {3, 3}, .strides = {4, -2}}));
  EXPECT_TRUE(may_overlap_itself({.shape = {2}, .strides = {0}}));
}

}  // namespace
}  // namespace gnomon

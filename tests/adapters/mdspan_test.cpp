#include <gnomon/adapters/mdspan.hpp>

#include "support/devices.hpp"

namespace gnomon {
namespace {

/// As much of std::mdspan, which C++20 lacks, as the adapter uses.
template <class T, std::size_t Rank, class Reference = T&, bool AlwaysStrided = true>
struct Span {
  using element_type = T;
  using data_handle_type = T*;
  using reference = Reference;
  using index_type = int;

  static constexpr std::size_t rank() { return Rank; }
  static constexpr bool is_always_strided() { return AlwaysStrided; }
  [[nodiscard]] int extent(std::size_t axis) const { return extents.at(axis); }
  [[nodiscard]] int stride(std::size_t axis) const
    requires(Rank > 0)
  {
    return strides.at(axis);
  }
  [[nodiscard]] T* data_handle() const { return data; }
  [[nodiscard]] auto mapping() const {
    return [this](auto... indices) {
      int offset = first;
      [[maybe_unused]] std::size_t axis = 0;
      ((offset += indices * strides.at(axis++)), ...);
      return offset;
    };
  }

  T* data;
  std::array<int, Rank> extents{};
  std::array<int, Rank> strides{};
  int first = 0;
};

TEST(MdspanAdapter, KeepsExtentsStridesAndDevice) {
  std::array<float, 12> values{};
  const View viewed = mdspan::view(Span<float, 2>{values.data(), {2, 3}, {1, 4}}, Device::cuda(1));
  EXPECT_EQ(viewed.data<float>(), values.data());
  EXPECT_EQ(viewed.shape(), (Dims{2, 3}));
  EXPECT_EQ(viewed.strides(), (Dims{1, 4}));
  EXPECT_EQ(viewed.device(), Device::cuda(1));
}

TEST(MdspanAdapter, StartsWhereTheMappingDoes) {
  std::array<double, 4> values{};
  EXPECT_EQ(mdspan::view(Span<double, 1>{values.data(), {4}, {-1}, 3}).data<double>(), &values[3]);
}

TEST(MdspanAdapter, TakesScalarsAndEmptySpans) {
  int value = 7;
  EXPECT_EQ(*mdspan::view(Span<int, 0>{&value}).data<int>(), 7);
  EXPECT_EQ(mdspan::view(Span<int, 2>{nullptr, {0, 3}, {3, 1}}).shape(), (Dims{0, 3}));
}

static_assert(std::is_same_v<decltype(mdspan::view(Span<const float, 1>{nullptr})), ConstView>);
static_assert(!mdspan::Strided<Span<float, 1, float>>, "an accessor that computes its values");
static_assert(!mdspan::Strided<Span<float, 2, float&, false>>, "a layout without strides");

}  // namespace
}  // namespace gnomon

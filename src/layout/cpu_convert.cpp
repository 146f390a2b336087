#include "layout/cpu_convert.hpp"

#include <array>
#include <cstring>
#include <tuple>

#include "core/simd.hpp"
#include "layout/kernels/convert.cuh"

namespace gnomon::layout {
namespace {

using kernels::is_complex_type;
using kernels::LooseComplex;

// In the order of Dtype.
using Elements = std::tuple<bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t, std::uint16_t,
                            std::uint32_t, std::uint64_t, Float4E2M1, std::uint8_t, Float8E4M3, Float8E5M2, Half,
                            BFloat16, float, double, LooseComplex<Half>, LooseComplex<float>, LooseComplex<double>>;
constexpr std::size_t dtype_count = std::tuple_size_v<Elements>;

template <class T>
constexpr bool is_standard =
    kernels::is_wide_float<T> || std::is_same_v<T, LooseComplex<float>> || std::is_same_v<T, LooseComplex<double>>;

template <class To, class From, class Convert>
void apply(To* to, std::int64_t to_stride, const From* from, std::int64_t from_stride, std::int64_t count,
           const Convert& convert) {
  if constexpr (is_standard<To> && is_standard<From>) {
    if (to_stride == 1 && from_stride == 1) {
      with_simd([&]<int> {
        for (std::int64_t i = 0; i < count; ++i) to[i] = convert(from[i]);
      });
      return;
    }
  }
  for (std::int64_t i = 0; i < count; ++i) to[i * to_stride] = convert(from[i * from_stride]);
}

template <class To, class From>
void convert_run(void* destination, std::int64_t destination_stride, const void* source, std::int64_t source_stride,
                 std::int64_t count, Scaling scaling) {
  auto* to = static_cast<To*>(destination);
  const auto* from = static_cast<const From*>(source);
  if constexpr (!std::is_integral_v<To>) {
    if (scaling.scale != 1 || scaling.conjugate) {
      apply(to, destination_stride, from, source_stride, count, [scaling](const From& value) {
        return kernels::convert_scaled<To>(value, scaling.scale, scaling.conjugate);
      });
      return;
    }
  }
  if (std::is_same_v<To, From> && destination_stride == 1 && source_stride == 1) {
    std::memmove(destination, source, static_cast<std::size_t>(count) * sizeof(To));
    return;
  }
  apply(to, destination_stride, from, source_stride, count,
        [](const From& value) { return kernels::convert<To>(value); });
}

template <std::size_t Pair>
constexpr RunConverter converter_for() {
  using To = std::tuple_element_t<Pair / dtype_count, Elements>;
  using From = std::tuple_element_t<Pair % dtype_count, Elements>;
  if constexpr (is_complex_type<From> && !is_complex_type<To>) {
    return nullptr;
  } else {
    return convert_run<To, From>;
  }
}

}  // namespace

RunConverter run_converter(Dtype destination, Dtype source) {
  static constexpr auto table = []<std::size_t... Pair>(std::index_sequence<Pair...>) {
    return std::array<RunConverter, sizeof...(Pair)>{converter_for<Pair>()...};
  }(std::make_index_sequence<dtype_count * dtype_count>{});
  return table.at(static_cast<std::size_t>(destination) * dtype_count + static_cast<std::size_t>(source));
}

}  // namespace gnomon::layout

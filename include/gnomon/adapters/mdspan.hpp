#pragma once

// Views of std::mdspan, cuda::std::mdspan, Kokkos::mdspan and any other type with their interface.

#include <concepts>
#include <gnomon/view.hpp>

namespace gnomon::mdspan {

/// A span with strides whose handle is a plain pointer and whose accessor gives the elements as memory holds them.
/// That rules out scaled and conjugated accessors, whose values a view would misread.
template <class Span>
concept Strided = requires(const Span& span) {
  requires Span::is_always_strided();
  requires std::same_as<typename Span::data_handle_type, typename Span::element_type*>;
  requires std::same_as<typename Span::reference, typename Span::element_type&>;
  { Span::rank() } -> std::integral;
  { span.extent(0) } -> std::integral;
  { span.data_handle() } -> std::convertible_to<typename Span::element_type*>;
  span.mapping();
};

/// Views `span`, whose memory is on `device`. A span of const elements gives a ConstView.
template <Strided Span>
auto view(const Span& span, Device device = {}) {
  Dims shape;
  Dims strides;
  if constexpr (Span::rank() > 0) {
    for (std::size_t axis = 0; axis < Span::rank(); ++axis) {
      shape.push_back(static_cast<std::int64_t>(span.extent(axis)));
      strides.push_back(static_cast<std::int64_t>(span.stride(axis)));
    }
  }
  // A user's layout may put the first element anywhere, but an empty span has none to ask about.
  const auto first_offset = [&]<std::size_t... Axis>(std::index_sequence<Axis...> /*axes*/) {
    return span.mapping()(static_cast<typename Span::index_type>(0 * Axis)...);
  };
  const auto offset = shape.contains(0) ? 0 : first_offset(std::make_index_sequence<Span::rank()>());
  return gnomon::view(span.data_handle() + offset, shape, strides, device);
}

}  // namespace gnomon::mdspan

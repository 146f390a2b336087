#pragma once

#include <fmt/core.h>

#include <gnomon/error.hpp>
#include <gnomon/spec.hpp>
#include <string>

#include "core/shared.hpp"

namespace gnomon {
namespace detail {

// fmt is compiled into one file of ours, so that the library does not need libfmt at run time.
GNOMON_SHARED std::string vformat(fmt::string_view pattern, fmt::format_args arguments);

inline std::string printable(const Dims& dims) { return to_string(dims); }
inline std::string printable(const Spec& spec) { return to_string(spec); }
inline std::string printable(Device device) { return to_string(device); }
inline std::string_view printable(Dtype dtype) { return name_of(dtype); }
template <class T>
const T& printable(const T& value) {
  return value;  // NOLINT(bugprone-return-const-ref-from-parameter): used within one expression
}

template <class... Args>
using Pattern = fmt::format_string<decltype(printable(std::declval<const Args&>()))...>;

}  // namespace detail

/// fmt::format, which also takes Dims, Spec, Device and Dtype.
template <class... Args>
std::string text(detail::Pattern<Args...> pattern, const Args&... arguments) {
  return [&](const auto&... values) {
    return detail::vformat(pattern, fmt::make_format_args(values...));
  }(detail::printable(arguments)...);
}

template <class Exception, class... Args>
[[noreturn]] void fail(detail::Pattern<Args...> pattern, const Args&... arguments) {
  throw Exception(text<Args...>(pattern, arguments...));
}

/// The index of an element, counted in C order, as "5" or "(2, 1)".
GNOMON_SHARED std::string index_words(Dims shape, std::int64_t element);

/// Such as "1.5 MiB".
GNOMON_SHARED std::string byte_count(std::size_t bytes);

}  // namespace gnomon

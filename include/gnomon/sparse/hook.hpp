#pragma once

#include <functional>
#include <gnomon/core.hpp>
#include <span>

namespace gnomon::sparse {

/// Code that gives a value's replacement. It works in float32, float64, complex64 or complex128.
struct Hook {
  enum class Form : std::uint8_t { none, expression, lto_ir, callable };
  /// Rewrites the value at that address.
  using Callable = std::function<void(void* value, std::span<const std::int64_t> index)>;

  /// For the GPU: a C++ expression in `x`, and for `transform` in `index` too, such as "x * (index[0] == index[1])".
  static Hook expression(std::string text) { return {.form = Form::expression, .code = std::move(text)}; }

  /// For the GPU: LTO-IR that defines `extern "C" T prolog_a(T)` or `prolog_b`; or for `transform`, `T apply(T)`, with
  /// one more argument of the index type for each dimension if it `takes_index`. A complex argument comes as two
  /// real ones, as Numba expects.
  static Hook lto_ir(std::string bytes, bool takes_index = false) {
    return {.form = Form::lto_ir, .code = std::move(bytes), .takes_index = takes_index};
  }

  /// For the CPU: `T function(T x)`, or for `transform` also `T function(T x, std::span<const std::int64_t> index)`.
  /// Several threads may call it at once.
  template <class T, class Callee>
  static Hook callable(Callee function) {
    constexpr bool with_index = !std::is_invocable_v<Callee, T>;
    auto rewrite = [function = std::move(function)](void* value, [[maybe_unused]] std::span<const std::int64_t> index) {
      T& x = *static_cast<T*>(value);
      if constexpr (with_index) {
        x = function(x, index);
      } else {
        x = function(x);
      }
    };
    return {.form = Form::callable, .takes_index = with_index, .call = std::move(rewrite), .dtype = dtype_of<T>()};
  }

  explicit operator bool() const { return form != Form::none; }

  Form form = Form::none;
  std::string code{};
  bool takes_index = false;
  Callable call{};
  Dtype dtype = Dtype::float64;  ///< Of a callable's values.
};

}  // namespace gnomon::sparse

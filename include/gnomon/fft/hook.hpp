#pragma once

#include <functional>
#include <gnomon/core.hpp>
#include <string>

namespace gnomon::fft {

/// A prolog or an epilog: code that each element passes through on its way into or out of a transform.
///
/// Elements are float32, float64, complex64 or complex128: the input's type in a prolog, the output's in an epilog.
/// An element's offset is the sum of its indices times the strides of the caller's own array.
/// A prolog does not see the zeros of padding. An epilog sees values after normalisation.
struct Hook {
  enum class Form : std::uint8_t { none, expression, lto_ir, callable };
  /// Rewrites `count` values, `stride` elements apart, whose offsets begin at `offset` and are `step` apart.
  using Callable = std::function<void(void* values, std::int64_t count, std::int64_t stride, std::int64_t offset,
                                      std::int64_t step)>;

  /// For the GPU: a C++ expression for the new value, in `x`, `offset` and `data`, such as "x * data[offset % 64]".
  /// `data` is a device address, which the expression sees as a pointer to elements of x's type.
  static Hook expression(std::string text, const void* data = nullptr) {
    return {.form = Form::expression, .code = std::move(text), .data = data};
  }

  /// For the GPU: LTO-IR that defines a cuFFT callback under its default name, such as cufftJITCallbackLoadComplex.
  static Hook lto_ir(std::string bytes, const void* data = nullptr) {
    return {.form = Form::lto_ir, .code = std::move(bytes), .data = data};
  }

  /// For the CPU: `T function(T x, std::int64_t offset)`, which several threads may call at once.
  template <class T, class Function>
  static Hook callable(Function function) {
    auto row = [function = std::move(function)](void* values, std::int64_t count, std::int64_t stride,
                                                std::int64_t offset, std::int64_t step) {
      for (std::int64_t i = 0; i < count; ++i) {
        T& value = static_cast<T*>(values)[i * stride];
        value = function(value, offset + i * step);
      }
    };
    return {.form = Form::callable, .call = std::move(row), .dtype = dtype_of<T>()};
  }

  explicit operator bool() const { return form != Form::none; }

  Form form = Form::none;
  std::string code{};
  const void* data = nullptr;
  Callable call{};
  Dtype dtype = Dtype::complex64;  ///< Of a callable's elements.
};

}  // namespace gnomon::fft

#pragma once

#include <gnomon/fft/transform.hpp>

namespace gnomon::fft::builtin {

/// What is done to one line.
struct Transform {
  Kind kind = Kind::c2c;
  Direction direction = Direction::forward;
  std::int64_t length = 0;

  /// A real line of even length is transformed as a complex one of half the length.
  [[nodiscard]] bool is_halved() const { return kind != Kind::c2c && length % 2 == 0; }
  [[nodiscard]] std::int64_t complex_length() const { return is_halved() ? length / 2 : length; }
  [[nodiscard]] std::int64_t input_count() const { return kind == Kind::c2r ? length / 2 + 1 : length; }
  [[nodiscard]] std::int64_t output_count() const { return kind == Kind::r2c ? length / 2 + 1 : length; }
  /// The scalars in an element.
  [[nodiscard]] std::int64_t input_parts() const { return kind == Kind::r2c ? 1 : 2; }
  [[nodiscard]] std::int64_t output_parts() const { return kind == Kind::c2r ? 1 : 2; }
};

}  // namespace gnomon::fft::builtin

#pragma once

// A real transform of odd length is done as a complex one. These work on scalars or on vectors, between separate
// arrays.

#include <algorithm>
#include <cstdint>

namespace gnomon::fft::builtin {

template <class V>
void add_imaginary_parts(const V* from, V* to, std::int64_t length) {
  for (std::int64_t i = 0; i < length; ++i) {
    to[2 * i] = from[i];
    to[2 * i + 1] = V{};
  }
}

template <class V>
void drop_imaginary_parts(const V* from, V* to, std::int64_t length) {
  for (std::int64_t i = 0; i < length; ++i) to[i] = from[2 * i];
}

/// Extends the first length / 2 + 1 bins to a Hermitian spectrum.
template <class V>
void complete_spectrum(const V* from, V* to, std::int64_t length) {
  std::copy_n(from, length + 1, to);
  to[1] = V{};
  for (std::int64_t k = 1; k <= length / 2; ++k) {
    to[2 * (length - k)] = from[2 * k];
    to[2 * (length - k) + 1] = -from[2 * k + 1];
  }
}

}  // namespace gnomon::fft::builtin

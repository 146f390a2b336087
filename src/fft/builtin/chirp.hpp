#pragma once

#include <gnomon/fft/transform.hpp>
#include <vector>

namespace gnomon::fft::builtin {

/// The tables of Bluestein's method, which finds a transform as chirp * inverse(forward(chirp * x) * spectrum), where
/// the two inner transforms have a padded length of at least 2 * length - 1.
template <class T>
struct Chirp {
  Chirp() = default;
  Chirp(std::int64_t length, std::int64_t padded_length, Direction direction);

  std::vector<T> chirp;
  std::vector<T> spectrum;
};

}  // namespace gnomon::fft::builtin

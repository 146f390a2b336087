#pragma once

#include <gnomon/device/complex.cuh>
#include <gnomon/fft/transform.hpp>
#include <vector>

namespace gnomon::fft::builtin {

/// The powers of exp(2 pi i / parts), or of its conjugate for a forward transform, to well below a double's rounding.
class Roots {
 public:
  using Exact = device::Complex<long double>;

  Roots(std::int64_t parts, Direction direction);

  /// For a power below `parts`.
  [[nodiscard]] Exact operator[](std::int64_t power) const {
    return coarse_[power >> fine_bits_] * fine_[power & (std::ssize(fine_) - 1)];
  }

 private:
  int fine_bits_;
  std::vector<Exact> fine_;
  std::vector<Exact> coarse_;
};

/// Adds `value` to a table of interleaved complex numbers.
template <class T>
void append(std::vector<T>& table, const Roots::Exact& value) {
  table.push_back(static_cast<T>(value.re));
  table.push_back(static_cast<T>(value.im));
}

}  // namespace gnomon::fft::builtin

#pragma once

#include <vector>

#include "fft/builtin/team.hpp"
#include "fft/builtin/transform.hpp"

namespace gnomon::fft::builtin {

/// For r2c, turns the transform of z[n] = x[2n] + i x[2n + 1] into x's half spectrum. For c2r, goes the other way, and
/// ignores the imaginary parts of the first and last bins.
template <class T>
class Untangler {
 public:
  /// Holds nothing unless the transform is halved.
  Untangler(const Transform& transform, int vector_bytes);

  [[nodiscard]] std::size_t footprint() const { return twiddles_.size() * sizeof(T); }
  void run_on_rows(T* rows) const;
  /// `input` may be `output`.
  void run_on_line(const T* input, T* output, Team<T> team) const;

 private:
  void run_on_bins(std::int64_t begin, std::int64_t end, const T* input, T* output) const;

  bool to_spectrum_;
  std::int64_t half_;
  int vector_bytes_;
  /// For the bins up to half_ / 2.
  std::vector<T> twiddles_;
};

}  // namespace gnomon::fft::builtin

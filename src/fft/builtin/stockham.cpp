#include "fft/builtin/stockham.hpp"

#include "fft/builtin/factoring.hpp"
#include "fft/builtin/roots.hpp"

namespace gnomon::fft::builtin {

template <class T>
Stockham<T>::Stockham(std::int64_t length, Direction direction, int vector_bytes) : vector_bytes_(vector_bytes) {
  const Roots roots(length, direction);
  std::int64_t repeats = 1;
  for (const int radix : radices_of(length)) {
    Stage<T> stage{.radix = radix, .direction = direction, .groups = length / repeats / radix, .repeats = repeats};
    stage.twiddles.reserve(2 * (stage.groups - 1) * (radix - 1));
    for (std::int64_t group = 1; group < stage.groups; ++group) {
      for (int k = 1; k < radix; ++k) append(stage.twiddles, roots[group * k * repeats]);
    }
    if (radix > max_codelet) {
      const Roots own_roots(radix, Direction::forward);
      for (int k = 0; k < radix; ++k) append(stage.roots, own_roots[k]);
    }
    stages_.push_back(std::move(stage));
    repeats *= radix;
  }
}

template class Stockham<float>;
template class Stockham<double>;

}  // namespace gnomon::fft::builtin

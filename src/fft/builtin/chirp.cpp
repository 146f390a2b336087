#include "fft/builtin/chirp.hpp"

#include "fft/builtin/factoring.hpp"
#include "fft/builtin/four_step.hpp"
#include "fft/builtin/roots.hpp"

namespace gnomon::fft::builtin {
namespace {

void transform_in_place(std::vector<double>& line) {
  constexpr int vector_bytes = 16;
  const LineRecipe recipe = line_recipe(std::ssize(line) / 2, vector_bytes, lanes_in<double>(vector_bytes));
  const FourStep<double> transform(recipe, Direction::forward, vector_bytes);
  std::vector<Row<double, vector_bytes>> scratch(transform.scratch_size(1) / (2 * lanes_in<double>(vector_bytes)));
  transform.run(line.data(), line.data(), 1, {.threads = 1, .scratch = reinterpret_cast<double*>(scratch.data())});
}

}  // namespace

template <class T>
Chirp<T>::Chirp(std::int64_t length, std::int64_t padded_length, Direction direction) {
  const Roots roots(2 * length, direction);
  // In double whatever T is, so that a float spectrum is exact to its rounding.
  std::vector<double> kernel(2 * padded_length);
  chirp.reserve(2 * length);
  for (std::int64_t i = 0, square = 0; i < length; square = (square + 2 * i + 1) % (2 * length), ++i) {
    const Roots::Exact root = roots[square];
    append(chirp, root);
    for (const std::int64_t at : {i, i == 0 ? 0 : padded_length - i}) {
      kernel[2 * at] = static_cast<double>(root.re / static_cast<long double>(padded_length));
      kernel[2 * at + 1] = static_cast<double>(-root.im / static_cast<long double>(padded_length));
    }
  }
  transform_in_place(kernel);
  spectrum.assign(kernel.begin(), kernel.end());
}

template struct Chirp<float>;
template struct Chirp<double>;

}  // namespace gnomon::fft::builtin

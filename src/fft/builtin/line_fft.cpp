#include "fft/builtin/line_fft.hpp"

#include "fft/builtin/products.hpp"

namespace gnomon::fft::builtin {

template <class T>
LineFft<T>::LineFft(std::int64_t length, const LineRecipe& recipe, Direction direction, int vector_bytes)
    : vector_bytes_(vector_bytes),
      first_(recipe, recipe.length == length ? direction : Direction::forward, vector_bytes) {
  if (recipe.length == length) return;
  second_.emplace(recipe, Direction::inverse, vector_bytes);
  tables_ = Chirp<T>(length, recipe.length, direction);
  padded_size_ = scratch_piece(2 * recipe.length);
}

template <class T>
std::size_t LineFft<T>::footprint() const {
  return (second_ ? 2 : 1) * first_.footprint() + (tables_.chirp.size() + tables_.spectrum.size()) * sizeof(T);
}

template <class T>
void LineFft<T>::run(const T* input, T* output, T scale, Team<T> team) const {
  if (!second_) {
    first_.run(input, output, scale, team);
    return;
  }
  const auto multiply = [&](const T* line, const std::vector<T>& table, T factor, T* product) {
    team.share(std::ssize(table) / 2, 2, [&](std::int64_t begin, std::int64_t end, int) {
      Products<T>::line_by_line(vector_bytes_, end - begin, line + 2 * begin, table.data() + 2 * begin, factor,
                                product + 2 * begin);
    });
  };
  T* const padded = team.scratch;
  multiply(input, tables_.chirp, 1, padded);
  std::fill(padded + tables_.chirp.size(), padded + tables_.spectrum.size(), T{0});
  first_.run(padded, padded, 1, team.after(padded_size_));
  multiply(padded, tables_.spectrum, 1, padded);
  second_->run(padded, padded, 1, team.after(padded_size_));
  multiply(padded, tables_.chirp, scale, output);
}

template class LineFft<float>;
template class LineFft<double>;

}  // namespace gnomon::fft::builtin

#include "fft/builtin/line_transform.hpp"

#include "fft/builtin/widen.hpp"

namespace gnomon::fft::builtin {

template <class T>
void LineTransform<T>::run(const T* input, T* output, T scale, Team<T> team) const {
  if (transform_.kind == Kind::c2c) {
    fft_.run(input, output, scale, team);
  } else if (!transform_.is_halved()) {
    run_widened(input, output, scale, team);
  } else if (transform_.kind == Kind::r2c) {
    fft_.run(input, output, scale, team);
    untangler_.run_on_line(output, output, team);
  } else {
    untangler_.run_on_line(input, output, team);
    fft_.run(output, output, scale, team);
  }
}

template <class T>
void LineTransform<T>::run_widened(const T* input, T* output, T scale, Team<T> team) const {
  const std::int64_t length = transform_.length;
  T* const widened = team.scratch;
  if (transform_.kind == Kind::r2c) {
    add_imaginary_parts(input, widened, length);
    fft_.run(widened, widened, scale, team.after(widened_size_));
    std::copy_n(widened, length + 1, output);
    output[1] = 0;
  } else {
    complete_spectrum(input, widened, length);
    fft_.run(widened, widened, scale, team.after(widened_size_));
    drop_imaginary_parts(widened, output, length);
  }
}

template class LineTransform<float>;
template class LineTransform<double>;

}  // namespace gnomon::fft::builtin

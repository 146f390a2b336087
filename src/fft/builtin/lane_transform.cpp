#include "fft/builtin/lane_transform.hpp"

#include "fft/builtin/widen.hpp"

namespace gnomon::fft::builtin {

template <class T>
T* LaneTransform<T>::run(T* rows, RowBuffers<T> buffers) const {
  const Kind kind = transform_.kind;
  const auto on_vectors = [&](const auto& change) {
    T* const changed = buffers.other_than(rows);
    with_simd(vector_bytes_, [&]<int Bytes> {
      change(reinterpret_cast<const Vector<T, Bytes>*>(rows), reinterpret_cast<Vector<T, Bytes>*>(changed));
    });
    rows = changed;
  };
  if (transform_.is_halved()) {
    if (kind == Kind::c2r) untangler_.run_on_rows(rows);
    rows = fft_.run(rows, buffers);
    if (kind == Kind::r2c) untangler_.run_on_rows(rows);
    return rows;
  }
  const std::int64_t length = transform_.length;
  if (kind == Kind::r2c) on_vectors([=](const auto* from, auto* to) { add_imaginary_parts(from, to, length); });
  if (kind == Kind::c2r) on_vectors([=](const auto* from, auto* to) { complete_spectrum(from, to, length); });
  rows = fft_.run(rows, buffers);
  if (kind == Kind::c2r) on_vectors([=](const auto* from, auto* to) { drop_imaginary_parts(from, to, length); });
  // Bluestein's method leaves rounding errors in the first bin's imaginary part.
  if (kind == Kind::r2c) std::fill_n(rows + lanes_in<T>(vector_bytes_), lanes_in<T>(vector_bytes_), T{0});
  return rows;
}

template class LaneTransform<float>;
template class LaneTransform<double>;

}  // namespace gnomon::fft::builtin

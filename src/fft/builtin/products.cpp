#include "fft/builtin/products.hpp"

#include "fft/builtin/rows.hpp"

namespace gnomon::fft::builtin {

template <class T>
void Products<T>::rows_by_numbers(int vector_bytes, std::int64_t count, const T* rows, const T* factors,
                                  std::int64_t stride, T* output) {
  with_simd(vector_bytes, [=]<int Bytes> {
    for (std::int64_t i = 0; i < count; ++i) {
      as_rows<Bytes>(output)[i] = times(as_rows<Bytes>(rows)[i], factors + i * stride);
    }
  });
}

template <class T>
void Products<T>::rows_by_rows(int vector_bytes, std::int64_t count, T* rows, const T* factors) {
  with_simd(vector_bytes, [=]<int Bytes> {
    for (std::int64_t i = 0; i < count; ++i) {
      as_rows<Bytes>(rows)[i] = as_rows<Bytes>(rows)[i] * as_rows<Bytes>(factors)[i];
    }
  });
}

template <class T>
void Products<T>::line_by_line(int vector_bytes, std::int64_t count, const T* line, const T* factors, T scale,
                               T* output) {
  with_simd(vector_bytes, [=]<int Bytes> {
    using V = Vector<T, Bytes>;
    constexpr std::int64_t step = 2 * lanes_in<T>(Bytes);
    std::int64_t at = 0;
    for (; at + step <= 2 * count; at += step) {
      store_interleaved(output + at, scaled(load_interleaved<V>(line + at) * load_interleaved<V>(factors + at), scale));
    }
    for (; at < 2 * count; at += 2) {
      layout::store_unaligned(output + at, scaled(times(Complex<T>{line[at], line[at + 1]}, factors + at), scale));
    }
  });
}

template struct Products<float>;
template struct Products<double>;

}  // namespace gnomon::fft::builtin

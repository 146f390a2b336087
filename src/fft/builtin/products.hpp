#pragma once

#include <cstdint>

namespace gnomon::fft::builtin {

/// Complex products, element by element. An output may be the first input.
template <class T>
struct Products {
  /// Row i times the one number at `factors + i * stride`.
  static void rows_by_numbers(int vector_bytes, std::int64_t count, const T* rows, const T* factors,
                              std::int64_t stride, T* output);
  static void rows_by_rows(int vector_bytes, std::int64_t count, T* rows, const T* factors);
  /// Of interleaved arrays.
  static void line_by_line(int vector_bytes, std::int64_t count, const T* line, const T* factors, T scale, T* output);
};

}  // namespace gnomon::fft::builtin

#include "fft/builtin/panel.hpp"

namespace gnomon::fft::builtin {
namespace {

using layout::lane_count;

constexpr std::int64_t cache_line = 64;

template <class V, class T>
void prefetch(const T* memory, std::int64_t vectors) {
  for (std::int64_t byte = 0; byte < vectors * std::int64_t{sizeof(V)}; byte += cache_line) {
    __builtin_prefetch(reinterpret_cast<const char*>(memory) + byte, 0, 2);
  }
}

template <class V>
bool holds_squares(const Panel& panel, std::int64_t count) {
  return panel.stride == panel.parts && count * panel.parts >= lane_count<V>;
}

/// Calls `visit` with the first scalar of each square. The last one overlaps its neighbour rather than the end.
template <class V, class Visit>
void for_each_square(std::int64_t scalars, const Visit& visit) {
  for (std::int64_t first = 0; first < scalars; first += lane_count<V>) visit(std::min(first, scalars - lane_count<V>));
}

template <class V, class T>
void gather_vectors(const Panel& panel, std::int64_t count, const T* lines, V* vectors) {
  const std::int64_t stride = panel.stride;
  const std::int64_t parts = panel.parts;
  const std::int64_t ahead = panel.ahead;
  if (panel.adjacent) {
    const T* const first = lines + panel.starts[0];
    for (std::int64_t i = 0; i < count; ++i) {
      if (parts == 1) {
        prefetch<V>(first + i * stride + ahead, 1);
        vectors[i] = layout::load_unaligned<V>(first + i * stride);
      } else {
        prefetch<V>(first + i * stride + ahead, 2);
        reinterpret_cast<Complex<V>*>(vectors)[i] = load_interleaved<V>(first + i * stride);
      }
    }
  } else if (holds_squares<V>(panel, count)) {
    for_each_square<V>(count * parts, [&](std::int64_t first) {
      layout::transpose_square<V>(
          [&](int lane) {
            prefetch<V>(lines + panel.starts[lane] + first + ahead, 1);
            return lines + panel.starts[lane] + first;
          },
          [&](int i, const V& vector) { vectors[first + i] = vector; });
    });
  } else {
    for (std::int64_t i = 0; i < count; ++i) {
      for (std::int64_t part = 0; part < parts; ++part) {
        T* const scalars = reinterpret_cast<T*>(vectors + i * parts + part);
        for (int lane = 0; lane < lane_count<V>; ++lane) scalars[lane] = lines[panel.starts[lane] + i * stride + part];
      }
    }
  }
}

template <class V, class T>
void scatter_vectors(const Panel& panel, std::int64_t count, const V* vectors, T* lines, T scale) {
  const std::int64_t stride = panel.stride;
  const std::int64_t parts = panel.parts;
  const std::int64_t ahead = panel.ahead;
  if (panel.adjacent) {
    T* const first = lines + panel.starts[0];
    for (std::int64_t i = 0; i < count; ++i) {
      if (parts == 1) {
        prefetch<V>(first + i * stride + ahead, 1);
        layout::store_unaligned(first + i * stride, vectors[i] * scale);
      } else {
        prefetch<V>(first + i * stride + ahead, 2);
        store_interleaved(first + i * stride, Complex<V>{vectors[2 * i] * scale, vectors[2 * i + 1] * scale});
      }
    }
  } else if (holds_squares<V>(panel, count)) {
    for_each_square<V>(count * parts, [&](std::int64_t first) {
      layout::transpose_square<V>([&](int i) { return vectors + first + i; },
                                  [&](int lane, const V& vector) {
                                    T* const to = lines + panel.starts[lane] + first;
                                    prefetch<V>(to + ahead, 1);
                                    layout::store_unaligned(to, vector * scale);
                                  });
    });
  } else {
    for (std::int64_t i = 0; i < count; ++i) {
      for (std::int64_t part = 0; part < parts; ++part) {
        const V vector = vectors[i * parts + part] * scale;
        for (int lane = 0; lane < lane_count<V>; ++lane) lines[panel.starts[lane] + i * stride + part] = vector[lane];
      }
    }
  }
}

}  // namespace

template <class T>
void PanelMoves<T>::gather(int vector_bytes, const Panel& panel, std::int64_t count, const T* lines, T* rows) {
  with_simd(vector_bytes,
            [&]<int Bytes> { gather_vectors(panel, count, lines, reinterpret_cast<Vector<T, Bytes>*>(rows)); });
}

template <class T>
void PanelMoves<T>::scatter(int vector_bytes, const Panel& panel, std::int64_t count, const T* rows, T* lines,
                            T scale) {
  with_simd(vector_bytes, [&]<int Bytes> {
    scatter_vectors(panel, count, reinterpret_cast<const Vector<T, Bytes>*>(rows), lines, scale);
  });
}

template struct PanelMoves<float>;
template struct PanelMoves<double>;

}  // namespace gnomon::fft::builtin

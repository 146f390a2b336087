#pragma once

// What the products of a sparse and a dense operand have in common, on both devices.

#include <sparse/kernels/shape.cuh>

namespace gnomon::kernels::sparse {

/// A dense operand, with strides in elements. Members are those of the sparse operand's batch, and repeats are the
/// rest.
struct DenseAt {
  void* data;
  Long member;
  Long repeat;
  Long row;
  Long column;
};

struct Product {
  Arrays arrays;
  const void* values;
  DenseAt b;
  DenseAt c;
  Long stored;
  Long members;
  Long repeats;
  Long rows;
  Long columns;
  Complex<double> alpha;
  Complex<double> beta;
};

/// What a gathering kernel does at a level.
enum class Role : int {
  /// It works out the coordinate, from what it knows.
  locate,
  /// It visits every coordinate.
  loop,
  /// It is the first level, and the kernel takes its rows from there.
  lead,
};

template <class T>
inline constexpr bool is_complex_type = false;
template <class T>
inline constexpr bool is_complex_type<Complex<T>> = true;

/// A complex number loses its imaginary part to a real type.
template <class To, class From>
GNOMON_INLINE To converted(const From& value) {
  if constexpr (is_complex_type<To> && is_complex_type<From>) {
    return {converted<typename To::value_type>(value.re), converted<typename To::value_type>(value.im)};
  } else if constexpr (is_complex_type<To>) {
    return {converted<typename To::value_type>(value), converted<typename To::value_type>(0.0F)};
  } else if constexpr (is_complex_type<From>) {
    return converted<To>(value.re);
  } else {
    return static_cast<To>(value);
  }
}

template <bool Wanted, class T>
GNOMON_INLINE T conjugated(const T& value) {
  if constexpr (Wanted && is_complex_type<T>) {
    return conj(value);
  } else {
    return value;
  }
}

/// A scale of 1 leaves an infinite part as it is.
template <class T>
GNOMON_INLINE T scaled(const Complex<double>& scale, const T& value) {
  if constexpr (is_complex_type<T>) {
    if (scale.im == 0) return value * static_cast<typename T::value_type>(scale.re);
  }
  return converted<T>(scale) * value;
}

GNOMON_INLINE bool is_zero(const Complex<double>& scale) { return scale.re == 0 && scale.im == 0; }

/// c = alpha sum + beta c.
template <class T, class C>
GNOMON_INLINE void finish(const Product& product, const T& sum, C& c) {
  const T own = scaled(product.alpha, sum);
  c = converted<C>(is_zero(product.beta) ? own : own + scaled(product.beta, converted<T>(c)));
}

#if defined(__CUDACC__)

/// A thread's columns of the dense operands. `Config` has the types A, B and C of the operands, T of the arithmetic and
/// Index; the shape(); the dimensions `row` and `inner`; prolog_a and prolog_b; and how a team of threads shares the
/// work: `lanes` along the inner dimension, times `column_lanes`, each with `columns_each`. With `packs_b` those lie
/// side by side, and one access reads them; with `packs_c` one writes them too.
template <class Config>
class Columns {
  using T = typename Config::T;
  static constexpr int each = Config::columns_each;
  static constexpr int tile = Config::column_lanes * each;
  template <class Element>
  struct alignas(sizeof(Element) * each) Pack {
    Element of[each];
  };

 public:
  /// Neighbouring blocks differ in their columns or their repeat, so that they share the sparse operand in the cache.
  __device__ __forceinline__ explicit Columns(const Product& product) : product_(product) {
    if constexpr (!Config::is_vector) {
      const auto tiles = static_cast<unsigned>((product.columns + tile - 1) / tile);
      const auto layers = tiles * static_cast<unsigned>(product.repeats);
      block_ = blockIdx.x / layers;
      repeat_ = blockIdx.x % layers / tiles;
      first_ = static_cast<Long>(blockIdx.x % tiles) * tile +
               threadIdx.x % Config::column_lanes * (Config::packs_b ? each : 1);
    }
    GNOMON_UNROLL
    for (int i = 0; i < each; ++i) {
      sums[i] = T{};
      b_[i] = static_cast<const typename Config::B*>(product.b.data) + repeat_ * product.b.repeat +
              (has(i) ? column(i) : 0) * product.b.column;
    }
  }

  [[nodiscard]] __device__ __forceinline__ Long thread() const {
    return static_cast<Long>(block_) * block_threads + threadIdx.x;
  }
  [[nodiscard]] __device__ __forceinline__ bool has(int i) const {
    return Config::is_vector || column(i) < product_.columns;
  }

  /// Everything is read whether or not it `counts`, so that the reads of several calls overlap.
  template <class Index>
  __device__ __forceinline__ void add(Index position, Long member, Index inner, bool counts) {
    const auto stored = static_cast<const typename Config::A*>(product_.values)[position];
    const T a = Config::prolog_a(conjugated<Config::conjugates_a>(converted<T>(stored)));
    const Long offset = member * product_.b.member + (Config::has_unit_rows ? inner : inner * product_.b.row);
    Pack<typename Config::B> b;
    if constexpr (Config::packs_b) b = *reinterpret_cast<const decltype(b)*>(b_[0] + offset);
    GNOMON_UNROLL
    for (int i = 0; i < each; ++i) {
      if constexpr (!Config::packs_b) b.of[i] = b_[i][offset];
      const T sum = sums[i] + a * Config::prolog_b(conjugated<Config::conjugates_b>(converted<T>(b.of[i])));
      sums[i] = counts ? sum : sums[i];
    }
  }

  /// `offset` is that of a member's row.
  [[nodiscard]] __device__ __forceinline__ typename Config::C& c(Long offset, int i) const {
    return static_cast<typename Config::C*>(
        product_.c.data)[offset + repeat_ * product_.c.repeat + column(i) * product_.c.column];
  }

  /// Finishes the row with the sums.
  __device__ __forceinline__ void write(Long offset) const {
    if constexpr (Config::packs_c) {
      if (!has(0)) return;
      auto& stored = reinterpret_cast<Pack<typename Config::C>&>(c(offset, 0));
      Pack<typename Config::C> pack;
      if (!is_zero(product_.beta)) pack = stored;
      GNOMON_UNROLL
      for (int i = 0; i < each; ++i) finish(product_, sums[i], pack.of[i]);
      stored = pack;
    } else {
      GNOMON_UNROLL
      for (int i = 0; i < each; ++i) {
        if (has(i)) finish(product_, sums[i], c(offset, i));
      }
    }
  }

  T sums[each];

 private:
  [[nodiscard]] __device__ __forceinline__ Long column(int i) const {
    return first_ + i * (Config::packs_b ? 1 : Config::column_lanes);
  }

  const Product& product_;
  const typename Config::B* b_[Config::columns_each];
  unsigned block_ = blockIdx.x;
  Long repeat_ = 0;
  Long first_ = 0;
};

/// The value of the lane that is `distance` further on.
template <class T>
__device__ __forceinline__ T from_later_lane(unsigned lanes, const T& value, int distance) {
  if constexpr (is_complex_type<T>) {
    return {from_later_lane(lanes, value.re, distance), from_later_lane(lanes, value.im, distance)};
  } else {
    return __shfl_down_sync(lanes, value, distance);
  }
}

/// c = alpha b + beta c, for a `b` of T with the shape of `c`, or without one c = beta c.
template <class T, class C>
__device__ __forceinline__ void combine(const Product& product) {
  Long item = static_cast<Long>(blockIdx.x) * block_threads + threadIdx.x;
  const auto take = [&](Long extent) {
    if (extent == 1) return Long{0};
    const Long rest = item < extent ? 0 : item / extent;
    const Long index = item - rest * extent;
    item = rest;
    return index;
  };
  const bool by_rows = product.c.column == 1;
  const Long fast = take(by_rows ? product.columns : product.rows);
  const Long slow = take(by_rows ? product.rows : product.columns);
  const Long repeat = take(product.repeats);
  if (item >= product.members) return;
  const auto offset = [&](const DenseAt& at) {
    return item * at.member + repeat * at.repeat + (by_rows ? slow : fast) * at.row +
           (by_rows ? fast : slow) * at.column;
  };
  finish(product, product.b.data != nullptr ? static_cast<const T*>(product.b.data)[offset(product.b)] : T{},
         static_cast<C*>(product.c.data)[offset(product.c)]);
}

#endif

}  // namespace gnomon::kernels::sparse

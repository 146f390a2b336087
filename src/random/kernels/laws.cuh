#pragma once

// Each law makes `count` values of its `Type` from one block of the generator. See elementary.cuh on sums of products.

#include <layout/kernels/convert.cuh>
#include <random/kernels/elementary.cuh>
#include <random/kernels/philox.cuh>

namespace gnomon::kernels {

struct FillArguments {
  void* out;
  /// Real values.
  long long count;
  unsigned long long seed;
  unsigned long long subsequence;
  unsigned long long first_block;
  /// What each law says.
  double numbers[4];
};

namespace laws {

using elementary::exponential, elementary::logarithm;
#if !defined(__CUDACC__)
using std::fabs, std::floor, std::fma, std::sqrt;
#endif

template <class T>
using Real = Choose<is_same<T, double>, double, float>;

/// From zero up to one: the leading bits of the block's i-th word, or for double its i-th two, as many as T holds.
template <class T>
GNOMON_INLINE Real<T> unit(const RandomBlock& block, int i) {
  // Signed words are what every vector unit converts.
  if constexpr (is_same<T, double>) {
    const unsigned high = block.words[2 * i + 1];
    const auto rest = static_cast<int>((high & 1) << 21 | block.words[2 * i] >> 11);
    return fma(static_cast<double>(static_cast<int>(high >> 1)), 0x1p22, static_cast<double>(rest)) * 0x1p-53;
  } else {
    constexpr int digits = is_same<T, float> ? 24 : is_same<T, device::Half> ? 11 : 8;
    return static_cast<float>(static_cast<int>(block.words[i] >> (32 - digits))) / (1 << digits);
  }
}

/// Each device has one instruction for its own form.
template <class T>
GNOMON_INLINE T at_most(T value, T limit) {
#if defined(__CUDA_ARCH__)
  return fmin(value, limit);
#else
  return value < limit ? value : limit;
#endif
}

template <class T>
struct Bits {
  using Type = T;
  static constexpr int count = sizeof(RandomBlock) / sizeof(T);

  static GNOMON_INLINE void make(const RandomBlock& block, const FillArguments& /*arguments*/, T* values) {
    *reinterpret_cast<Pack<T, count>*>(values) = elementary::bits_as<Pack<T, count>>(block);
  }
};

/// The numbers are the least value, the width, and the greatest value. Both values are ones that T has.
template <class T>
struct Uniform {
  using Type = T;
  static constexpr int count = sizeof(RandomBlock) / sizeof(Real<T>);

  static GNOMON_INLINE void make(const RandomBlock& block, const FillArguments& arguments, T* values) {
    const auto number = [&](int i) { return static_cast<Real<T>>(arguments.numbers[i]); };
    GNOMON_UNROLL
    for (int i = 0; i < count; ++i) {
      const Real<T> value = fma(unit<T>(block, i), number(1), number(0));
      values[i] = convert<T>(at_most(value, number(2)));
    }
  }
};

/// By Box and Muller's method. The numbers are the mean and the standard deviation.
template <class T, bool Exponential = false>
struct Normal {
  using Type = T;
  static constexpr int count = sizeof(RandomBlock) / sizeof(Real<T>);

  static GNOMON_INLINE void make(const RandomBlock& block, const FillArguments& arguments, T* values) {
    using R = Real<T>;
    GNOMON_UNROLL
    for (int i = 0; i < count; i += 2) {
      // A float has all its digits near zero, where the tails come from.
      const R level = is_same<R, double>
                          ? unit<R>(block, i) + static_cast<R>(0x1p-54)
                          : fma(static_cast<R>(static_cast<int>(block.words[i] >> 1)), R{0x1p-31}, R{0x1p-32});
      const R radius = sqrt(-2 * logarithm(level));
      // The last two bits, which the angle leaves, choose the quarter of the circle.
      const R angle = (unit<R>(block, i + 1) - R{0.5}) * static_cast<R>(1.5707963267948966);
      const unsigned quarter = block.words[(i + 1) * 4 / count];
      const R signed_radius = (quarter & 2) != 0 ? -radius : radius;
      const R along = signed_radius * elementary::cosine(angle);
      const R across = signed_radius * elementary::sine(angle);
      values[i] = finished((quarter & 1) != 0 ? across : along, arguments);
      values[i + 1] = finished((quarter & 1) != 0 ? along : across, arguments);
    }
  }

  static GNOMON_INLINE T finished(Real<T> standard, const FillArguments& arguments) {
    const Real<T> value =
        fma(standard, static_cast<Real<T>>(arguments.numbers[1]), static_cast<Real<T>>(arguments.numbers[0]));
    return convert<T>(Exponential ? exponential(value) : value);
  }
};

template <class T>
using LogNormal = Normal<T, true>;

/// The numbers are the mean, its root, its logarithm, and the chance of zero.
template <class T>
struct Poisson {
  using Type = T;
  static constexpr int count = 1;

  static GNOMON_INLINE void make(const RandomBlock& block, const FillArguments& arguments, T* values) {
    *values =
        static_cast<T>(arguments.numbers[0] < 10 ? by_inversion(block, arguments) : by_rejection(block, arguments));
  }

  static GNOMON_INLINE double by_inversion(const RandomBlock& block, const FillArguments& arguments) {
    double k = 0;
    double chance = arguments.numbers[3];
    const double level = unit<double>(block, 0);
    // Rounding may keep the total under one for ever.
    for (double total = chance; total <= level && chance > 0x1p-60;) {
      const double ratio = arguments.numbers[0] / ++k;
      total = fma(chance, ratio, total);
      chance *= ratio;
    }
    return k;
  }

  /// Hormann's transformed rejection (1993). Each further try takes the last block as its counter.
  static GNOMON_INLINE double by_rejection(RandomBlock block, const FillArguments& arguments) {
    const double mean = arguments.numbers[0];
    const double b = fma(2.53, arguments.numbers[1], 0.931);
    const double a = fma(0.02483, b, -0.059);
    for (;; block = philox(block, arguments.seed)) {
      const double u = unit<double>(block, 0) - 0.5;
      const double v = 1 - unit<double>(block, 1);
      const double margin = 0.5 - fabs(u);
      if (margin < 0.013 && v > margin) continue;
      const double k = floor(fma(2 * a / margin + b, u, mean + 0.43));
      if (margin >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2)) return k;
      const double height = v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (margin * margin) + b);
      if (k >= 0 && logarithm(height) <= fma(k, arguments.numbers[2], -mean) - elementary::log_factorial(k)) return k;
    }
  }
};

}  // namespace laws
}  // namespace gnomon::kernels

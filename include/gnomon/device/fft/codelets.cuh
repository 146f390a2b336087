#pragma once

// Straight-line DFTs of small constant length, on scalars or on SIMD vectors.

#include <gnomon/device/fft/roots.cuh>

namespace gnomon::device::detail {

GNOMON_HOST_DEVICE constexpr int smallest_factor(int n) {
  int factor = 2;
  while (n % factor != 0) ++factor;
  return factor;
}

/// The whole power of n's smallest prime that divides n.
GNOMON_HOST_DEVICE constexpr int first_prime_power(int n) {
  const int prime = smallest_factor(n);
  int power = prime;
  while (n / power % prime == 0) power *= prime;
  return power;
}

/// x[k] = sum over n of x[n] exp(Sign 2 pi i n k / N), in place.
template <int N, int Sign, class T>
GNOMON_INLINE void dft(Complex<T>* x);

template <int N>
struct RootTable {
  Complex<double> roots[N];
  GNOMON_HOST_DEVICE constexpr RootTable() : roots{} {
    for (int i = 0; i < N; ++i) roots[i] = constant_root(i, N);
  }
};

/// Pairs x[n] with x[N - n], which halves the products twice over.
template <int N, int Sign, class T>
GNOMON_INLINE void odd_prime_dft(Complex<T>* x) {
  constexpr int half = N / 2;
  constexpr RootTable<N> table;
  const Complex<T> first = x[0];
  Complex<T> sums[half];
  Complex<T> differences[half];
  GNOMON_UNROLL
  for (int n = 1; n <= half; ++n) {
    sums[n - 1] = x[n] + x[N - n];
    differences[n - 1] = x[n] - x[N - n];
    x[0] = x[0] + sums[n - 1];
  }
  GNOMON_UNROLL
  for (int k = 1; k <= half; ++k) {
    Complex<T> even = first;
    Complex<T> odd{};
    GNOMON_UNROLL
    for (int n = 1; n <= half; ++n) {
      const auto cosine = static_cast<Lane<T>>(table.roots[n * k % N].re);
      const auto sine = static_cast<Lane<T>>(table.roots[n * k % N].im);
      const Complex<T> term{differences[n - 1].re * sine, differences[n - 1].im * sine};
      even = even + Complex<T>{sums[n - 1].re * cosine, sums[n - 1].im * cosine};
      odd = n == 1 ? term : odd + term;
    }
    x[k] = even + rotate<Sign, 4>(odd);
    x[N - k] = even - rotate<Sign, 4>(odd);
  }
}

/// Good and Thomas: coprime factors need no twiddles.
template <int A, int B, int Sign, class T>
GNOMON_INLINE void coprime_dft(Complex<T>* x) {
  Complex<T> rows[A][B];
  GNOMON_UNROLL
  for (int b = 0; b < B; ++b) {
    Complex<T> column[A];
    GNOMON_UNROLL
    for (int a = 0; a < A; ++a) column[a] = x[(B * a + A * b) % (A * B)];
    dft<A, Sign>(column);
    GNOMON_UNROLL
    for (int a = 0; a < A; ++a) rows[a][b] = column[a];
  }
  GNOMON_UNROLL
  for (int a = 0; a < A; ++a) dft<B, Sign>(rows[a]);
  GNOMON_UNROLL
  for (int k = 0; k < A * B; ++k) x[k] = rows[k % A][k % B];
}

/// Multiplies x[i] by exp(2 pi i (First + i) Turns / Parts) for i below Count.
template <int Count, int Turns, int Parts, int First = 0, class T>
GNOMON_INLINE void rotate_each(Complex<T>* x) {
  if constexpr (First < Count) {
    x[First] = rotate<First * Turns, Parts>(x[First]);
    rotate_each<Count, Turns, Parts, First + 1>(x);
  }
}

template <int A, int B, int Sign, int Row = 0, class T>
GNOMON_INLINE void twiddled_rows(Complex<T> (&rows)[A][B]) {
  if constexpr (Row < A) {
    rotate_each<B, Sign * Row, A * B>(rows[Row]);
    dft<B, Sign>(rows[Row]);
    twiddled_rows<A, B, Sign, Row + 1>(rows);
  }
}

template <int A, int B, int Sign, class T>
GNOMON_INLINE void cooley_tukey_dft(Complex<T>* x) {
  Complex<T> rows[A][B];
  GNOMON_UNROLL
  for (int b = 0; b < B; ++b) {
    Complex<T> column[A];
    GNOMON_UNROLL
    for (int a = 0; a < A; ++a) column[a] = x[B * a + b];
    dft<A, Sign>(column);
    GNOMON_UNROLL
    for (int a = 0; a < A; ++a) rows[a][b] = column[a];
  }
  twiddled_rows<A, B, Sign>(rows);
  GNOMON_UNROLL
  for (int k = 0; k < A * B; ++k) x[k] = rows[k % A][k / A];
}

template <int N, int Sign, class T>
GNOMON_INLINE void dft([[maybe_unused]] Complex<T>* x) {
  if constexpr (N == 2) {
    const Complex<T> first = x[0];
    x[0] = first + x[1];
    x[1] = first - x[1];
  } else if constexpr (N > 2) {
    constexpr int prime = smallest_factor(N);
    constexpr int power = first_prime_power(N);
    if constexpr (prime == N) {
      odd_prime_dft<N, Sign>(x);
    } else if constexpr (power < N) {
      coprime_dft<power, N / power, Sign>(x);
    } else {
      constexpr int radix = prime == 2 && N > 4 ? 4 : prime;
      cooley_tukey_dft<radix, N / radix, Sign>(x);
    }
  }
}

}  // namespace gnomon::device::detail

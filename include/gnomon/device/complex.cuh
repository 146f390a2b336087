#pragma once

#include <gnomon/device/config.cuh>

namespace gnomon::device {

/// A complex number, laid out and aligned as CUDA's float2 and double2 are.
template <class T>
struct alignas(2 * sizeof(T)) Complex {
  using value_type = T;
  T re;
  T im;

  friend GNOMON_INLINE Complex operator-(const Complex& a) { return {-a.re, -a.im}; }
  friend GNOMON_INLINE Complex operator+(const Complex& a, const Complex& b) { return {a.re + b.re, a.im + b.im}; }
  friend GNOMON_INLINE Complex operator-(const Complex& a, const Complex& b) { return {a.re - b.re, a.im - b.im}; }
  friend GNOMON_INLINE Complex operator*(const Complex& a, const Complex& b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
  /// The plain formula: |b|^2 must neither overflow nor underflow.
  friend GNOMON_INLINE Complex operator/(const Complex& a, const Complex& b) { return a * conj(b) / norm(b); }

  friend GNOMON_INLINE Complex operator+(const Complex& a, const T& b) { return {a.re + b, a.im}; }
  friend GNOMON_INLINE Complex operator+(const T& a, const Complex& b) { return b + a; }
  friend GNOMON_INLINE Complex operator-(const Complex& a, const T& b) { return {a.re - b, a.im}; }
  friend GNOMON_INLINE Complex operator-(const T& a, const Complex& b) { return {a - b.re, -b.im}; }
  friend GNOMON_INLINE Complex operator*(const Complex& a, const T& b) { return {a.re * b, a.im * b}; }
  friend GNOMON_INLINE Complex operator*(const T& a, const Complex& b) { return b * a; }
  friend GNOMON_INLINE Complex operator/(const Complex& a, const T& b) { return {a.re / b, a.im / b}; }

  friend GNOMON_INLINE Complex conj(const Complex& a) { return {a.re, -a.im}; }
  /// The squared magnitude.
  friend GNOMON_INLINE T norm(const Complex& a) { return a.re * a.re + a.im * a.im; }
};

}  // namespace gnomon::device

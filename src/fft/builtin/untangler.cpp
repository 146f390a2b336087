#include "fft/builtin/untangler.hpp"

#include "fft/builtin/roots.hpp"
#include "fft/builtin/rows.hpp"

namespace gnomon::fft::builtin {
namespace {

/// Bins k and half - k depend on the same two numbers, so they are found together.
template <class V, class T, class Twiddle>
void untangle_pair(Complex<V>& bin, Complex<V>& mirror, T factor, const Twiddle& twiddle) {
  const Complex<V> even = scaled(bin + conj(mirror), factor);
  const Complex<V> odd = twiddle(bin - conj(mirror));
  bin = even + odd;
  mirror = conj(even - odd);
}

template <class V>
Complex<V> reversed(const Complex<V>& row) {
  return {layout::shuffle<layout::Reversed>(row.re, row.re), layout::shuffle<layout::Reversed>(row.im, row.im)};
}

template <class T>
T factor_for(bool to_spectrum) {
  return to_spectrum ? T{0.5} : T{1};
}

}  // namespace

template <class T>
Untangler<T>::Untangler(const Transform& transform, int vector_bytes)
    : to_spectrum_(transform.kind == Kind::r2c), half_(transform.length / 2), vector_bytes_(vector_bytes) {
  if (!transform.is_halved()) return;
  const Roots roots(transform.length, transform.direction);
  const Roots::Exact factor{0, to_spectrum_ ? -0.5L : 1.0L};
  twiddles_.reserve(2 * (half_ / 2 + 1));
  for (std::int64_t k = 0; k <= half_ / 2; ++k) append(twiddles_, roots[k] * factor);
}

template <class T>
void Untangler<T>::run_on_rows(T* rows) const {
  with_simd(vector_bytes_, [&]<int Bytes> {
    using V = Vector<T, Bytes>;
    Complex<V>* const bins = as_rows<Bytes>(rows);
    const V first = bins[0].re;
    const V second = to_spectrum_ ? bins[0].im : bins[half_].re;
    bins[0] = {first + second, to_spectrum_ ? V{} : first - second};
    bins[half_] = {first - second, V{}};
    const T factor = factor_for<T>(to_spectrum_);
    for (std::int64_t k = 1; k <= half_ / 2; ++k) {
      untangle_pair(bins[k], bins[half_ - k], factor, [&](const auto& z) { return times(z, &twiddles_[2 * k]); });
    }
  });
}

template <class T>
void Untangler<T>::run_on_bins(std::int64_t begin, std::int64_t end, const T* input, T* output) const {
  const T factor = factor_for<T>(to_spectrum_);
  with_simd(vector_bytes_, [=, half = half_, twiddles = twiddles_.data()]<int Bytes> {
    using V = Vector<T, Bytes>;
    constexpr std::int64_t lanes = lanes_in<T>(Bytes);
    std::int64_t k = begin;
    for (; k + lanes <= end; k += lanes) {
      const std::int64_t opposite = half - k - (lanes - 1);
      Complex<V> bins = load_interleaved<V>(input + 2 * k);
      Complex<V> mirrors = reversed(load_interleaved<V>(input + 2 * opposite));
      untangle_pair(bins, mirrors, factor, [&](const auto& z) { return z * load_interleaved<V>(twiddles + 2 * k); });
      store_interleaved(output + 2 * k, bins);
      store_interleaved(output + 2 * opposite, reversed(mirrors));
    }
    for (; k < end; ++k) {
      auto bin = layout::load_unaligned<Complex<T>>(input + 2 * k);
      auto mirror = layout::load_unaligned<Complex<T>>(input + 2 * (half - k));
      untangle_pair(bin, mirror, factor, [&](const auto& z) { return times(z, twiddles + 2 * k); });
      layout::store_unaligned(output + 2 * k, bin);
      layout::store_unaligned(output + 2 * (half - k), mirror);
    }
  });
}

template <class T>
void Untangler<T>::run_on_line(const T* input, T* output, Team<T> team) const {
  const T first = input[0];
  const T second = to_spectrum_ ? input[1] : input[2 * half_];
  layout::store_unaligned(output, Complex<T>{first + second, to_spectrum_ ? 0 : first - second});
  if (to_spectrum_) layout::store_unaligned(output + 2 * half_, Complex<T>{first - second, 0});
  team.share(half_ / 2, 4,
             [&](std::int64_t begin, std::int64_t end, int) { run_on_bins(begin + 1, end + 1, input, output); });
}

template class Untangler<float>;
template class Untangler<double>;

}  // namespace gnomon::fft::builtin

#include <gnomon/device/fft/codelets.cuh>

#include "fft/builtin/factoring.hpp"
#include "fft/builtin/stockham.hpp"

namespace gnomon::fft::builtin {
namespace {

/// Where one small transform finds its rows and leaves them.
///
/// An inverse transform is a forward one that reads all but its first row backwards, so only forward codelets are
/// compiled.
template <class T, int Bytes>
struct Butterfly {
  const Row<T, Bytes>* first;
  const Row<T, Bytes>* second;
  std::int64_t input_step;
  Row<T, Bytes>* output;
  std::int64_t output_step;
  /// Null where they are all one.
  const T* twiddles;
};

template <int Bytes, class T, class Transform>
void for_each_butterfly(const Stage<T>& stage, int radix, const T* input, T* output, const Transform& transform) {
  const std::int64_t groups = stage.groups;
  const std::int64_t repeats = stage.repeats;
  const T* const twiddles = stage.twiddles.data();
  const std::int64_t step = stage.direction == Direction::forward ? groups * repeats : -groups * repeats;
  const std::int64_t second = step > 0 ? step : (1 - radix) * step;
  const Row<T, Bytes>* from = as_rows<Bytes>(input);
  for (std::int64_t group = 0; group < groups; ++group) {
    Row<T, Bytes>* const to = as_rows<Bytes>(output) + group * radix * repeats;
    const T* const factors = group == 0 ? nullptr : twiddles + 2 * (group - 1) * (radix - 1);
    for (std::int64_t repeat = 0; repeat < repeats; ++repeat, ++from) {
      transform(Butterfly<T, Bytes>{from, from + second, step, to + repeat, repeats, factors});
    }
  }
}

template <int Radix, class T, int Bytes>
void codelet_butterfly(const Butterfly<T, Bytes>& at) {
  std::array<Row<T, Bytes>, Radix> x;
  x[0] = {at.first->re, at.first->im};
  GNOMON_UNROLL
  for (int k = 1; k < Radix; ++k) {
    const Row<T, Bytes>& row = at.second[(k - 1) * at.input_step];
    x[k] = {row.re, row.im};
  }
  device::detail::dft<Radix, -1>(x.data());
  if (at.twiddles != nullptr) {
    GNOMON_UNROLL
    for (int k = 1; k < Radix; ++k) x[k] = times(x[k], at.twiddles + 2 * (k - 1));
  }
  GNOMON_UNROLL
  for (int k = 0; k < Radix; ++k) at.output[k * at.output_step] = {x[k].re, x[k].im};
}

/// As the codelet for an odd prime, with a radix that is known only now.
template <class T, int Bytes>
void summed_butterfly(const Butterfly<T, Bytes>& at, std::int64_t radix, const T* roots) {
  using R = Row<T, Bytes>;
  const std::int64_t half = radix / 2;
  std::array<R, max_radix / 2> sums;
  std::array<R, max_radix / 2> differences;
  const R first = *at.first;
  R total = first;
  for (std::int64_t n = 0; n < half; ++n) {
    const R& low = at.second[n * at.input_step];
    const R& high = at.second[(radix - 2 - n) * at.input_step];
    sums[n] = low + high;
    differences[n] = low - high;
    total = total + sums[n];
  }
  at.output[0] = total;
  const auto put = [&](std::int64_t k, const R& value) {
    at.output[k * at.output_step] = at.twiddles == nullptr ? value : times(value, at.twiddles + 2 * (k - 1));
  };
  for (std::int64_t k = 1; k <= half; ++k) {
    R even = first;
    R odd{};
    for (std::int64_t n = 0, power = k; n < half; ++n) {
      even = even + scaled(sums[n], roots[2 * power]);
      odd = odd + scaled(differences[n], roots[2 * power + 1]);
      power += power + k < radix ? k : k - radix;
    }
    put(k, {even.re - odd.im, even.im + odd.re});
    put(radix - k, {even.re + odd.im, even.im - odd.re});
  }
}

template <int Radix, class T>
void run_codelets(int vector_bytes, const Stage<T>& stage, const T* input, T* output) {
  with_simd(vector_bytes, [&]<int Bytes> {
    for_each_butterfly<Bytes>(stage, Radix, input, output, [](const auto& at) { codelet_butterfly<Radix>(at); });
  });
}

}  // namespace

template <class T>
void run_stage(int vector_bytes, const Stage<T>& stage, const T* input, T* output) {
  static constexpr auto by_radix = []<std::size_t... I>(std::index_sequence<I...>) {
    std::array<decltype(&run_stage<T>), max_codelet + 1> table{};
    ((table[codelet_radices[I]] = run_codelets<codelet_radices[I], T>), ...);
    return table;
  }(std::make_index_sequence<codelet_radices.size()>{});
  if (stage.roots.empty()) {
    by_radix[stage.radix](vector_bytes, stage, input, output);
    return;
  }
  with_simd(vector_bytes, [&]<int Bytes> {
    for_each_butterfly<Bytes>(stage, stage.radix, input, output,
                              [&](const auto& at) { summed_butterfly(at, stage.radix, stage.roots.data()); });
  });
}

template void run_stage(int, const Stage<float>&, const float*, float*);
template void run_stage(int, const Stage<double>&, const double*, double*);

}  // namespace gnomon::fft::builtin

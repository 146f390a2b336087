#pragma once

// The kernel that transforms or filters lines of an array, each in one visit to the chip.

#include <fft/kernels/hooks.cuh>
#include <gnomon/device/fft.cuh>

namespace gnomon::kernels {

enum class LineWork : unsigned char { forward, inverse, filter, odd_bins };

/// What is known about an operand when the kernel is compiled.
struct LineAccess {
  bool contiguous;
  bool conjugate;
  /// Only a part of each line exists: the rest is read as zeros, and not written.
  bool bounded;
  /// Real samples 2n and 2n + 1 can move in one access.
  bool paired;
};

struct LineConstants {
  long long output_stride;
  long long input_stride;
  long long spectrum_stride;
  long long output_extent;
  long long input_extent;
  /// The index, in the output and in the input, of point 0 of a line's first window.
  long long output_start;
  long long input_start;
  const void* prolog_data;
  const void* epilog_data;
};

#if defined(__CUDACC__)
/// One line of an operand, which holds `Element`s.
template <class Element, class Hook, class Offset, bool Contiguous, bool Conjugate, bool Bounded>
struct Line {
  void* base;
  const void* hook_data;
  long long origin;
  Offset stride;
  int begin;
  int end;

  __device__ __forceinline__ bool has(int n) const { return !Bounded || (n >= begin && n < end); }
  __device__ __forceinline__ long long offset(int n) const { return origin + (Contiguous ? n : n * stride); }

  template <class T>
  __device__ __forceinline__ void read(int n, T& value) const {
    value = has(n) ? convert<T>(Hook::template load<Element>(base, offset(n), hook_data)) : T{};
    if constexpr (Conjugate) value = conj(value);
  }
  template <class T>
  __device__ __forceinline__ void write(int n, const T& value) const {
    if (has(n)) Hook::store(base, offset(n), convert<Element>(value), hook_data);
  }

  __device__ __forceinline__ Complex<Element>* pair_at(int n) const {
    return reinterpret_cast<Complex<Element>*>(static_cast<Element*>(base) + offset(n));
  }
  /// A line begins at an even index, so only its end can split a pair.
  template <class T>
  __device__ __forceinline__ void read_pair(int n, Complex<T>& pair) const {
    pair = {};
    if (has(n + 1)) {
      pair = convert<Complex<T>>(*pair_at(n));
    } else {
      read(n, pair.re);
    }
  }
  template <class T>
  __device__ __forceinline__ void write_pair(int n, const Complex<T>& pair) const {
    if (has(n + 1)) {
      *pair_at(n) = convert<Complex<Element>>(pair);
    } else {
      write(n, pair.re);
    }
  }
};

__device__ __forceinline__ int clamped(long long index, int size) {
  return static_cast<int>(min(max(index, 0LL), 1LL * size));
}

template <int Sign, class Fft>
__device__ __forceinline__ void shift_by_half_a_bin(const Fft& fft, typename Fft::Storage& data) {
  using Real = typename Fft::value_type::value_type;
  const auto root = [](int n) { return device::detail::root<Real, Sign, 2 * Fft::size>(n); };
  // A thread's samples lie constant distances from its first, so the compiler works out all roots but one.
  int first = -1;
  fft.for_each_sample(data, [&](int n, auto& value) {
    if (&value == data) first = n;
    value = value * (root(first) * root(n - first));
  });
}

/// `lines` gives each line's offset in the output, the input and the spectrum, and its window's position.
template <class Config, class Lines>
__device__ __forceinline__ void transform_lines(const Lines& lines, const LineConstants& constants,
                                                const ElementArguments& arguments) {
  using Fft = typename Config::Fft;
  using Offset = typename Config::Offset;
  using Real = typename Fft::value_type::value_type;
  constexpr LineWork work = Config::work;
  constexpr LineAccess in = Config::input();
  constexpr LineAccess by = Config::spectrum();
  constexpr LineAccess out = Config::output();
  extern __shared__ __align__(16) char shared[];
  const Fft fft(threadIdx.x, shared);

  const auto line = static_cast<typename Lines::Index>(blockIdx.x) * Fft::ffts_per_block + fft.index_in_block();
  const bool exists = Fft::ffts_per_block == 1 || line < static_cast<typename Lines::Index>(lines.steps);
  const auto at = lines.locate(exists ? line : 0);
  const long long input_start = at.of[3] + constants.input_start;
  const Line<typename Config::Input, typename Config::Prolog, Offset, in.contiguous, in.conjugate, in.bounded> input{
      const_cast<void*>(arguments.source),
      constants.prolog_data,
      at.of[1] + constants.input_start * constants.input_stride,
      static_cast<Offset>(constants.input_stride),
      clamped(-input_start, Fft::size),
      clamped(constants.input_extent - input_start, Fft::size)};

  typename Fft::Storage data = {};
  const auto read = [&](int n, auto& value) { input.read(n, value); };
  if (exists) {
    if constexpr (work == LineWork::inverse) {
      fft.for_each_bin(data, read);
    } else if constexpr (in.paired) {
      fft.for_each_sample_pair(data, [&](int n, auto& pair) { input.read_pair(n, pair); });
    } else {
      fft.for_each_sample(data, read);
    }
  }

  if constexpr (work == LineWork::odd_bins) shift_by_half_a_bin<-1>(fft, data);
  if constexpr (work == LineWork::forward) {
    fft.forward(data);
  } else if constexpr (work == LineWork::inverse) {
    fft.inverse(data);
  } else {
    const Line<typename Config::Spectrum, NoCallback, Offset, by.contiguous, by.conjugate, false> spectrum{
        const_cast<void*>(arguments.data), nullptr, at.of[2], static_cast<Offset>(constants.spectrum_stride)};
    fft.filter(data, [&](int k) {
      Choose<is_complex_type<typename Config::Spectrum>, Complex<Real>, Real> factor;
      spectrum.read(k, factor);
      return factor;
    });
  }
  if (!exists) return;

  const Line<typename Config::Output, typename Config::Epilog, Offset, out.contiguous, false, out.bounded> output{
      arguments.destination,
      constants.epilog_data,
      at.of[0] + constants.output_start * constants.output_stride,
      static_cast<Offset>(constants.output_stride),
      static_cast<int>(-constants.output_start),
      clamped(constants.output_extent - at.of[3] - constants.output_start, Fft::size)};
  const Real scale = Config::scaled ? static_cast<Real>(arguments.scale) : 1;
  const auto write = [&](int n, const auto& value) { output.write(n, value * scale); };
  if constexpr (work == LineWork::forward) {
    fft.for_each_bin(data, write);
  } else if constexpr (work == LineWork::odd_bins) {
    shift_by_half_a_bin<1>(fft, data);
    fft.for_each_sample(data, [&](int n, auto& value) {
      Complex<Real> even_part;
      output.read(n, even_part);
      value = value * scale + even_part;
    });
    fft.for_each_sample(data, [&](int n, const auto& value) { output.write(n, value); });
  } else if constexpr (out.paired) {
    fft.for_each_sample_pair(data, [&](int n, const auto& pair) { output.write_pair(n, pair * scale); });
  } else {
    fft.for_each_sample(data, write);
  }
}
#endif

}  // namespace gnomon::kernels

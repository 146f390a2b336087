#pragma once

// Elementwise operations on spectra, for the CPU and the GPU.

#include <layout/kernels/elementwise.cuh>

namespace gnomon::kernels {

/// destination *= scale * source, where the source's elements are `Factor`s.
template <class T, class Factor>
struct MultiplyBin {
  static GNOMON_INLINE Complex<T> load(const ElementArguments& arguments, const long long* offsets) {
    const auto bin = static_cast<const Complex<T>*>(arguments.destination)[offsets[0]];
    return bin * (static_cast<const Factor*>(arguments.source)[offsets[1]] * static_cast<T>(arguments.scale));
  }
  static GNOMON_INLINE void store(const ElementArguments& arguments, const long long* offsets, const Complex<T>& bin) {
    static_cast<Complex<T>*>(arguments.destination)[offsets[0]] = bin;
  }
};

/// Replaces a bin and its mirror image by their Hermitian part. Offsets 1 and 2 are the bin's indices along two axes,
/// whose extents and strides `numbers` holds in turn.
template <class T>
struct MakeHermitian {
  struct Pair {
    Complex<T> bin;
    long long to_mirror;
  };

  static GNOMON_INLINE Pair load(const ElementArguments& arguments, const long long* offsets) {
    Pair pair{};
    GNOMON_UNROLL
    for (long long axis = 0; axis < 2; ++axis) {
      const long long index = offsets[axis + 1];
      if (index > 0) pair.to_mirror += (arguments.numbers[2 * axis] - 2 * index) * arguments.numbers[2 * axis + 1];
    }
    // The lower of the two does the work for both.
    if (pair.to_mirror < 0) return pair;
    const auto* bin = static_cast<const Complex<T>*>(arguments.destination) + offsets[0];
    pair.bin = pair.to_mirror == 0 ? Complex<T>{bin->re, 0} : *bin * T(0.5) + conj(bin[pair.to_mirror]) * T(0.5);
    return pair;
  }
  static GNOMON_INLINE void store(const ElementArguments& arguments, const long long* offsets, const Pair& pair) {
    if (pair.to_mirror < 0) return;
    auto* bin = static_cast<Complex<T>*>(arguments.destination) + offsets[0];
    bin[pair.to_mirror] = conj(pair.bin);
    *bin = pair.bin;
  }
};

}  // namespace gnomon::kernels

#pragma once

// How kernels reach the caller's arrays: directly, or through a prolog or an epilog.

#include <layout/kernels/elementwise.cuh>

namespace gnomon::kernels {

struct NoCallback {
  template <class T>
  static GNOMON_INLINE T load(const void* base, long long offset, const void* /*data*/) {
    return static_cast<const T*>(base)[offset];
  }
  template <class T>
  static GNOMON_INLINE void store(void* base, long long offset, const T& value, const void* /*data*/) {
    static_cast<T*>(base)[offset] = value;
  }
};

#if defined(__CUDACC__)
/// Calls a function with the signature of a cuFFT callback, whose elements are CUDA's own types.
template <class Element, auto Function>
struct Callback {
  template <class T>
  static __device__ __forceinline__ T load(const void* base, long long offset, const void* data) {
    return device::detail::bits_as<T>(Function(const_cast<void*>(base), offset, const_cast<void*>(data), nullptr));
  }
  template <class T>
  static __device__ __forceinline__ void store(void* base, long long offset, const T& value, const void* data) {
    Function(base, offset, device::detail::bits_as<Element>(value), const_cast<void*>(data), nullptr);
  }
};

template <class To, class From, class Prolog, class Epilog>
struct HookedCopy {
  static __device__ __forceinline__ From load(const ElementArguments& arguments, const long long* offsets) {
    return Prolog::template load<From>(arguments.source, offsets[1], arguments.data);
  }
  static __device__ __forceinline__ void store(const ElementArguments& arguments, const long long* offsets,
                                               const From& value) {
    Epilog::store(arguments.destination, offsets[0], convert_scaled<To>(value, arguments.scale, false), arguments.data);
  }
};
#endif

}  // namespace gnomon::kernels

#pragma once

// What lets the device headers compile as C++17 under nvcc, NVRTC and a host compiler, with no standard header.

#if defined(__CUDACC__)
#define GNOMON_HOST_DEVICE __host__ __device__
#define GNOMON_INLINE __host__ __device__ __forceinline__
#else
#define GNOMON_HOST_DEVICE
#define GNOMON_INLINE inline
#endif

#if defined(__CUDA_ARCH__)
#define GNOMON_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define GNOMON_UNROLL
#else
#define GNOMON_UNROLL _Pragma("GCC unroll 64")
#endif

#if defined(__CUDA_ARCH__)
#define GNOMON_KEEP_LOOP _Pragma("unroll 1")
#define GNOMON_UNROLL_ON_GPU _Pragma("unroll")
#else
#define GNOMON_KEEP_LOOP
#define GNOMON_UNROLL_ON_GPU
#endif

namespace gnomon::device::detail {

/// Keeps the GPU's compiler from reusing what it has worked out from `value`.
GNOMON_INLINE void forget_origin([[maybe_unused]] int& value) {
#if defined(__CUDA_ARCH__)
  asm volatile("" : "+r"(value));
#endif
}

template <class A, class B>
inline constexpr bool is_same = false;
template <class A>
inline constexpr bool is_same<A, A> = true;

template <bool Condition, class IfTrue, class IfFalse>
struct Choice {
  using type = IfTrue;
};
template <class IfTrue, class IfFalse>
struct Choice<false, IfTrue, IfFalse> {
  using type = IfFalse;
};
template <bool Condition, class IfTrue, class IfFalse>
using Choose = typename Choice<Condition, IfTrue, IfFalse>::type;

GNOMON_HOST_DEVICE constexpr int divide_up(int a, int b) { return (a + b - 1) / b; }
GNOMON_HOST_DEVICE constexpr int larger(int a, int b) { return a > b ? a : b; }

GNOMON_HOST_DEVICE constexpr int smaller(int a, int b) { return a < b ? a : b; }

template <class To, class From>
GNOMON_INLINE To bits_as(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
#if defined(__CUDA_ARCH__)
  memcpy(&to, &from, sizeof to);
#else
  __builtin_memcpy(&to, &from, sizeof to);
#endif
  return to;
}

}  // namespace gnomon::device::detail

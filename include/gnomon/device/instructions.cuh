#pragma once

// The GPU's instructions that C++ has no words for. In a product, lane 4 g + t of a warp holds
//   of a (16 x 8): (g, t), (g + 8, t), (g, t + 4), (g + 8, t + 4);
//   of b (8 x 8): (t, g), (t + 4, g);
//   of the sums (16 x 8): (g, 2 t), (g, 2 t + 1), (g + 8, 2 t), (g + 8, 2 t + 1).
// For narrower types each of those words holds 2 or 4 neighbours along the sums, which are then 16 or 32 long.

#include <gnomon/device/scalar.cuh>

#if defined(__CUDACC__)

namespace gnomon::device::detail {

__device__ __forceinline__ unsigned char* shared_memory() {
  extern __shared__ __align__(128) unsigned char bytes[];
  return bytes;
}

__device__ __forceinline__ unsigned shared_address(const void* address) {
  return static_cast<unsigned>(__cvta_generic_to_shared(address));
}

/// Starts a copy of 4, 8 or 16 bytes to shared memory. Unless `reads`, it writes zeros.
template <int Bytes>
__device__ __forceinline__ void start_copy(void* to, const void* from, bool reads) {
#if __CUDA_ARCH__ >= 800
  const auto address = shared_address(to);
  if constexpr (Bytes == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(address), "l"(from), "r"(reads ? 16 : 0)
                 : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(address), "l"(from), "n"(Bytes),
                 "r"(reads ? Bytes : 0)
                 : "memory");
  }
#else
  using Word = Choose<Bytes == 16, int4, Choose<Bytes == 8, int2, int> >;
  *static_cast<Word*>(to) = reads ? *static_cast<const Word*>(from) : Word{};
#endif
}

/// Makes a group of the copies that this thread has started since the last.
__device__ __forceinline__ void group_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

/// Waits for all this thread's groups but the latest `Left`.
template <int Left>
__device__ __forceinline__ void await_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(Left) : "memory");
#endif
}

/// Loads 2 or 4 matrices of 8 x 8 halves. Lane 8 q + r gives the address of row r of matrix q.
template <bool Transposed, int Count>
__device__ __forceinline__ void load_matrices(unsigned (&words)[Count], const void* row) {
  const auto address = shared_address(row);
#define GNOMON_LOAD(form, list, ...) \
  asm volatile("ldmatrix.sync.aligned.m8n8" form ".shared.b16 " list : __VA_ARGS__ : "r"(address) : "memory")
  if constexpr (Count == 4 && Transposed) {
    GNOMON_LOAD(".x4.trans", "{%0, %1, %2, %3}, [%4];", "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3]));
  } else if constexpr (Count == 4) {
    GNOMON_LOAD(".x4", "{%0, %1, %2, %3}, [%4];", "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3]));
  } else if constexpr (Transposed) {
    GNOMON_LOAD(".x2.trans", "{%0, %1}, [%2];", "=r"(words[0]), "=r"(words[1]));
  } else {
    GNOMON_LOAD(".x2", "{%0, %1}, [%2];", "=r"(words[0]), "=r"(words[1]));
  }
#undef GNOMON_LOAD
}

#define GNOMON_MULTIPLY(form, sum, word, a, b)                                                    \
  asm("mma.sync.aligned." form " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : sum(sums[0]), sum(sums[1]), sum(sums[2]), sum(sums[3])                                    \
      : word(a[0]), word(a[1]), word(a[2]), word(a[3]), word(b[0]), word(b[1]))

__device__ __forceinline__ void multiply_add(double (&sums)[4], const double (&a)[4], const double (&b)[2]) {
#if __CUDA_ARCH__ >= 900
  GNOMON_MULTIPLY("m16n8k8.row.col.f64.f64.f64.f64", "+d", "d", a, b);
#else
  GNOMON_UNROLL
  for (int i = 0; i < 4; ++i) {
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+d"(sums[i % 2 * 2]), "+d"(sums[i % 2 * 2 + 1])
        : "d"(a[i]), "d"(b[i / 2]));
  }
#endif
}

/// Rounds to TF32.
__device__ __forceinline__ void multiply_add(float (&sums)[4], const float (&a)[4], const float (&b)[2]) {
  const auto rounded = [](float value) {
    unsigned word;
    asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(word) : "f"(value));
    return word;
  };
  const unsigned left[4] = {rounded(a[0]), rounded(a[1]), rounded(a[2]), rounded(a[3])};
  const unsigned right[2] = {rounded(b[0]), rounded(b[1])};
  GNOMON_MULTIPLY("m16n8k8.row.col.f32.tf32.tf32.f32", "+f", "r", left, right);
}

template <class A, class B, class Sum>
__device__ __forceinline__ void multiply_add_packed(Sum (&sums)[4], const unsigned (&a)[4], const unsigned (&b)[2]) {
#define GNOMON_FOR(type_a, type_b, form, sum) \
  if constexpr (is_same<A, type_a> && is_same<B, type_b>) GNOMON_MULTIPLY(form, sum, "r", a, b)
  GNOMON_FOR(Half, Half, "m16n8k16.row.col.f32.f16.f16.f32", "+f");
  GNOMON_FOR(BFloat16, BFloat16, "m16n8k16.row.col.f32.bf16.bf16.f32", "+f");
  GNOMON_FOR(Float8E4M3, Float8E4M3, "m16n8k32.row.col.f32.e4m3.e4m3.f32", "+f");
  GNOMON_FOR(Float8E4M3, Float8E5M2, "m16n8k32.row.col.f32.e4m3.e5m2.f32", "+f");
  GNOMON_FOR(Float8E5M2, Float8E4M3, "m16n8k32.row.col.f32.e5m2.e4m3.f32", "+f");
  GNOMON_FOR(Float8E5M2, Float8E5M2, "m16n8k32.row.col.f32.e5m2.e5m2.f32", "+f");
  GNOMON_FOR(signed char, signed char, "m16n8k32.row.col.s32.s8.s8.s32", "+r");
  GNOMON_FOR(signed char, unsigned char, "m16n8k32.row.col.s32.s8.u8.s32", "+r");
  GNOMON_FOR(unsigned char, signed char, "m16n8k32.row.col.s32.u8.s8.s32", "+r");
  GNOMON_FOR(unsigned char, unsigned char, "m16n8k32.row.col.s32.u8.u8.s32", "+r");
#undef GNOMON_FOR
}

#undef GNOMON_MULTIPLY

}  // namespace gnomon::device::detail

#endif

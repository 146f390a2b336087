#pragma once

// The instructions of sm_90a: bulk tensor copies, the barriers that count their bytes, and products by four warps.

#include <gnomon/device/gemm/types.cuh>
#include <gnomon/device/instructions.cuh>

#if defined(__CUDA_ARCH_FEAT_SM90_ALL)

namespace gnomon::device::detail {

/// A barrier in shared memory, whose phase ends when the bytes that one thread expects have come.
struct CopyBarrier {
  unsigned address;

  __device__ __forceinline__ void create() const {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(address) : "memory");
  }
  __device__ __forceinline__ void destroy() const {
    asm volatile("mbarrier.inval.shared::cta.b64 [%0];" ::"r"(address) : "memory");
  }
  __device__ __forceinline__ void expect(unsigned bytes) const {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address), "r"(bytes) : "memory");
  }
  __device__ __forceinline__ void wait(unsigned phase) const {
    asm volatile(
        "{ .reg .pred ended;\n"
        "again: mbarrier.try_wait.parity.shared::cta.b64 ended, [%0], %1;\n"
        "@!ended bra again; }" ::"r"(address),
        "r"(phase % 2)
        : "memory");
  }
};

/// Orders this thread's use of shared memory before the copy engine's.
__device__ __forceinline__ void fence_for_bulk_copies() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

/// The copy engine caches maps by address, and only one that is a kernel's parameter is sure to be fresh.
__device__ __forceinline__ void refresh_map([[maybe_unused]] const void* map) {
#if 100 * __CUDACC_VER_MAJOR__ + __CUDACC_VER_MINOR__ >= 1203
  if (__isGlobal(map)) asm volatile("fence.proxy.tensormap::generic.acquire.sys [%0], 128;" ::"l"(map) : "memory");
#endif
}

__device__ __forceinline__ void start_bulk_copy(unsigned to, const void* map, int place, int line, int member,
                                                CopyBarrier barrier) {
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3, %4}], [%5];" ::
          "r"(to),
      "l"(map), "r"(place), "r"(line), "r"(member), "r"(barrier.address)
      : "memory");
}

/// Of lines of 128 bytes in the swizzle of that width. The next 8 lines are 1024 bytes on, and where the lines run
/// across the sums, the next box is `box_bytes` on.
__device__ __forceinline__ unsigned long long describe_matrix(unsigned address, unsigned long long box_bytes) {
  return (address & 0x3ffff) >> 4 | box_bytes >> 4 << 16 | 1024ULL >> 4 << 32 | 1ULL << 62;
}

__device__ __forceinline__ void begin_products() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
__device__ __forceinline__ void group_products() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }
template <int Left>
__device__ __forceinline__ void await_products() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Left) : "memory");
}

/// Keeps the compiler from moving a use of the sums across this point, as products write them later than it thinks.
template <class Sum, int Count>
__device__ __forceinline__ void pin(Sum (&sums)[Count]) {
  GNOMON_UNROLL
  for (int i = 0; i < Count; ++i) {
    if constexpr (is_same<Sum, float>) {
      asm volatile("" : "+f"(sums[i])::"memory");
    } else {
      asm volatile("" : "+r"(sums[i])::"memory");
    }
  }
}

// An instruction must name each of its registers.
#define GNOMON_NAMES_64                                                  \
  "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15" \
  ", %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define GNOMON_NAMES_128                                                             \
  GNOMON_NAMES_64                                                                    \
  ", %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47" \
  ", %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define GNOMON_NAMES_256                                                                         \
  GNOMON_NAMES_128                                                                               \
  ", %64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79"             \
  ", %80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95"             \
  ", %96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111" \
  ", %112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127"
#define GNOMON_SUMS_8(as, i) as(sums[i]), as(sums[i + 1]), as(sums[i + 2]), as(sums[i + 3])
#define GNOMON_SUMS_16(as, i) GNOMON_SUMS_8(as, i), GNOMON_SUMS_8(as, i + 4)
#define GNOMON_SUMS_64(as, i) \
  GNOMON_SUMS_16(as, i), GNOMON_SUMS_16(as, i + 8), GNOMON_SUMS_16(as, i + 16), GNOMON_SUMS_16(as, i + 24)
#define GNOMON_SUMS_128(as, i) GNOMON_SUMS_64(as, i), GNOMON_SUMS_64(as, i + 32)
#define GNOMON_SUMS_256(as, i) GNOMON_SUMS_128(as, i), GNOMON_SUMS_128(as, i + 64)
#define GNOMON_OF_WIDTH(width, inputs, form, as, last)                                                         \
  if constexpr (Width == width)                                                                                \
  asm volatile("wgmma.mma_async.sync.aligned.m64n" #width form " {" GNOMON_NAMES_##width "}, " inputs last ";" \
               : GNOMON_SUMS_##width(as, 0)                                                                    \
               : "l"(a), "l"(b), "n"(int{Adds}), "n"(int{AcrossA}), "n"(int{AcrossB})                          \
               : "memory")
#define GNOMON_FOR(type_a, type_b, form, as, last)                          \
  if constexpr (is_same<A, type_a> && is_same<B, type_b>) {                 \
    GNOMON_OF_WIDTH(64, "%32, %33, %34", form, as, last("%35, %36"));       \
    GNOMON_OF_WIDTH(128, "%64, %65, %66", form, as, last("%67, %68"));      \
    GNOMON_OF_WIDTH(256, "%128, %129, %130", form, as, last("%131, %132")); \
  }
#define GNOMON_SIGNS_AND_ORDERS(orders) ", 1, 1, " orders
#define GNOMON_SIGNS(orders) ", 1, 1"
#define GNOMON_NOTHING(orders) ""

/// Starts a product of 64 x Width, 32 bytes deep. An operand is `Across` if its lines do not run along the sums.
template <class A, class B, int Width, bool Adds, bool AcrossA, bool AcrossB, class Sum>
__device__ __forceinline__ void start_product(Sum* sums, unsigned long long a, unsigned long long b) {
  GNOMON_FOR(Half, Half, "k16.f32.f16.f16", "+f", GNOMON_SIGNS_AND_ORDERS)
  GNOMON_FOR(BFloat16, BFloat16, "k16.f32.bf16.bf16", "+f", GNOMON_SIGNS_AND_ORDERS)
  GNOMON_FOR(TFloat32, TFloat32, "k8.f32.tf32.tf32", "+f", GNOMON_SIGNS)
  GNOMON_FOR(Float8E4M3, Float8E4M3, "k32.f32.e4m3.e4m3", "+f", GNOMON_SIGNS)
  GNOMON_FOR(Float8E4M3, Float8E5M2, "k32.f32.e4m3.e5m2", "+f", GNOMON_SIGNS)
  GNOMON_FOR(Float8E5M2, Float8E4M3, "k32.f32.e5m2.e4m3", "+f", GNOMON_SIGNS)
  GNOMON_FOR(Float8E5M2, Float8E5M2, "k32.f32.e5m2.e5m2", "+f", GNOMON_SIGNS)
  GNOMON_FOR(signed char, signed char, "k32.s32.s8.s8", "+r", GNOMON_NOTHING)
  GNOMON_FOR(unsigned char, unsigned char, "k32.s32.u8.u8", "+r", GNOMON_NOTHING)
}

#undef GNOMON_NAMES_64
#undef GNOMON_NAMES_128
#undef GNOMON_NAMES_256
#undef GNOMON_SUMS_8
#undef GNOMON_SUMS_16
#undef GNOMON_SUMS_64
#undef GNOMON_SUMS_128
#undef GNOMON_SUMS_256
#undef GNOMON_OF_WIDTH
#undef GNOMON_FOR
#undef GNOMON_SIGNS_AND_ORDERS
#undef GNOMON_SIGNS
#undef GNOMON_NOTHING

}  // namespace gnomon::device::detail

#endif

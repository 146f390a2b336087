#pragma once

// The main loop on sm_90a. One thread asks the copy engine for each stage, and groups of four warps multiply it.

#include <gnomon/device/gemm/hopper_instructions.cuh>
#include <gnomon/device/gemm/operands.cuh>

#if defined(__CUDA_ARCH_FEAT_SM90_ALL)

namespace gnomon::device::detail {

/// An operand's part of a stage: for each 128 bytes along the sums, a box for each 64 of a's rows or b's columns.
template <class T, int Outer, int K, bool AlongSums>
struct Boxes {
  static constexpr bool lies_across = !AlongSums;
  static constexpr int box_bytes = box_lines * box_line_bytes;
  static constexpr int box_depth = box_line_bytes / sizeof(T);
  static constexpr int in_layer = Outer / box_lines;
  static constexpr int bytes = Outer * K * sizeof(T);

  static __device__ __forceinline__ void fetch(unsigned to, const GemmSource& source, int member, int outer, int k,
                                               CopyBarrier barrier) {
    GNOMON_UNROLL
    for (int box = 0; box < bytes / box_bytes; ++box) {
      const int across = outer + box % in_layer * box_lines;
      const int along = k + box / in_layer * box_depth;
      start_bulk_copy(to + box * box_bytes, source.map, AlongSums ? along : across, AlongSums ? across : along,
                      source.member_stride == 0 ? 0 : member, barrier);
    }
  }

  /// From `outer`, a multiple of 64.
  static __device__ __forceinline__ unsigned long long describe(unsigned start, int outer, int k) {
    const int within = k % box_depth * (AlongSums ? sizeof(T) : box_line_bytes);
    return describe_matrix(start + (k / box_depth * in_layer + outer / box_lines) * box_bytes + within, box_bytes);
  }
};

template <class Types, class Gemm>
class HopperLoop {
  using T = typename Types::a_type;
  using Storage = typename Gemm::Storage;
  using A = Boxes<T, Gemm::m, Gemm::k, Gemm::order_a == Order::row_major>;
  using B = Boxes<T, Gemm::n, Gemm::k, Gemm::order_b == Order::column_major>;
  static constexpr int stages = Gemm::stages;
  static constexpr int stage_bytes = A::bytes + B::bytes;
  static constexpr int columns = 8 * Gemm::patch_columns;
  static constexpr int width = columns % 256 == 0 ? 256 : columns % 128 == 0 ? 128 : 64;

 public:
  // The swizzle goes by address, and repeats every 1024 bytes.
  __device__ __forceinline__ HopperLoop(const Gemm& gemm, void* shared, const GemmSources& sources, GemmPlace place)
      : gemm_(gemm), sources_(sources), place_(place), start_((shared_address(shared) + 1023) / 1024 * 1024) {}

  __device__ __forceinline__ void run(int steps, Storage& sums) const {
    const bool fetches = gemm_.thread() == 0;
    if (fetches) {
      refresh_map(sources_.a.map);
      refresh_map(sources_.b.map);
      for (int slot = 0; slot < stages; ++slot) barrier(slot).create();
    }
    fence_for_bulk_copies();
    __syncthreads();
    if (fetches) {
      for (int step = 0; step < smaller(stages, steps); ++step) fetch(step);
    }
    pin(sums.items);
    GNOMON_KEEP_LOOP
    for (int step = 0; step < steps; ++step) {
      barrier(step % stages).wait(step / stages);
      __syncwarp();
      if constexpr (Types::is_fp8) {
        // FP8's own sums keep about 14 bits, so each stage's are added in float.
        Storage part;
        multiply<false>(step % stages, part);
        await_products<0>();
        pin(part.items);
        GNOMON_UNROLL
        for (int i = 0; i < Gemm::storage_size; ++i) sums[i] += part[i];
      } else {
        multiply<true>(step % stages, sums);
        await_products<1>();
      }
      // Now every warp has done with the stage before this one.
      __syncthreads();
      if (fetches && step > 0 && step - 1 + stages < steps) fetch(step - 1 + stages);
    }
    await_products<0>();
    pin(sums.items);
    if (fetches) {
      for (int slot = 0; slot < stages; ++slot) barrier(slot).destroy();
    }
    __syncthreads();
  }

 private:
  __device__ __forceinline__ CopyBarrier barrier(int slot) const { return {start_ + stages * stage_bytes + 8 * slot}; }

  __device__ __forceinline__ void fetch(int step) const {
    const int slot = step % stages;
    const unsigned stage = start_ + slot * stage_bytes;
    barrier(slot).expect(stage_bytes);
    A::fetch(stage, sources_.a, place_.member_a, place_.tile_row * Gemm::m, step * Gemm::k, barrier(slot));
    B::fetch(stage + A::bytes, sources_.b, place_.member_b, place_.tile_column * Gemm::n, step * Gemm::k,
             barrier(slot));
  }

  template <bool Adds>
  __device__ __forceinline__ void multiply(int slot, Storage& sums) const {
    begin_products();
    multiply_slice<Adds>(slot, 0, sums);
    GNOMON_UNROLL
    for (int k = 32 / sizeof(T); k < Gemm::k; k += 32 / sizeof(T)) multiply_slice<true>(slot, k, sums);
    group_products();
  }

  template <bool Adds>
  __device__ __forceinline__ void multiply_slice(int slot, int k, Storage& sums) const {
    const unsigned stage = start_ + slot * stage_bytes;
    GNOMON_UNROLL
    for (int i = 0; i < Gemm::patch_rows; ++i) {
      GNOMON_UNROLL
      for (int j = 0; j < Gemm::patch_columns; j += width / 8) {
        start_product<typename Types::NativeA, typename Types::NativeB, width, Adds, A::lies_across, B::lies_across>(
            sums.items + 4 * (i * Gemm::patch_columns + j), A::describe(stage, gemm_.first_row(i), k),
            B::describe(stage + A::bytes, gemm_.first_column(j), k));
      }
    }
  }

  const Gemm& gemm_;
  const GemmSources& sources_;
  GemmPlace place_;
  unsigned start_;
};

}  // namespace gnomon::device::detail

#endif

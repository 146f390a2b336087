#pragma once

#include <gnomon/device/gemm/hopper.cuh>
#include <gnomon/device/gemm/warp.cuh>

namespace gnomon::device {
namespace detail {

/// How many groups of four warps stand above one another when each takes whole boxes; 0 if they cannot.
GNOMON_HOST_DEVICE constexpr int group_rows(int m, int n, int threads) {
  const int groups = threads % 128 == 0 ? threads / 128 : 0;
  for (int rows = groups; rows > 0; --rows) {
    if (groups % rows == 0 && m % (box_lines * rows) == 0 && n % (box_lines * groups / rows) == 0) return rows;
  }
  return 0;
}

template <class Types, int M, int N, int K, Order OrderA, Order OrderB, int Threads>
struct PipelineShape {
  static constexpr int element_bytes = sizeof(typename Types::a_type);
  static constexpr bool suits_hopper =
      Types::has_tensor_cores && element_bytes <= 4 && K * element_bytes % box_line_bytes == 0 &&
      (Types::is_fp8 || is_same<typename Types::NativeA, typename Types::NativeB>) &&
      (element_bytes == 2 || (OrderA == Order::row_major && OrderB == Order::column_major)) &&
      group_rows(M, N, Threads) > 0;
#if defined(__CUDA_ARCH_FEAT_SM90_ALL)
  static constexpr bool is_for_hopper = suits_hopper;
#else
  static constexpr bool is_for_hopper = false;
#endif
  // Both grids give a thread the same number of sums.
  static constexpr int warp_rows =
      is_for_hopper ? 4 * group_rows(M, N, Threads) : spread_warps(M, N, Threads / 32).warp_rows;
  static constexpr int warp_columns =
      is_for_hopper ? Threads / 32 / warp_rows : spread_warps(M, N, Threads / 32).warp_columns;
  using Sums = GemmSums<typename Types::sum_type, M, N, Threads, warp_rows, warp_columns>;
};

}  // namespace detail

/// An M x N tile of the product of two matrices in global memory, K terms at a time. While a block multiplies one
/// stage of shared memory, it fetches the next ones. T is the operands' type, or a GemmTypes.
template <class T, int M, int N, int K, Order OrderA = Order::row_major, Order OrderB = Order::row_major,
          int Stages = 3, int Threads = detail::suggested_threads(M, N)>
class PipelinedGemm : public detail::PipelineShape<detail::TypesOf<T>, M, N, K, OrderA, OrderB, Threads>::Sums {
  using Shape = detail::PipelineShape<detail::TypesOf<T>, M, N, K, OrderA, OrderB, Threads>;
  using Sums = typename Shape::Sums;
  using TileA = Tile<typename detail::TypesOf<T>::a_type, M, K, OrderA>;
  using TileB = Tile<typename detail::TypesOf<T>::b_type, K, N, OrderB>;
  static constexpr int stage_bytes = TileA::bytes + TileB::bytes;
  static_assert(K > 0 && Stages >= 2, "a pipeline has at least two stages of one term");

 public:
  using Types = detail::TypesOf<T>;
  static constexpr int k = K;
  static constexpr int stages = Stages;
  static constexpr Order order_a = OrderA;
  static constexpr Order order_b = OrderB;
  /// Whether code for sm_90a uses wgmma and bulk tensor copies. Then the operands' lines are aligned to 16 bytes.
  static constexpr bool suits_hopper = Shape::suits_hopper;
  /// In bytes. Hopper's stages have no padding, which leaves room for their barriers and to align them.
  static constexpr int shared_memory_size = Stages * stage_bytes;
  static_assert(shared_memory_size <= detail::most_shared_bytes, "a block has at most 227 KiB for a pipeline's stages");
  static_assert(!suits_hopper || Stages * ((M + N) * K * Shape::element_bytes + 8) + 1024 <= shared_memory_size);

  /// A kernel takes it as `const __grid_constant__ Operands`, or finds it in global memory.
  struct Operands : detail::GemmSources {};

#if defined(__CUDACC__)
  /// `thread` is threadIdx.x. `shared` is shared_memory_size bytes of shared memory, aligned to 16.
  __device__ __forceinline__ PipelinedGemm(unsigned thread, void* shared) : Sums(thread), shared_(shared) {
    detail::stop_unless(blockDim.x * blockDim.y * blockDim.z == Threads, "a pipeline needs exactly block_size threads");
  }

  /// sums += a b, for tiles in shared memory, as BlockGemm has it.
  template <class A, class B>
  __device__ __forceinline__ void multiply_tiles(const A& a, const B& b, typename Sums::Storage& sums) const {
    detail::multiply_by_warps<Types>(static_cast<const Sums&>(*this), a, b, sums);
  }

  /// sums += the tile of a b at `place`. Every thread of the block must call it. It waits for them all as it begins
  /// and ends, so the shared memory is free for other uses between calls.
  __device__ __forceinline__ void multiply(const Operands& operands, GemmPlace place,
                                           typename Sums::Storage& sums) const {
    detail::stop_unless(operands.a.form == detail::form_of(sizeof(typename Types::a_type), OrderA) &&
                            operands.b.form == detail::form_of(sizeof(typename Types::b_type), OrderB),
                        "the operands are for a pipeline of other types or orders");
    detail::stop_unless(place.member_a < operands.a.members && place.member_b < operands.b.members,
                        "a member is past the end of its batch");
    const int steps = operands.a.columns / K + (operands.a.columns % K != 0);
#if defined(__CUDA_ARCH_FEAT_SM90_ALL)
    if constexpr (suits_hopper) {
      detail::HopperLoop<Types, PipelinedGemm>(*this, shared_, operands, place).run(steps, sums);
    } else
#endif
    {
      run_by_warps(member_of<TileA>(operands.a, place.member_a).from(place.tile_row * M, 0),
                   member_of<TileB>(operands.b, place.member_b).from(0, place.tile_column * N), steps, sums);
    }
  }

 private:
  template <class Like>
  static __device__ __forceinline__ auto member_of(const detail::GemmSource& source, unsigned member) {
    using Element = const typename Like::value_type;
    return MatrixView<Element, Like::order>{static_cast<Element*>(source.data) + member * source.member_stride,
                                            source.rows, source.columns, source.leading};
  }

  template <class A, class B>
  __device__ __forceinline__ void run_by_warps(const A& a, const B& b, int steps, typename Sums::Storage& sums) const {
    const auto stage = [&](int step) { return static_cast<char*>(shared_) + step % Stages * stage_bytes; };
    __syncthreads();
    GNOMON_KEEP_LOOP
    for (int step = 1 - Stages; step < steps; ++step) {
      if (step >= 0) {
        detail::await_copies<Stages - 2>();
        __syncthreads();
      }
      if (const int ahead = step + Stages - 1; ahead < steps) {
        this->copy(a.from(0, ahead * K), TileA(stage(ahead)));
        this->copy(b.from(ahead * K, 0), TileB(stage(ahead) + TileA::bytes));
      }
      detail::group_copies();
      if (step >= 0) {
        multiply_tiles(TileA(stage(step)), TileB(stage(step) + TileA::bytes), sums);
      }
    }
    __syncthreads();
  }

  void* shared_;
#endif
};

}  // namespace gnomon::device

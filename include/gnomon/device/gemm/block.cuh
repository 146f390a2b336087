#pragma once

#include <gnomon/device/gemm/warp.cuh>

namespace gnomon::device {

/// The product of an M x K and a K x N matrix in shared memory, by the threads of a block.
///
/// T is the operands' type, or a GemmTypes. Only wait_for_copies waits for other warps, so put it or __syncthreads()
/// between the writing of a tile and its reading, and before it is written again.
template <class T, int M, int N, int K, Order OrderA = Order::row_major, Order OrderB = Order::row_major,
          int Threads = detail::suggested_threads(M, N)>
class BlockGemm : public GemmSums<typename detail::TypesOf<T>::sum_type, M, N, Threads,
                                  detail::spread_warps(M, N, Threads / 32).warp_rows,
                                  detail::spread_warps(M, N, Threads / 32).warp_columns> {
  using Types = detail::TypesOf<T>;
  using Sums = typename BlockGemm::GemmSums;
  static_assert(K > 0, "a product has at least one term");

 public:
  static constexpr int k = K;
  /// The suggested layouts.
  using TileA = Tile<typename Types::a_type, M, K, OrderA>;
  using TileB = Tile<typename Types::b_type, K, N, OrderB>;
  /// In bytes, for those two.
  static constexpr int shared_memory_size = TileA::bytes + TileB::bytes;

#if defined(__CUDACC__)
  /// `thread` is threadIdx.x. `shared` is shared_memory_size bytes of shared memory, aligned to 16.
  __device__ __forceinline__ BlockGemm(unsigned thread, void* shared) : Sums(thread), shared_(shared) {
    static_assert(shared_memory_size <= detail::most_shared_bytes, "a block has at most 227 KiB for a product's tiles");
  }
  /// For tiles of your own.
  __device__ __forceinline__ explicit BlockGemm(unsigned thread) : Sums(thread), shared_(nullptr) {}

  __device__ __forceinline__ TileA a() const { return TileA(own_memory()); }
  __device__ __forceinline__ TileB b() const { return TileB(own_memory() + TileA::bytes); }

  /// sums += a() b()
  __device__ __forceinline__ void multiply(typename Sums::Storage& sums) const { multiply(a(), b(), sums); }

  /// sums += a b, for tiles of any order, padding and depth.
  template <class A, class B>
  __device__ __forceinline__ void multiply(const A& a, const B& b, typename Sums::Storage& sums) const {
    detail::multiply_by_warps<Types>(static_cast<const Sums&>(*this), a, b, sums);
  }

 private:
  __device__ __forceinline__ char* own_memory() const {
    detail::stop_unless(shared_ != nullptr, "a() and b() need the shared memory that a constructor takes");
    return static_cast<char*>(shared_);
  }

  void* shared_;
#endif
};

}  // namespace gnomon::device

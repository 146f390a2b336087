#pragma once

#include <gnomon/device/fft/stockham.cuh>

namespace gnomon::device {

/// Complex FFTs that the threads of a block do together. Neither direction scales.
///
/// Each thread declares `value_type data[storage_size]`, fills it through for_each_sample or for_each_bin, and reads
/// the result through the other. Every thread of the block must call forward and inverse. One object's calls
/// may follow each other freely; put __syncthreads() between them and any other use of their shared memory.
///
/// T is float, double, or a half type such as Half or __half, which is transformed in float.
template <class T, int Size, int FftsPerBlock = 1, FftThreads Threads = FftThreads::along,
          int MaxPointsPerThread = detail::default_points_per_thread<T>>
class BlockFft {
  using Real = detail::Compute<T>;
  using Engine = detail::Stockham<Real, Size, FftsPerBlock, Threads, MaxPointsPerThread, false>;

 public:
  using value_type = Complex<T>;
  static constexpr int size = Size;
  static constexpr int ffts_per_block = FftsPerBlock;
  static constexpr int threads_per_fft = Engine::threads;
  /// The threads to launch in each block.
  static constexpr int block_size = threads_per_fft * FftsPerBlock;
  static constexpr int storage_size = Engine::points_per_thread;
  /// In bytes.
  static constexpr int shared_memory_size = Engine::shared_bytes;
  using Storage = value_type[storage_size];

  /// `thread` is threadIdx.x. `shared` is shared_memory_size bytes of shared memory, aligned to 16.
  GNOMON_INLINE BlockFft(unsigned thread, void* shared) : engine_(thread, shared) {}

  /// Which of the block's FFTs this thread works on.
  [[nodiscard]] GNOMON_INLINE int index_in_block() const { return engine_.fft(); }

  /// Calls visit(n, value_type&) for each sample that this thread holds before forward and after inverse.
  template <class Visit>
  GNOMON_INLINE void for_each_sample(Storage& data, const Visit& visit) const {
    engine_.template for_each_point<Engine::signal_radix>(data, visit);
  }

  /// Calls visit(k, value_type&) for each bin that this thread holds after forward and before inverse.
  template <class Visit>
  GNOMON_INLINE void for_each_bin(Storage& data, const Visit& visit) const {
    engine_.template for_each_point<Engine::spectrum_radix>(data, visit);
  }

  /// `barrier` waits for the threads of the FFT. Give your own when they are only part of a block.
  template <class Barrier = typename Engine::Barrier>
  GNOMON_INLINE void forward(Storage& data, const Barrier& barrier = {}) const {
    run<-1>(data, barrier);
  }

  template <class Barrier = typename Engine::Barrier>
  GNOMON_INLINE void inverse(Storage& data, const Barrier& barrier = {}) const {
    run<1>(data, barrier);
  }

  /// forward, the product of each bin k with gain(k), and inverse. For a long FFT this is half the code of the three.
  /// A gain is real or complex, in float for a half type.
  template <class Gain, class Barrier = typename Engine::Barrier>
  GNOMON_INLINE void filter(Storage& data, const Gain& gain, const Barrier& barrier = {}) const {
    detail::in_compute_precision<storage_size>(data, [&](Complex<Real>* x) {
      constexpr int radix = Engine::spectrum_radix;
      if constexpr (Engine::can_reuse_forward) {
        const auto multiply = [&](const Engine& engine, int leg) {
          engine.template for_each_point<radix>(x, [&](int k, Complex<Real>& bin) {
            // One branch around all the gains would keep their loads from starting during the last pass.
            int this_leg = leg;
            detail::forget_origin(this_leg);
            bin = bin * (this_leg == 0 ? gain(k) : decltype(gain(k)){} + Real{1});
          });
        };
        engine_.there_and_back(x, multiply, barrier);
      } else {
        engine_.template run<-1>(x, barrier);
        engine_.template for_each_point<radix>(x, [&](int k, Complex<Real>& bin) { bin = bin * gain(k); });
        engine_.template run<1>(x, barrier);
      }
    });
  }

 private:
  template <int Sign, class Barrier>
  GNOMON_INLINE void run(value_type* data, const Barrier& barrier) const {
    detail::in_compute_precision<storage_size>(data, [&](Complex<Real>* x) { engine_.template run<Sign>(x, barrier); });
  }

  Engine engine_;
};

}  // namespace gnomon::device

#pragma once

// A kernel that applies an operation to each element. The operation is a type with two static functions:
//   Value load(const ElementArguments&, const long long* offsets)
//   void store(const ElementArguments&, const long long* offsets, Value)

#include <layout/kernels/convert.cuh>
#include <layout/kernels/indexer.cuh>

namespace gnomon::kernels {

inline constexpr int elementwise_threads = 256;
inline constexpr int elements_per_thread = 4;

struct ElementArguments {
  void* destination = nullptr;
  const void* source = nullptr;
  const void* data = nullptr;
  double scale = 1;
  long long numbers[4] = {};
};

/// Moves Width neighbouring elements at a time; offsets count such packs.
template <class To, class From, int Width, bool Scaled, bool Conjugate>
struct CopyElement {
  using Source = Pack<From, Width>;
  using Destination = Pack<To, Width>;

  static GNOMON_INLINE Destination converted(const Source& from, [[maybe_unused]] double scale) {
    Destination to;
    GNOMON_UNROLL
    for (int i = 0; i < Width; ++i) {
      if constexpr (Scaled || Conjugate) {
        to.items[i] = convert_scaled<To>(from.items[i], Scaled ? scale : 1, Conjugate);
      } else {
        to.items[i] = convert<To>(from.items[i]);
      }
    }
    return to;
  }
  static GNOMON_INLINE Source load(const ElementArguments& arguments, const long long* offsets) {
    return static_cast<const Source*>(arguments.source)[offsets[1]];
  }
  static GNOMON_INLINE void store(const ElementArguments& arguments, const long long* offsets, const Source& value) {
    static_cast<Destination*>(arguments.destination)[offsets[0]] = converted(value, arguments.scale);
  }
};

#if defined(__CUDACC__)
template <class Operation, class Steps, class Arguments>
__device__ __forceinline__ void for_each_element(const Steps& steps, const Arguments& arguments) {
  using Index = typename Steps::Index;
  const Index first = static_cast<Index>(blockIdx.x) * (elementwise_threads * elements_per_thread) + threadIdx.x;
  // All of a thread's loads are in flight before its first store.
  typename Steps::Offsets offsets[elements_per_thread];
  decltype(Operation::load(arguments, nullptr)) values[elements_per_thread];
  GNOMON_UNROLL
  for (int i = 0; i < elements_per_thread; ++i) {
    const Index step = first + i * elementwise_threads;
    offsets[i] = steps.locate(step);
    if (step < static_cast<Index>(steps.steps)) values[i] = Operation::load(arguments, offsets[i].of);
  }
  GNOMON_UNROLL
  for (int i = 0; i < elements_per_thread; ++i) {
    if (first + i * elementwise_threads < static_cast<Index>(steps.steps))
      Operation::store(arguments, offsets[i].of, values[i]);
  }
}
#endif

}  // namespace gnomon::kernels

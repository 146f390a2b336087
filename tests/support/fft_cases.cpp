#include "support/fft_cases.hpp"

#include <utility>

#include "core/format.hpp"

namespace gnomon::device::test {
namespace {

constexpr bool real = true;
constexpr bool complex = false;
constexpr FftThreads along = FftThreads::along;
constexpr FftThreads across = FftThreads::across;

template <class T>
constexpr const char* type_name = sizeof(T) == 2   ? "Half"
                                  : sizeof(T) == 4 ? "float"
                                                   : "double";

template <bool Real, class T, int Size, int Ffts = 1, FftThreads Threads = along,
          int Points = detail::default_points_per_thread<T>>
FftCase block() {
  using Fft =
      detail::Choose<Real, RealBlockFft<T, Size, Ffts, Threads, Points>, BlockFft<T, Size, Ffts, Threads, Points>>;
  const char* kind = Real ? "RealBlockFft" : "BlockFft";
  const char* threads = Threads == along ? "along" : "across";
  return {text("{}_{}_{}x{}_{}_{}", kind, type_name<T>, Size, Ffts, threads, Points),
          text("run_block<{}<{}, {}, {}, FftThreads::{}, {}>>(io, blockIdx.x, threadIdx.x, shared)", kind, type_name<T>,
               Size, Ffts, threads, Points),
          Size,
          Real,
          sizeof(T),
          Ffts,
          Fft::block_size,
          Fft::shared_memory_size,
          run_block<Fft, Barrier>};
}

template <bool Real, class T, int Size>
FftCase thread() {
  return {.name = text("{}ThreadFft_{}_{}", Real ? "Real" : "", type_name<T>, Size),
          .call = text("run_thread<{}, {}, {}>(io, blockIdx.x)", type_name<T>, Size, Real),
          .size = Size,
          .real = Real,
          .scalar_bytes = sizeof(T),
          .run_on_host = [](const Operands& io, unsigned index, unsigned, void*, const Barrier&) {
            run_thread<T, Size, Real>(io, index);
          }};
}

template <int Size = 1>
void add_every_thread_length(std::vector<FftCase>& cases) {
  if constexpr (is_fast_length(Size)) cases.push_back(thread<complex, double, Size>());
  if constexpr (Size < 64) add_every_thread_length<Size + 1>(cases);
}

}  // namespace

std::vector<FftCase> cases_for_the_gpu() {
  return {
      thread<complex, Half, 16>(),      thread<complex, float, 60>(),
      thread<real, float, 21>(),        thread<real, double, 8>(),
      block<complex, Half, 256, 8>(),   block<complex, float, 64, 5>(),  // a warp's barrier, in a warp that is not full
      block<complex, float, 1000, 3>(), block<complex, float, 512, 16, across>(),
      block<complex, float, 16384>(),   block<complex, double, 343, 2>(),
      block<complex, double, 8192>(),   block<real, Half, 120, 4, across>(),
      block<real, float, 4096, 2>(),    block<real, float, 945>(),
      block<real, double, 1000, 2>()};
}

std::vector<FftCase> cases_for_the_host() {
  std::vector<FftCase> cases = cases_for_the_gpu();
  add_every_thread_length(cases);
  cases.insert(cases.end(), {thread<real, Half, 12>(),
                             thread<real, float, 1>(),
                             thread<real, float, 2>(),
                             thread<real, float, 64>(),
                             block<complex, float, 1, 3>(),
                             block<complex, float, 2, 4, across>(),
                             block<complex, float, 30, 7>(),
                             block<complex, float, 128, 3, across>(),
                             block<complex, float, 1024, 2>(),
                             block<complex, float, 2401>(),
                             block<complex, float, 4096, 1, along, 8>(),
                             block<complex, float, 4096, 2, along, 64>(),
                             block<complex, float, 15120>(),
                             block<complex, float, 15625>(),
                             block<complex, double, 210, 5, across, 7>(),
                             block<complex, double, 729, 2, across>(),
                             block<complex, double, 5040>(),
                             block<real, Half, 75, 2>(),
                             block<real, float, 1, 2>(),
                             block<real, float, 2, 2>(),
                             block<real, float, 6, 3, across>(),
                             block<real, float, 7, 3>(),
                             block<real, float, 1470, 3>(),
                             block<real, float, 32768>(),
                             block<real, double, 225, 6, across>(),
                             block<real, double, 256, 8, across>()});
  return cases;
}

}  // namespace gnomon::device::test

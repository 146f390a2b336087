#pragma once

#include <gnomon/device/fft/stockham.cuh>
#include <gnomon/device/fft/strided_schedule.cuh>

namespace gnomon::device::detail {

/// Complex FFTs in which thread t holds point t + i * Threads in x[i], before and after. One thread needs no shared
/// memory.
template <class T, int Size, int Threads, int Ffts, bool InParts>
class StridedFft {
  struct Plan {
    static constexpr FftSchedule schedule = schedule_strided_fft(Size, Threads);
    static constexpr bool in_parts = InParts;
  };
  using Engine = Stockham<T, Size, Ffts, FftThreads::along, max_thread_points, (Threads > 1), Plan>;

 public:
  using Barrier = typename Engine::Barrier;
  static constexpr int held = divide_up(Size, Threads);
  static constexpr int shared_bytes = Engine::shared_bytes;

  GNOMON_INLINE StridedFft(unsigned thread_in_fft, unsigned fft, void* shared)
      : engine_(Threads == 1 ? 0 : thread_in_fft, Ffts == 1 ? 0 : fft, shared) {}

  [[nodiscard]] GNOMON_INLINE int thread() const { return engine_.thread(); }
  [[nodiscard]] GNOMON_INLINE int fft() const { return engine_.fft(); }

  /// Calls visit(index, i) for this thread's indices below Count.
  template <int Count = Size, class Visit>
  GNOMON_INLINE void for_each(const Visit& visit) const {
    constexpr int each = divide_up(Count, Threads);
    GNOMON_UNROLL
    for (int i = 0; i < each; ++i) {
      const int index = thread() + i * Threads;
      if ((i + 1) * Threads <= Count || index < Count) visit(index, i);
    }
  }

  template <int Sign, class Wait>
  GNOMON_INLINE void run(Complex<T>* x, const Wait& wait) const {
    constexpr int first = Sign < 0 ? Engine::signal_radix : Engine::spectrum_radix;
    constexpr int last = Sign < 0 ? Engine::spectrum_radix : Engine::signal_radix;
    Complex<T> slots[Engine::points_per_thread];
    if constexpr (keeps_strided_order(Size, Threads, first)) {
      for_each([&](int /*index*/, int i) { slots[i] = x[point_in<first>(i)]; });
    } else {
      engine_.through_shared(each_of<Size>(x), each_slot<first>(slots), wait);
    }
    engine_.template run<Sign>(slots, wait);
    if constexpr (keeps_strided_order(Size, Threads, last)) {
      for_each([&](int /*index*/, int i) { x[point_in<last>(i)] = slots[i]; });
    } else {
      engine_.through_shared(each_slot<last>(slots), each_of<Size>(x), wait);
    }
  }

  /// Point k of `fetched` becomes point source(k) of x, which is below Count.
  template <int Count, class Source, class Wait>
  GNOMON_INLINE void fetch(Complex<T>* x, Complex<T>* fetched, const Source& source,
                           [[maybe_unused]] const Wait& wait) const {
    if constexpr (Threads == 1) {
      for_each([&](int /*index*/, int i) { fetched[i] = x[source(i)]; });
    } else {
      const auto read = [&](const auto& get) { for_each([&](int k, int i) { get(source(k), fetched[i]); }); };
      engine_.through_shared(each_of<Count>(x), read, wait);
    }
  }

 private:
  /// Which of the thread's points a pass of this radix keeps in a slot.
  template <int Radix>
  static GNOMON_INLINE int point_in(int slot) {
    return slot / Radix + slot % Radix * (held / Radix);
  }

  template <int Count>
  GNOMON_INLINE auto each_of(Complex<T>* x) const {
    return
        [this, x](const auto& move) { this->template for_each<Count>([&](int index, int i) { move(index, x[i]); }); };
  }

  template <int Radix>
  GNOMON_INLINE auto each_slot(Complex<T>* slots) const {
    return [this, slots](const auto& move) { engine_.template for_each_point<Radix>(slots, move); };
  }

  Engine engine_;
};

}  // namespace gnomon::device::detail

#pragma once

// The FFTs of Python's gnomon.device.FFT, on arrays of scalars. docs/device-python.md gives their layout.

#include <gnomon/device/fft/strided_real.cuh>

namespace gnomon::device::detail {

enum class Samples : unsigned char { complex, real, folded };

/// A half type holds two FFTs side by side: both real parts, and then both imaginary parts.
template <class T, int Size, int Sign, Samples Kind, Bins Layout, int Threads, int Ffts, bool InParts>
class ArrayFft {
  using Real = Compute<T>;
  static constexpr int lanes = sizeof(T) == 2 ? 2 : 1;
  static constexpr int points = Kind == Samples::folded ? Size / 2 : Size;
  using Fft = StridedFft<Real, points, Threads, Ffts, InParts>;

  /// The elements of one FFT, and the scalars in each.
  template <bool IsSpectrum>
  struct Side {
    static constexpr int count = !IsSpectrum            ? points
                                 : Layout == Bins::full ? Size
                                                        : Size / 2 + (Layout == Bins::natural);
    static constexpr int width = (!IsSpectrum && Kind == Samples::real ? 1 : 2) * lanes;
    static constexpr int held = divide_up(count, Threads);
  };
  using Input = Side<(Sign > 0)>;
  using Output = Side<(Sign < 0)>;

 public:
  using Barrier = typename Fft::Barrier;
  static constexpr int shared_bytes = Fft::shared_bytes;

  GNOMON_INLINE ArrayFft(unsigned thread_in_fft, unsigned fft, void* shared)
      : fft_(thread_in_fft, fft, shared), shared_(static_cast<T*>(shared)) {}

  /// Transforms this thread's elements.
  template <class Wait = Barrier>
  GNOMON_INLINE void in_registers(T* data, const Wait& wait = {}) const {
    // Real and complex elements overlap, so one lane's output would overwrite the other's input.
    T input[Input::held * Input::width];
    copy<Input::held * Input::width>(data, input);
    transform(input, data, wait);
  }

  /// Transforms the FFTs that lie back to back at the start of shared memory. `wait` is the whole block's barrier.
  template <class Wait>
  GNOMON_INLINE void in_shared_memory(const Wait& wait) const {
    T input[Input::held * Input::width]{};
    T output[Output::held * Output::width];
    wait();
    fft_.template for_each<Input::count>(
        [&](int index, int i) { copy<Input::width>(element<Input>(index), input + i * Input::width); });
    transform(input, output, wait);
    wait();
    fft_.template for_each<Output::count>(
        [&](int index, int i) { copy<Output::width>(output + i * Output::width, element<Output>(index)); });
    wait();
  }

 private:
  template <int Count>
  static GNOMON_INLINE void copy(const T* from, T* to) {
    GNOMON_UNROLL
    for (int i = 0; i < Count; ++i) to[i] = from[i];
  }

  template <class Of>
  GNOMON_INLINE T* element(int index) const {
    T* const first = shared_ + (fft_.fft() * Of::count + index) * Of::width;
    return static_cast<T*>(__builtin_assume_aligned(first, Of::width * sizeof(T)));
  }

  template <class Wait>
  GNOMON_INLINE void transform(const T* input, T* output, const Wait& wait) const {
    GNOMON_UNROLL
    for (int lane = 0; lane < lanes; ++lane) {
      Complex<Real> x[(Kind == Samples::folded ? 2 : 1) * Fft::held]{};
      GNOMON_UNROLL
      for (int i = 0; i < Input::held; ++i) {
        x[i].re = static_cast<Real>(input[i * Input::width + lane]);
        if constexpr (Input::width > lanes) x[i].im = static_cast<Real>(input[i * Input::width + lanes + lane]);
      }
      if constexpr (Kind == Samples::complex) {
        fft_.template run<Sign>(x, wait);
      } else if constexpr (Kind == Samples::real) {
        if constexpr (Sign < 0) real_forward<Layout, Size>(fft_, x, wait);
        if constexpr (Sign > 0) real_inverse<Layout, Size>(fft_, x, wait);
      } else {
        if constexpr (Sign < 0) folded_forward<Layout, Size>(fft_, x, wait);
        if constexpr (Sign > 0) folded_inverse<Layout, Size>(fft_, x, wait);
      }
      GNOMON_UNROLL
      for (int i = 0; i < Output::held; ++i) {
        output[i * Output::width + lane] = static_cast<T>(x[i].re);
        if constexpr (Output::width > lanes) output[i * Output::width + lanes + lane] = static_cast<T>(x[i].im);
      }
    }
  }

  Fft fft_;
  T* shared_;
};

}  // namespace gnomon::device::detail

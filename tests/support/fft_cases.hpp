#pragma once

// The in-kernel FFTs under test. The same code runs them on the host and, as text, in a kernel.

#include <functional>
#include <gnomon/device/fft.cuh>
#include <ostream>
#include <string>
#include <vector>

#define GNOMON_CODE_AND_TEXT(name, ...) __VA_ARGS__ inline constexpr const char* name = #__VA_ARGS__;

namespace gnomon::device::test {

// clang-format off
GNOMON_CODE_AND_TEXT(runners_text,
  // Each holds one row of Fft::size values for each FFT. Real transforms use a part.
  struct Operands {
    const Complex<double>* samples;
    const Complex<double>* bins;
    Complex<double>* forward;
    Complex<double>* inverse;
  };

  template <class T> void load(T& to, Complex<double> from) { to = static_cast<T>(from.re); }
  template <class T> void load(Complex<T>& to, Complex<double> from) { to = {T(from.re), T(from.im)}; }
  template <class T> Complex<double> widen(T value) { return {static_cast<double>(value), 0}; }
  template <class T> Complex<double> widen(Complex<T> value) { return {double(value.re), double(value.im)}; }

  template <class Fft, class... Barrier>
  void run_block(const Operands& io, unsigned block, unsigned thread, void* shared, const Barrier&... barrier) {
    const Fft fft(thread, shared);
    const int row = (static_cast<int>(block) * Fft::ffts_per_block + fft.index_in_block()) * Fft::size;
    typename Fft::Storage data;
    fft.for_each_sample(data, [&](int n, auto& value) { load(value, io.samples[row + n]); });
    fft.forward(data, barrier...);
    fft.for_each_bin(data, [&](int k, auto& value) {
      io.forward[row + k] = widen(value);
      load(value, io.bins[row + k]);
    });
    fft.inverse(data, barrier...);
    fft.for_each_sample(data, [&](int n, auto& value) { io.inverse[row + n] = widen(value); });
  }

  template <class T, int Size, bool Real>
  void run_thread(const Operands& io, unsigned thread) {
    const int row = static_cast<int>(thread) * Size;
    constexpr int bins = Real ? Size / 2 + 1 : Size;
    detail::Choose<Real, T, Complex<T>> signal[Size];
    Complex<T> spectrum[bins];
    for (int n = 0; n < Size; ++n) load(signal[n], io.samples[row + n]);
    if constexpr (Real) {
      RealThreadFft<T, Size>::forward(signal, spectrum);
    } else {
      ThreadFft<T, Size>::forward(signal);
      for (int k = 0; k < bins; ++k) spectrum[k] = signal[k];
    }
    for (int k = 0; k < bins; ++k) io.forward[row + k] = widen(spectrum[k]);
    for (int k = 0; k < bins; ++k) load(spectrum[k], io.bins[row + k]);
    if constexpr (Real) {
      RealThreadFft<T, Size>::inverse(spectrum, signal);
    } else {
      ThreadFft<T, Size>::inverse(spectrum);
      for (int n = 0; n < Size; ++n) signal[n] = spectrum[n];
    }
    for (int n = 0; n < Size; ++n) io.inverse[row + n] = widen(signal[n]);
  }
)
// clang-format on

using Barrier = std::function<void()>;

struct FftCase {
  std::string name;
  std::string call;  ///< In a kernel whose operands are `io` and whose shared memory is `shared`.
  int size = 0;
  bool real = false;
  int scalar_bytes = 0;
  int ffts_per_block = 1;
  int block_size = 1;
  int shared_bytes = 0;
  void (*run_on_host)(const Operands&, unsigned block, unsigned thread, void* shared, const Barrier&) = nullptr;

  friend std::ostream& operator<<(std::ostream& out, const FftCase& fft) { return out << fft.call; }
};

/// One of each kind and of each corner, since each costs a compilation.
std::vector<FftCase> cases_for_the_gpu();
/// Those, and more.
std::vector<FftCase> cases_for_the_host();

}  // namespace gnomon::device::test

// A kernel of your own that filters signals without leaving the chip: FFT, mask, inverse FFT.

#include <cuda_fp16.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <gnomon/device/fft.cuh>
#include <stdexcept>
#include <string>

namespace gd = gnomon::device;

constexpr int length = 1000;
constexpr int signals = 10;
constexpr int cutoff = 50;

template <class T>
using Fft = gd::BlockFft<T, length, 4>;

template <class T>
__global__ void __launch_bounds__(Fft<T>::block_size) low_pass(gd::Complex<T>* data) {
  extern __shared__ __align__(16) char shared[];
  const Fft<T> fft(threadIdx.x, shared);
  const unsigned index = blockIdx.x * Fft<T>::ffts_per_block + fft.index_in_block();
  // Threads past the last signal still take part, since the transforms wait for the whole block.
  const bool present = index < signals;

  typename Fft<T>::Storage values{};
  if (present) fft.for_each_sample(values, [&](int n, gd::Complex<T>& value) { value = data[index * length + n]; });
  fft.forward(values);
  fft.for_each_bin(values, [](int k, gd::Complex<T>& bin) {
    const float gain = k <= cutoff || k >= length - cutoff ? 1.0F / length : 0.0F;
    bin = {T(float(bin.re) * gain), T(float(bin.im) * gain)};
  });
  fft.inverse(values);
  if (present) fft.for_each_sample(values, [&](int n, gd::Complex<T>& value) { data[index * length + n] = value; });
}

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

gd::Complex<double> tone(int frequency, int n) {
  const double angle = 2 * std::acos(-1.0) * frequency * n / length;
  return {std::cos(angle), std::sin(angle)};
}

/// Filters a slow tone plus a fast one, and checks that the slow one is left.
template <class T>
bool keeps_the_slow_tone(const char* name, double tolerance) {
  gd::Complex<T>* data = nullptr;
  check(cudaMallocManaged(&data, sizeof(*data) * signals * length));
  for (int i = 0; i < signals * length; ++i) {
    const gd::Complex<double> sum = tone(i / length, i % length) + tone(300, i % length);
    data[i] = {T(float(sum.re)), T(float(sum.im))};
  }

  constexpr int blocks = (signals + Fft<T>::ffts_per_block - 1) / Fft<T>::ffts_per_block;
  check(cudaFuncSetAttribute(low_pass<T>, cudaFuncAttributeMaxDynamicSharedMemorySize, Fft<T>::shared_memory_size));
  low_pass<T><<<blocks, Fft<T>::block_size, Fft<T>::shared_memory_size>>>(data);
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());

  double squares = 0;
  for (int i = 0; i < signals * length; ++i) {
    squares += norm(gd::Complex<double>{float(data[i].re), float(data[i].im)} - tone(i / length, i % length));
  }
  check(cudaFree(data));
  const double error = std::sqrt(squares / (signals * length));
  std::printf("%s: error %.1e\n", name, error);
  return error < tolerance;
}

int main() {
  int gpus = 0;
  if (cudaGetDeviceCount(&gpus) != cudaSuccess || gpus == 0) {
    std::puts("no GPU");
    const char* required = std::getenv("GNOMON_REQUIRE_GPU");
    constexpr int skipped = 77;
    return required != nullptr && std::string(required) == "1" ? EXIT_FAILURE : skipped;
  }
  const bool single = keeps_the_slow_tone<float>("float", 1e-6);
  const bool half = keeps_the_slow_tone<__half>("__half", 2e-3);
  return single && half ? EXIT_SUCCESS : EXIT_FAILURE;
}

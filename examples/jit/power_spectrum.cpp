// A kernel of your own, with an FFT inside, from a program that no CUDA compiler has seen.

#include <cmath>
#include <cstdlib>
#include <gnomon/device/fft.cuh>
#include <gnomon/jit.hpp>
#include <iostream>
#include <numbers>

namespace gn = gnomon;

constexpr const char* code = R"(
#include <gnomon/device/fft.cuh>

template <int Length>
using Fft = gnomon::device::BlockFft<float, Length>;

template <int Length>
__global__ void __launch_bounds__(Fft<Length>::block_size) power(const float* signals, float* out, float scale) {
  extern __shared__ __align__(16) char shared[];
  const Fft<Length> fft(threadIdx.x, shared);
  typename Fft<Length>::Storage values;
  fft.for_each_sample(values, [&](int n, auto& value) { value = {signals[blockIdx.x * Length + n], 0}; });
  fft.forward(values);
  fft.for_each_bin(values, [&](int k, auto& bin) { out[blockIdx.x * Length + k] = scale * norm(bin); });
}
)";

int main() {
  // The descriptor is plain C++ too, so the host reads from it what to launch with.
  constexpr int length = 1000;
  constexpr int count = 10;
  using Fft = gn::device::BlockFft<float, length>;
  const gn::jit::Source source{.name = "power<" + std::to_string(length) + ">", .code = code};

  if (gn::gpu_count() == 0) {
    std::cout << "no GPU\n";
    const char* required = std::getenv("GNOMON_REQUIRE_GPU");  // NOLINT(concurrency-mt-unsafe): there is one thread
    constexpr int skipped = 77;
    return required != nullptr && std::string(required) == "1" ? EXIT_FAILURE : skipped;
  }

  // Signal s is a cosine of frequency s + 1.
  std::vector<float> signals;
  for (int frequency = 1; frequency <= count; ++frequency) {
    for (int n = 0; n < length; ++n)
      signals.push_back(static_cast<float>(std::cos(2 * std::numbers::pi * frequency * n / length)));
  }
  const gn::Context gpu = gn::Context::cuda();
  const gn::Array in = gn::copy_to(gpu, gn::view(signals, {count, length}));
  const gn::Array out = gn::empty(gpu, in.spec());

  const gn::jit::Kernel power(gpu, source);
  power.launch(gpu, {.grid = {count}, .block = {Fft::block_size}, .shared_bytes = Fft::shared_memory_size}, in, out,
               4.0F / length / length);

  const gn::Array spectra = gn::to_host(gpu, out);
  double squares = 0;
  for (int i = 0; i < count * length; ++i) {
    const bool is_peak = std::min(i % length, length - i % length) == i / length + 1;
    squares += std::pow(spectra.data<float>()[i] - (is_peak ? 1.0 : 0.0), 2);
  }
  std::cout << "error " << std::sqrt(squares) << ", with " << power.registers() << " registers a thread\n";
  return std::sqrt(squares) < 1e-5 ? EXIT_SUCCESS : EXIT_FAILURE;
}

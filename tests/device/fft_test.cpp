#include <cmath>
#include <cstring>
#include <numbers>
#include <random>

#include "core/format.hpp"
#include "cuda/device.hpp"
#include "cuda/jit.hpp"
#include "support/devices.hpp"
#include "support/fft_cases.hpp"
#include "support/lockstep.hpp"

namespace gnomon::device::test {
namespace {

using Values = std::vector<Complex<double>>;
using Exact = std::vector<std::complex<long double>>;

/// The DFT's defining sum, split at the smallest factor so that long lengths are affordable.
Exact exact_dft(const Exact& x, int sign) {
  const std::size_t size = x.size();
  if (size == 1) return x;
  std::size_t factor = 2;
  while (size % factor != 0) ++factor;
  Exact sums(size);
  for (std::size_t phase = 0; phase < factor; ++phase) {
    Exact part;
    for (std::size_t n = phase; n < size; n += factor) part.push_back(x[n]);
    part = exact_dft(part, sign);
    for (std::size_t k = 0; k < size; ++k) {
      const long double turns = static_cast<long double>(phase * k % size) / size;
      sums[k] += part[k % part.size()] * std::polar(1.0L, sign * 2 * std::numbers::pi_v<long double> * turns);
    }
  }
  return sums;
}

class DeviceFft : public ::testing::TestWithParam<FftCase> {
 protected:
  static constexpr int blocks = 2;

  DeviceFft() {
    std::mt19937 random(fft.size);
    // Multiples of 1/512 are exact in half precision.
    const auto draw = [&] { return static_cast<double>(random() % 1025) / 512 - 1; };
    for (Complex<double>& value : samples) value = {draw(), draw()};
    for (Complex<double>& value : bins) value = {draw(), draw()};
  }

  void expect_exact_results() const {
    const std::size_t size = fft.size;
    for (std::size_t row = 0; row < samples.size(); row += size) {
      Exact signal(size);
      Exact spectrum(size);
      for (std::size_t i = 0; i < size; ++i) {
        signal[i] = {samples[row + i].re, fft.real ? 0 : samples[row + i].im};
        spectrum[i] = {bins[row + i].re, bins[row + i].im};
        if (fft.real && 2 * i % size == 0) spectrum[i].imag(0);
        if (fft.real && 2 * i > size) spectrum[i] = std::conj(spectrum[size - i]);
      }
      Exact expected = exact_dft(signal, -1);
      if (fft.real) expected.resize(size / 2 + 1);
      EXPECT_LE(error(&forward[row], expected), bound()) << "forward, row " << row / size;
      EXPECT_LE(error(&inverse[row], exact_dft(spectrum, 1)), bound()) << "inverse, row " << row / size;
    }
  }

  [[nodiscard]] cuda::KernelSource source() const {
    return {.name = "transform",
            .code = text("#include <gnomon/device/fft.cuh>\nusing namespace gnomon::device;\n{}\n"
                         "extern \"C\" __global__ void __launch_bounds__({}) transform(Operands io) {{\n"
                         "  extern __shared__ __align__(16) char shared[];\n  {};\n}}\n",
                         runners_text, fft.block_size, fft.call),
            .shared_bytes = static_cast<std::size_t>(fft.shared_bytes)};
  }

  const FftCase& fft = GetParam();
  Values samples = Values(static_cast<std::size_t>(blocks) * fft.ffts_per_block * fft.size);
  Values bins = samples;
  Values forward = samples;
  Values inverse = samples;

 private:
  static long double error(const Complex<double>* actual, const Exact& expected) {
    long double difference = 0;
    long double total = 0;
    for (std::size_t i = 0; i < expected.size(); ++i) {
      difference += std::norm(std::complex<long double>(actual[i].re, actual[i].im) - expected[i]);
      total += std::norm(expected[i]);
    }
    return std::sqrt(difference / total);
  }

  /// A unit of roundoff for each halving of the length; a half type adds its one rounding.
  [[nodiscard]] double bound() const {
    return (1 + std::log2(fft.size)) * (fft.scalar_bytes == 8 ? 0x1p-53 : 0x1p-24) +
           (fft.scalar_bytes == 2 ? 0x1p-11 : 0);
  }
};

using DeviceFftOnHost = DeviceFft;
using DeviceFftKernel = DeviceFft;

TEST_P(DeviceFftOnHost, MatchesTheDftWithinItsSharedMemory) {
  // Bytes of all ones are NaN, which spoils any result that reads what was never written.
  const std::string unwritten(4096, '\xff');
  Values memory((fft.shared_bytes + unwritten.size()) / sizeof(Complex<double>) + 1);
  char* const shared = reinterpret_cast<char*>(memory.data());
  const Operands io{samples.data(), bins.data(), forward.data(), inverse.data()};
  for (unsigned block = 0; block < blocks; ++block) {
    std::memset(shared, 0xff, fft.shared_bytes + unwritten.size());
    gnomon::test::run_in_lockstep(fft.block_size, [&](unsigned turn, const Barrier& barrier) {
      // A missing barrier shows in one order of the threads or in the other.
      fft.run_on_host(io, block, block == 0 ? turn : fft.block_size - 1 - turn, shared, barrier);
    });
    EXPECT_TRUE(std::string_view(shared + fft.shared_bytes, unwritten.size()) == unwritten);
  }
  expect_exact_results();
}

TEST_P(DeviceFftKernel, Compiles) {
  if (!cuda::can_compile()) GTEST_SKIP() << "no NVRTC";
  EXPECT_THAT(cuda::compile_to_cubin(source(), 90), ::testing::StartsWith("\177ELF"));
}

TEST_P(DeviceFftKernel, MatchesTheDftOnTheGpu) {
  gnomon::test::require_gpu();
  if (IsSkipped() || HasFatalFailure()) return;
  if (source().shared_bytes > gpu_properties(0).shared_bytes_per_block) GTEST_SKIP() << "too little shared memory";
  const Context gpu = Context::cuda();
  const std::array arrays{copy_to(gpu, view(samples)), copy_to(gpu, view(bins)), copy_to(gpu, view(forward)),
                          copy_to(gpu, view(inverse))};
  const auto data = [&](int index) { return arrays.at(index).data<Complex<double>>(); };
  const Operands io{data(0), data(1), data(2), data(3)};
  const auto kernel = cuda::Kernel::load(gpu.device(), source());
  const cuda::DeviceScope scope(gpu.device());
  kernel->launch(gpu, blocks, fft.block_size, {&io});
  copy(gpu, arrays[2], view(forward));
  copy(gpu, arrays[3], view(inverse));
  expect_exact_results();
}

const auto case_name = [](const auto& named) { return named.param.name; };
INSTANTIATE_TEST_SUITE_P(, DeviceFftOnHost, ::testing::ValuesIn(cases_for_the_host()), case_name);
INSTANTIATE_TEST_SUITE_P(, DeviceFftKernel, ::testing::ValuesIn(cases_for_the_gpu()), case_name);

}  // namespace
}  // namespace gnomon::device::test

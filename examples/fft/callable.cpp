// Centres a spectrum on the CPU by giving every other sample the opposite sign as it is read.

#include <gnomon/fft.hpp>
#include <iostream>

namespace gn = gnomon;

int main() try {
  const std::vector<double> constant(8, 1);
  const auto alternate =
      gn::fft::Hook::callable<double>([](double x, std::int64_t offset) { return offset % 2 == 0 ? x : -x; });
  const gn::Array spectrum = gn::fft::fft(gn::view(constant), {.norm = gn::fft::Norm::forward, .prolog = alternate});

  const std::complex<double> middle = spectrum.data<std::complex<double>>()[4];
  std::cout << "The mean is now in the middle bin: " << middle << '\n';
  return std::abs(middle - 1.0) < 1e-15 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

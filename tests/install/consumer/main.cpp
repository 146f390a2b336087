#include <gnomon/device/fft.cuh>
#include <gnomon/distributed.hpp>
#include <gnomon/fft.hpp>
#include <gnomon/npy.hpp>
#include <iostream>

int main() {
  const std::vector<double> samples{1, 2, 3, 4};
  const gnomon::Array spectrum = gnomon::fft::rfft(gnomon::view(samples));
  std::cout << "sum " << spectrum.data<std::complex<double>>()[0].real() << '\n';
  std::cout << "share " << gnomon::distributed::Distribution::slabs({7}, 3).local_shape(0)[0] << '\n';
  try {
    gnomon::npy::read("absent.npy");
  } catch (const gnomon::FileError&) {
    std::cout << "caught FileError\n";
  }
}

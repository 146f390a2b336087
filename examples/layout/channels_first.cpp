// Turns an image of interleaved bytes into planes of floats, upside down, in one pass on the CPU and on a GPU.

#include <cstdlib>
#include <gnomon/core.hpp>
#include <iostream>
#include <numeric>

namespace gn = gnomon;

constexpr int height = 4;
constexpr int width = 5;
constexpr int channels = 3;

bool run_on(const gn::Context& context) {
  std::vector<std::uint8_t> pixels(std::size_t{height} * width * channels);
  std::iota(pixels.begin(), pixels.end(), 0);
  const gn::Array image = gn::copy_to(context, gn::view(pixels, {height, width, channels}));

  // Views only describe. The copy does the flip, the permutation and the conversion together.
  const gn::ConstView flipped = image.sliced(0, height - 1, height, -1).permuted({2, 0, 1});
  const gn::Array planes = gn::empty(context, gn::Dtype::float32, flipped.shape());
  gn::copy(context, flipped, planes);
  std::cout << to_string(flipped.spec()) << " -> " << to_string(planes.spec()) << '\n';

  const gn::Array result = gn::to_host(context, planes);
  const float* value = result.data<float>();
  for (int channel = 0; channel < channels; ++channel) {
    for (int row = height - 1; row >= 0; --row) {
      for (int column = 0; column < width; ++column) {
        if (*value++ != static_cast<float>(pixels[(row * width + column) * channels + channel])) return false;
      }
    }
  }
  return true;
}

int main() {
  const bool right = run_on(gn::Context::cpu()) && (gn::gpu_count() == 0 || run_on(gn::Context::cuda()));
  return right ? EXIT_SUCCESS : EXIT_FAILURE;
}

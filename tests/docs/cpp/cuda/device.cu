#include <gnomon/device/fft.cuh>

namespace gd = gnomon::device;

EXAMPLE(in_a_thread) {
  // block: gd::ThreadFft
  EXPECT(std::abs(x[0].re - 3) < 1e-5 && std::abs(x[0].im + 1) < 1e-5 && std::abs(bins[6].re - 2) < 1e-5);
}

// block: using Fft =

GPU_EXAMPLE(in_a_block) {
  const int signals = 8;
  const gn::Array array = filled(context, {signals, 1000}, {1, 2}, gn::Dtype::complex64);
  const gn::Array gains = filled(context, {1000}, {0.002});
  auto* data = static_cast<gd::Complex<float>*>(array.data());
  const float* gain = gains.data<float>();
  // block: filter<<<
  EXPECT(holds(array, {2, 4}));
}

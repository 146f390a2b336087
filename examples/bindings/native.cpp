// Calls cuRAND, and then runs a plan's own cuFFT handle. It includes their headers and links neither.

#include <gnomon/bindings.hpp>
#include <gnomon/fft.hpp>
#include <gnomon/runtime.hpp>
#include <iostream>

#if __has_include(<cufftXt.h>) && __has_include(<curand.h>)
#include <cufftXt.h>
#include <curand.h>

namespace gn = gnomon;

int main() try {
  if (gn::gpu_count() == 0) return 77;
  constexpr std::int64_t length = 1000;
  const gn::Context gpu = gn::Context::cuda();
  const gn::Array x = gn::empty(gpu, gn::Dtype::complex64, {length});

  const gn::bindings::NativeLibrary curand("curand");
  curandGenerator_t generator = nullptr;
  GNOMON_NATIVE_CALL(curand, curandCreateGenerator, &generator, CURAND_RNG_PSEUDO_MTGP32);
  GNOMON_NATIVE_CALL(curand, curandGenerateUniform, generator, static_cast<float*>(x.data()), 2 * length);
  GNOMON_NATIVE_CALL(curand, curandDestroyGenerator, generator);

  const gn::fft::Plan plan(gpu, x.spec(), {.provider = "cufft"});
  const gn::bindings::NativeStep step = gn::bindings::native_steps(plan).at(0);
  const gn::bindings::NativeLibrary cufft(step.library);
  const gn::Array y = gn::empty(gpu, plan.output());
  const gn::Array workspace = gn::empty(gpu, gn::Dtype::uint8, {static_cast<std::int64_t>(step.workspace_bytes) + 1});
  const auto handle = step.get<cufftHandle>("plan");
  GNOMON_NATIVE_CALL(cufft, cufftSetWorkArea, handle, workspace.data());
  GNOMON_NATIVE_CALL(cufft, cufftXtExec, handle, x.data(), y.data(), CUFFT_FORWARD);

  std::vector<std::complex<float>> spectrum(length);
  gn::copy(gpu, y, gn::view(spectrum));
  const std::complex<float> mean = spectrum[0] / static_cast<float>(length);
  std::cout << "cuFFT " << cufft.version() << " finds a mean of " << mean << '\n';
  return std::abs(mean - std::complex(0.5F, 0.5F)) < 0.05F ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
#else
int main() { return 77; }
#endif

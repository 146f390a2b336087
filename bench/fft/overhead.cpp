// Times a planned execute beside the vendor's library called directly, on the same arrays.

#include <chrono>
#include <gnomon/fft.hpp>
#include <iostream>
#include <random>

#include "core/format.hpp"
#include "cuda/device.hpp"
#include "fft/fftw_library.hpp"
#include "fft/provider.hpp"
#if GNOMON_HAS_CUDA
#include "fft/cufft_library.hpp"
#endif

namespace gnomon::fft {
namespace {

using Sample = std::complex<float>;

struct Arrays {
  Array input;
  Array output;
};

Arrays random_arrays(const Context& context, std::int64_t batch, std::int64_t length) {
  std::mt19937 generator(static_cast<unsigned>(length));
  std::normal_distribution<float> normal;
  std::vector<Sample> samples(static_cast<std::size_t>(batch * length));
  for (Sample& sample : samples) sample = {normal(generator), normal(generator)};
  const Array input = copy_to(context, view(samples, {batch, length}));
  return {input, empty(context, input.spec())};
}

void compare(const Context& context, const Arrays& arrays, const char* provider, const std::function<void()>& direct) {
  const Plan plan(context, arrays.input.spec(), {.axes = {1}, .provider = provider});
  const std::array<std::function<void()>, 2> works{[&] { plan.execute(context, arrays.input, arrays.output); }, direct};
  std::array<Array, 2> results;
  std::array<std::vector<double>, 2> times;
  const std::int64_t calls = std::clamp<std::int64_t>((1 << 20) / arrays.input.size(), 1, 500);
  for (int round = 0; round < 31; ++round) {
    for (std::size_t who = 0; who < 2; ++who) {
      const auto start = std::chrono::steady_clock::now();
      for (std::int64_t call = 0; call < calls; ++call) works.at(who)();
      context.synchronize();
      const std::chrono::duration<double, std::micro> taken = std::chrono::steady_clock::now() - start;
      times.at(who).push_back(taken.count() / static_cast<double>(calls));
      if (round == 0) results.at(who) = to_host(context, arrays.output);
    }
  }
  const auto close = [](Sample a, Sample b) { return std::abs(a - b) <= 1e-3F * (1 + std::abs(b)); };
  const Sample* ours = results[0].data<Sample>();
  if (!std::equal(ours, ours + results[0].size(), results[1].data<Sample>(), close)) throw Error("the results differ");
  for (std::vector<double>& taken : times) std::ranges::sort(taken);
  const double planned = times[0][times[0].size() / 2];
  const double called = times[1][times[1].size() / 2];
  std::cout << text("  complex64 {:<16} {:10.2f} us, {} {:.2f}: {:+.2f} us, {:+.1f}%\n", arrays.input.shape(), planned,
                    provider, called, planned - called, 100 * (planned / called - 1));
}

void compare_with_fftw(std::int64_t batch, std::int64_t length) {
  const Context cpu = Context::cpu(1);
  const Arrays arrays = random_arrays(cpu, batch, length);
  const fftw::Interface& api = fftw::installation().single_precision;
  const fftw::Dimension line{length, 1, 1};
  const fftw::Dimension lines{batch, length, length};
  void* plan = api.plan_c2c(1, &line, 1, &lines, arrays.input.data(), arrays.output.data(), -1, fftw::estimate);
  compare(cpu, arrays, "fftw", [&] { api.execute_c2c(plan, arrays.input.data(), arrays.output.data()); });
  api.destroy_plan(plan);
}

void compare_with_cufft([[maybe_unused]] long long batch, [[maybe_unused]] long long length) {
#if GNOMON_HAS_CUDA
  const Context gpu = Context::cuda();
  const Arrays arrays = random_arrays(gpu, batch, length);
  const cuda::DeviceScope scope(gpu.device());
  cufftHandle plan = 0;
  std::size_t bytes = 0;
  check(cufft().cufftCreate(&plan), "cufftCreate");
  check(cufft().cufftXtMakePlanMany(plan, 1, &length, nullptr, 1, 0, CUDA_C_32F, nullptr, 1, 0, CUDA_C_32F, batch,
                                    &bytes, CUDA_C_32F),
        "cufftXtMakePlanMany");
  compare(gpu, arrays, "cufft", [&] {
    check(cufft().cufftXtExec(plan, arrays.input.data(), arrays.output.data(), CUFFT_FORWARD), "cufftXtExec");
  });
  check(cufft().cufftDestroy(plan), "cufftDestroy");
#endif
}

}  // namespace
}  // namespace gnomon::fft

int main(int count, char** arguments) try {
  using namespace gnomon::fft;
  const bool on_gpu = count > 1 && gnomon::Device::parse(arguments[1]).is_cuda();
  if (!on_gpu && !fftw_status().found) {
    std::cout << "  FFTW is not installed\n";
    return 0;
  }
  for (const auto& [batch, length] : {std::pair{1, 64}, {1, 1024}, {16, 1000}, {1024, 4096}}) {
    if (on_gpu) {
      compare_with_cufft(batch, length);
    } else {
      compare_with_fftw(batch, length);
    }
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

// Plans a filter once and runs it on a GPU, or on the CPU where there is none.

#include <gnomon/fft.hpp>
#include <iostream>

namespace gn = gnomon;

int main() try {
  const gn::Context context = gn::gpu_count() > 0 ? gn::Context::cuda() : gn::Context::cpu();

  // Each row alternates around its mean, and the response keeps the mean alone.
  constexpr std::int64_t rows = 8;
  constexpr std::int64_t length = 1000;
  std::vector<float> samples(rows * length);
  for (std::size_t i = 0; i < samples.size(); ++i) samples[i] = i % 2 == 0 ? 2 : 4;
  std::vector<float> response(length / 2 + 1);
  response[0] = 1;

  const gn::Array x = gn::copy_to(context, gn::view(samples, {rows, length}));
  const gn::Array h = gn::copy_to(context, gn::view(response));
  const gn::fft::FilterPlan plan(context, x.spec(), h.spec(), {.axes = {-1}});
  std::cout << plan.describe();
  plan.execute(context, x, h, x);

  gn::copy(context, x, gn::view(samples, {rows, length}));
  return std::ranges::all_of(samples, [](float sample) { return std::abs(sample - 3) < 1e-5F; }) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

// Times a planned execute beside CBLAS called directly, on the same arrays.

#include <chrono>
#include <gnomon/linalg.hpp>
#include <iostream>
#include <random>

#include "blas/cblas_library.hpp"
#include "core/format.hpp"

namespace gnomon::linalg {
namespace {

void compare(int n) {
  std::mt19937 generator(static_cast<unsigned>(n));
  std::vector<float> a(static_cast<std::size_t>(n) * static_cast<std::size_t>(n));
  std::ranges::generate(a, [&] { return std::normal_distribution<float>()(generator); });
  const std::vector<float> b(a.rbegin(), a.rend());
  std::vector<float> d(a.size());
  const Context cpu = Context::cpu();
  const MatmulOperands operands{.a = view(a, {n, n}), .b = view(b, {n, n})};
  const View result = view(d, {n, n});
  const MatmulPlan plan(cpu, operands.specs());
  const auto planned = [&] { plan.execute(cpu, operands, result); };
  const auto direct = [&] {
    cblas::interface().float32.gemm(cblas::column_major, cblas::as_stored, cblas::as_stored, n, n, n, 1, b.data(), n,
                                    a.data(), n, 0, d.data(), n);
  };
  planned();
  const std::vector<float> ours = d;
  direct();
  if (ours != d) throw Error("the results differ");

  const auto microseconds = [](const auto& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
  };
  std::array<std::vector<double>, 2> times;
  for (int round = 0; round < 20 + (1 << 27) / n / n; ++round) {
    times[0].push_back(microseconds(planned));
    times[1].push_back(microseconds(direct));
  }
  for (std::vector<double>& taken : times) std::ranges::sort(taken);
  const std::size_t middle = times[0].size() / 2;
  std::cout << text("  float32 {}^3 {:10.1f} us, CBLAS {:.1f}: {:+.1f}%\n", n, times[0][middle], times[1][middle],
                    100 * (times[0][middle] / times[1][middle] - 1));
}

}  // namespace
}  // namespace gnomon::linalg

int main() {
  try {
    for (const int n : {256, 512, 1024, 2048}) gnomon::linalg::compare(n);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}

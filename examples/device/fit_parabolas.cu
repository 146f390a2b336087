// Fits a parabola to each of many series in one kernel. The design matrices never exist in memory.

#include <cmath>
#include <cstdio>
#include <gnomon/device/solver.cuh>

namespace gd = gnomon::device;

constexpr int samples = 24;
constexpr int terms = 3;
constexpr int threads = 128;
using Team = gd::WarpTeam<8>;

__global__ void __launch_bounds__(threads) fit(const float* series, float* coefficients, int count) {
  // A team past the end repeats the last series, as the whole warp must make the same calls.
  const int index = (blockIdx.x * threads + threadIdx.x) / Team::size;
  const Team team(threadIdx.x);
  gd::Matrix<float, samples, terms, Team> design(team);
  design.for_each([](int i, int power, float& element) { element = powf(static_cast<float>(i) / samples, power); });
  gd::Vector<float, samples, Team> y(team);
  y.load(series + min(index, count - 1) * samples);

  const int status = gd::least_squares(design, y);
  y.for_each([&](int i, int, const float& value) {
    if (i < terms && index < count) coefficients[index * terms + i] = status == 0 ? value : NAN;
  });
}

int main() {
  constexpr int count = 1001;
  float* series = nullptr;
  float* coefficients = nullptr;
  if (cudaMallocManaged(&series, sizeof(float) * count * samples) != cudaSuccess) return 77;
  cudaMallocManaged(&coefficients, sizeof(float) * count * terms);
  for (int at = 0; at < count * samples; ++at) {
    const float t = static_cast<float>(at % samples) / samples;
    series[at] = 1 - 2 * t + static_cast<float>(at / samples) / count * t * t;
  }

  fit<<<(count * Team::size + threads - 1) / threads, threads>>>(series, coefficients, count);
  if (cudaGetLastError() != cudaSuccess || cudaDeviceSynchronize() != cudaSuccess) return 1;

  int wrong = 0;
  for (int index = 0; index < count; ++index) {
    const float expected[terms] = {1, -2, static_cast<float>(index) / count};
    for (int i = 0; i < terms; ++i) wrong += std::fabs(coefficients[index * terms + i] - expected[i]) < 1e-4F ? 0 : 1;
  }
  std::printf("%d fits, with %d wrong coefficients\n", count, wrong);
  return wrong == 0 ? 0 : 1;
}

// Fits a parabola to each of many series in one kernel. The design matrices never exist in memory.

#include <cmath>
#include <cstdio>
#include <gnomon/device/solver.cuh>

namespace gd = gnomon::device;

constexpr int samples = 24;
constexpr int terms = 3;
using Solver = gd::BlockSolver<float, samples, terms>;

__global__ void __launch_bounds__(Solver::block_size) fit(const float* series, float* coefficients, int count) {
  extern __shared__ __align__(16) char shared[];
  const Solver solver(threadIdx.x, shared);
  // A team past the end repeats the last series, as the whole block must make the same calls.
  const int index = blockIdx.x * Solver::matrices_per_block + solver.index_in_block();
  Solver::Storage design(solver.team());
  design.for_each([](int i, int power, float& element) { element = powf(static_cast<float>(i) / samples, power); });
  Solver::Sides<1> y(solver.team());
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

  constexpr int blocks = (count + Solver::matrices_per_block - 1) / Solver::matrices_per_block;
  fit<<<blocks, Solver::block_size, Solver::shared_memory_size>>>(series, coefficients, count);
  if (cudaGetLastError() != cudaSuccess || cudaDeviceSynchronize() != cudaSuccess) return 1;

  int wrong = 0;
  for (int index = 0; index < count; ++index) {
    const float expected[terms] = {1, -2, static_cast<float>(index) / count};
    for (int i = 0; i < terms; ++i) wrong += std::fabs(coefficients[index * terms + i] - expected[i]) < 1e-4F ? 0 : 1;
  }
  std::printf("%d fits, with %d wrong coefficients\n", count, wrong);
  return wrong == 0 ? 0 : 1;
}

// Prices a call option by Monte Carlo. Each path lives in registers, and no random number is ever stored.

#include <cmath>
#include <cstdio>
#include <gnomon/device/random.cuh>

namespace gd = gnomon::device;

constexpr float spot = 100, strike = 105, rate = 0.03F, volatility = 0.2F, years = 1;
constexpr int steps = 64;
constexpr int threads = 256;

/// Adds up the discounted payoffs, and their squares.
__global__ void __launch_bounds__(threads) simulate(unsigned long long seed, double* sums) {
  gd::Philox generator(seed, blockIdx.x * threads + threadIdx.x);
  const float drift = (rate - volatility * volatility / 2) * years / steps;
  const float spread = volatility * sqrtf(years / steps);
  float price = spot;
  for (int step = 0; step < steps; step += 4) {
    const float4 growth = generator.log_normal<float, 4>(drift, spread);
    price *= growth.x * growth.y * growth.z * growth.w;
  }

  double payoff = expf(-rate * years) * fmaxf(price - strike, 0);
  double square = payoff * payoff;
  for (int distance = warpSize / 2; distance > 0; distance /= 2) {
    payoff += __shfl_down_sync(~0U, payoff, distance);
    square += __shfl_down_sync(~0U, square, distance);
  }
  if (threadIdx.x % warpSize == 0) {
    atomicAdd(&sums[0], payoff);
    atomicAdd(&sums[1], square);
  }
}

double black_scholes() {
  const auto below = [](double x) { return std::erfc(-x / std::sqrt(2.0)) / 2; };
  const double spread = volatility * std::sqrt(years);
  const double d = (std::log(spot / strike) + rate * years) / spread + spread / 2;
  return spot * below(d) - strike * std::exp(-rate * years) * below(d - spread);
}

int main() {
  constexpr int paths = 1 << 22;
  double* sums = nullptr;
  if (cudaMallocManaged(&sums, 2 * sizeof(double)) != cudaSuccess) return 77;
  sums[0] = sums[1] = 0;
  simulate<<<paths / threads, threads>>>(2024, sums);
  if (cudaGetLastError() != cudaSuccess || cudaDeviceSynchronize() != cudaSuccess) return 1;

  const double price = sums[0] / paths;
  const double error = std::sqrt((sums[1] / paths - price * price) / paths);
  std::printf("%.4f, with a standard error of %.4f; Black and Scholes give %.4f\n", price, error, black_scholes());
  return error < 0.01 && std::fabs(price - black_scholes()) < 4 * error ? 0 : 1;
}

// Steps the heat equation implicitly: one Cholesky factorisation, and a solve for each step.

#include <cmath>
#include <gnomon/linalg.hpp>
#include <iostream>
#include <numbers>

namespace gn = gnomon;
namespace la = gnomon::linalg;

int main() {
  constexpr std::int64_t points = 200;
  constexpr int steps = 50;
  constexpr double rate = 40;
  constexpr double angle = std::numbers::pi / (points + 1);
  std::vector<double> matrix(points * points);
  std::vector<double> heat(points);
  for (std::int64_t i = 0; i < points; ++i) {
    matrix[i * points + i] = 1 + 2 * rate;
    if (i > 0) matrix[i * points + i - 1] = -rate;
    heat[i] = std::sin(angle * static_cast<double>(i + 1));
  }

  const gn::Context context = gn::gpu_count() > 0 ? gn::Context::cuda() : gn::Context::cpu();
  const gn::Array a = gn::copy_to(context, gn::view(matrix, {points, points}));
  const gn::Array u = gn::copy_to(context, gn::view(heat));
  const la::Factorization factors(context, la::symmetric(a), {.method = la::Method::cholesky});
  for (int step = 0; step < steps; ++step) factors.solve(context, u, u);

  const double start = heat[points / 2];
  gn::copy(context, u, gn::view(heat));
  const double exact = std::pow(1 + 2 * rate * (1 - std::cos(angle)), -steps);
  std::cout << "The middle keeps " << heat[points / 2] / start << " of its heat; exactly " << exact << ".\n";
  return std::abs(heat[points / 2] / start - exact) < 1e-10 ? 0 : 1;
}

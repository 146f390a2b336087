// Builds a Poisson matrix from coordinates, lets `tune` pick its format, and solves by conjugate gradients.

#include <gnomon/sparse.hpp>
#include <iostream>
#include <numeric>

namespace gn = gnomon;

namespace {

gn::sparse::Tensor poisson(const gn::Context& cpu, int side) {
  std::vector<int> rows;
  std::vector<int> columns;
  std::vector<double> values;
  for (int point = 0; point < side * side; ++point) {
    for (const int step : {0, -side, side, point % side > 0 ? -1 : 0, point % side + 1 < side ? 1 : 0}) {
      if (point + step < 0 || point + step >= side * side) continue;
      rows.push_back(point);
      columns.push_back(point + step);
      values.push_back(step == 0 ? 4 : -1);  // Entries that repeat add up.
    }
  }
  const auto listed = gn::sparse::Tensor::coo(cpu, {1L * side * side, 1L * side * side},
                                              {gn::view(rows), gn::view(columns)}, gn::view(values));
  return convert(cpu, listed, gn::sparse::formats::csr());
}

double dot(const std::vector<double>& a, const std::vector<double>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

}  // namespace

int main() {
  const gn::Context cpu = gn::Context::cpu();
  const gn::sparse::Tensor given = poisson(cpu, 100);
  std::vector<double> x(given.shape()[0]);
  std::vector<double> residual(x.size(), 1);
  std::vector<double> direction = residual;
  std::vector<double> product(x.size());

  const gn::sparse::Tensor a = tune(cpu, given, gn::view(x).spec()).tensor;
  const gn::sparse::MatmulPlan plan(cpu, a, gn::view(x).spec());
  std::cout << plan.describe();
  for (double squares = dot(residual, residual); squares > 1e-20;) {
    plan.execute(cpu, a, gn::view(direction), gn::view(product));
    const double step = squares / dot(direction, product);
    for (std::size_t i = 0; i < x.size(); ++i) {
      x[i] += step * direction[i];
      residual[i] -= step * product[i];
    }
    const double before = std::exchange(squares, dot(residual, residual));
    for (std::size_t i = 0; i < x.size(); ++i) direction[i] = residual[i] + squares / before * direction[i];
  }

  std::vector<double> error(x.size(), 1);
  matmul(cpu, given, gn::view(x), gn::view(error), {.alpha = -1, .beta = 1});
  std::cout << "squared residual: " << dot(error, error) << '\n';
  return dot(error, error) < 1e-16 ? 0 : 1;
}

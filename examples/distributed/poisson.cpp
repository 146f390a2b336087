// Solves Poisson's equation in a periodic box by distributed FFTs on pencils. Run it with mpiexec.

#include <mpi.h>

#include <cmath>
#include <gnomon/distributed.hpp>
#include <iostream>
#include <numbers>

namespace gn = gnomon;
namespace gd = gnomon::distributed;

constexpr std::int64_t n = 64;

/// Calls visit(element, i, j, k) with the global indices of each element of this rank's share, which is in C order.
template <class T, class Visit>
void for_each(const gd::Distributed<gn::Array>& array, int rank, const Visit& visit) {
  const std::span<const gd::Indices> held = array.distribution.indices(rank);
  T* next = array.local.data<T>();
  for (std::int64_t i = held[0].begin; i < held[0].end; ++i) {
    for (std::int64_t j = held[1].begin; j < held[1].end; ++j) {
      for (std::int64_t k = held[2].begin; k < held[2].end; ++k) visit(*next++, i, j, k);
    }
  }
}

double angle(std::int64_t index) { return 2 * std::numbers::pi * static_cast<double>(index) / n; }

double exact(std::int64_t i, std::int64_t j, std::int64_t k) {
  return std::exp(std::sin(angle(i))) * std::sin(angle(2 * j)) * std::cos(angle(3 * k));
}

double largest_error(const gd::Communicator& ranks) {
  const gn::Context cpu = gn::Context::cpu();
  std::array<int, 2> grid{};
  MPI_Dims_create(ranks.size(), 2, grid.data());
  const auto pencils = gd::Distribution::blocks({n, n, n}, {{grid[0], grid[1], 1}});
  const auto source = gd::empty(cpu, ranks, gn::Dtype::float64, pencils);
  for_each<double>(source, ranks.rank(), [](double& value, auto i, auto j, auto k) {
    value = (std::pow(std::cos(angle(i)), 2) - std::sin(angle(i)) - 4 - 9) * exact(i, j, k);
  });

  // The spectrum stays as the last pass leaves it, and the way back ends in the first pencils.
  const auto spectrum = gd::transform(cpu, ranks, source, {.kind = gn::fft::Kind::r2c, .transposed = true});
  for_each<std::complex<double>>(spectrum, ranks.rank(), [](std::complex<double>& bin, auto i, auto j, auto k) {
    const double square = std::pow(std::min(i, n - i), 2) + std::pow(std::min(j, n - j), 2) + std::pow(k, 2);
    bin = square > 0 ? -bin / square : 0;
  });
  const auto solution = gd::transform(cpu, ranks, spectrum,
                                      {.norm = gn::fft::Norm::backward, .kind = gn::fft::Kind::c2r, .output = pencils});

  double error = 0;
  for_each<double>(solution, ranks.rank(), [&](double value, auto i, auto j, auto k) {
    error = std::max(error, std::abs(value - exact(i, j, k)));
  });
  MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  if (ranks.rank() == 0) std::cout << "error " << error << " on " << ranks.size() << " ranks\n";
  return error;
}

int main(int count, char** arguments) {
  MPI_Init(&count, &arguments);
  const double error = largest_error(gd::from_mpi(MPI_COMM_WORLD));
  MPI_Finalize();
  return error < 1e-12 ? 0 : 1;
}

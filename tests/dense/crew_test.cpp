// A crew of several threads, in lockstep on the host, finds what one thread does. A missing wait would part them.

#include <gtest/gtest.h>

#include <random>

#include "dense/kernels/crew_spectra.cuh"
#include "support/lockstep.hpp"

namespace gnomon::kernels::dense {
namespace {

struct HostCrew {
  static constexpr int size = 3;
  static constexpr int lanes = 1;
  static inline thread_local int own_rank = 0;
  static inline thread_local const std::function<void()>* barrier = nullptr;

  static int rank() { return own_rank; }
  static void wait() { (*barrier)(); }
  template <class T, class Combine>
  static T reduce(T value, const Combine& combine) {
    static std::array<T, size> parts;
    parts.at(rank()) = value;
    wait();
    value = combine(combine(parts[0], parts[1]), parts[2]);
    wait();
    return value;
  }
};

template <CrewKind What>
void expect_agreement(bool is_singular = false) {
  constexpr int n = 7;
  constexpr int elements = n * n;
  std::mt19937 engine(1);
  std::vector<double> a(elements);
  // The first row is for balancing to isolate, and the last for it to scale.
  for (int at = is_singular ? n : n - 1; at < elements; ++at)
    a[at < n ? 0 : at] = std::normal_distribution(0.0, at < elements - n ? 1.0 : 20.0)(engine);
  const auto results_of = [&](const auto& run) {
    std::vector<double> results(6 * elements);
    std::vector<Complex<double>> room(1000);
    int status = -1;
    const Layout square{true, false, false, n, n, 0, n, 1};
    const Layout values{true, false, false, n, What == CrewKind::newton_schulz ? n : 1, 0, n, 1};
    const CrewJob job{{a.data(), results.data(), &results[2 * elements], &results[4 * elements]},
                      {square, values, square, square},
                      {&status, nullptr, nullptr, nullptr},
                      1,
                      nullptr,
                      0,
                      What == CrewKind::eigh ? Fill::hermitian : Fill::general,
                      0,
                      false,
                      true};
    run(job, reinterpret_cast<char*>(room.data()));
    EXPECT_EQ(status, 0);
    return results;
  };
  const auto alone =
      results_of([](const CrewJob& job, char* room) { run_crew_job<What, double, device::Crew<>>(job, 0, room); });
  for (const bool is_reversed : {false, true}) {
    const auto together = results_of([&](const CrewJob& job, char* room) {
      test::run_in_lockstep(HostCrew::size, [&](unsigned turn, const std::function<void()>& barrier) {
        HostCrew::own_rank = static_cast<int>(is_reversed ? HostCrew::size - 1 - turn : turn);
        HostCrew::barrier = &barrier;
        run_crew_job<What, double, HostCrew>(job, 0, room);
      });
    });
    // Signs are free.
    for (std::size_t i = 0; i < alone.size(); ++i) ASSERT_NEAR(std::abs(together[i]), std::abs(alone[i]), 1e-11) << i;
  }
}

TEST(DenseCrew, EigTakesAUsersMatrixByRows) {
  // The companion of (x - 2)(x^2 + 1), whose eigenvectors are (1, x, x^2).
  std::array<double, 9> a{0, 1, 0, 0, 0, 1, 2, -1, 2};
  std::array<double, 9> packed{};
  std::array<double, 6> spare{};
  std::array<Complex<double>, 3> values{};
  const MatrixIn<double> vectors{packed.data(), 3, 3, 3, 1};
  ASSERT_EQ(device::eig(device::Crew<>{}, MatrixIn<double>{a.data(), 3, 3, 3, 1}, values.data(), vectors, spare.data()),
            0);
  EXPECT_LT(size(values[0] + values[1] + values[2] - 2.0), 1e-14);
  for (int j = 0; j < 3; ++j) {
    const Complex<double> value = values.at(j);
    const auto element = [&](int i) { return device::eigenvector_element(vectors, values.data(), i, j); };
    EXPECT_LT(size((value - 2.0) * (value * value + 1.0)), 1e-13);
    EXPECT_LT(size(element(2) / element(0) - value * value), 1e-13);
  }
}

TEST(DenseCrew, FindsGeneralEigenvectors) { expect_agreement<CrewKind::eig>(); }
TEST(DenseCrew, FindsHermitianEigenvectors) { expect_agreement<CrewKind::eigh>(); }
TEST(DenseCrew, FindsAnSvd) { expect_agreement<CrewKind::svd>(true); }
TEST(DenseCrew, TakesNewtonSchulzSteps) {
  expect_agreement<CrewKind::newton_schulz>();
  expect_agreement<CrewKind::newton_schulz>(true);
}

}  // namespace
}  // namespace gnomon::kernels::dense

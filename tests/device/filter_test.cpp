// BlockFft::filter takes its own path for long FFTs, so it is checked apart from forward and inverse.

#include <gtest/gtest.h>

#include <complex>
#include <gnomon/device/fft.cuh>
#include <numbers>

#include "support/lockstep.hpp"

namespace gnomon::device {
namespace {

template <class Fft>
class BlockFilter : public ::testing::Test {};
using Ffts = ::testing::Types<BlockFft<float, 512>, BlockFft<float, 243>, BlockFft<float, 286>, BlockFft<double, 60>>;
TYPED_TEST_SUITE(BlockFilter, Ffts);

TYPED_TEST(BlockFilter, DelaysASignalByAPhaseRamp) {
  using Fft = TypeParam;
  using Value = typename Fft::value_type;
  using Real = typename Value::value_type;
  const auto sample = [](int n) { return Value{static_cast<Real>(n % 7), static_cast<Real>(n % 5)}; };
  std::vector<Value> shared(Fft::shared_memory_size / sizeof(Value));
  std::vector<Value> delayed(Fft::size);
  gnomon::test::run_in_lockstep(Fft::block_size, [&](unsigned thread, const auto& barrier) {
    const Fft fft(thread, shared.data());
    typename Fft::Storage data{};
    fft.for_each_sample(data, [&](int n, Value& value) { value = sample(n); });
    const auto delay = [](int k) {
      const std::complex<Real> phase(std::polar(1.0 / Fft::size, -2 * std::numbers::pi * k / Fft::size));
      return Value{phase.real(), phase.imag()};
    };
    fft.filter(data, delay, barrier);
    fft.for_each_sample(data, [&](int n, const Value& value) { delayed[n] = value; });
  });
  const Real bound = 64 * std::numeric_limits<Real>::epsilon();
  for (int n = 0; n < Fft::size; ++n) EXPECT_LT(norm(delayed[(n + 1) % Fft::size] - sample(n)), bound * bound) << n;
}

}  // namespace
}  // namespace gnomon::device

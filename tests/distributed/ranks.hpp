#pragma once

// Every rank runs every test, with the same random numbers. A test must not return early on one rank, so no ASSERT.

#include <mpi.h>

#include <gnomon/distributed.hpp>
#include <random>

#include "support/devices.hpp"
#include "support/values.hpp"

namespace gnomon::test {

using distributed::Distributed;
using distributed::Distribution;

/// Runs on each device, and there again with a rank's own part as a message too, and every message in small parts.
class RanksTest : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;

  static Device device() { return GetParam().starts_with("cpu") ? Device() : Device::cuda(); }
  static Context context() { return Context::on(device()); }
  static const distributed::Communicator& ranks();
  static bool is_looped() { return GetParam().find("looped") != std::string::npos; }
  static int rank() { return ranks().rank(); }
  static int size() { return ranks().size(); }

  /// Of any kind, with uneven and empty shares.
  Distribution random_distribution(const Dims& shape);
  /// This rank's share of an array that every rank has whole, in a layout of its own choosing.
  Distributed<Array> share_of(const ConstView& whole, const Distribution& distribution);
  /// The largest error in this rank's share, relative to the largest element of the whole.
  static double error_of(const distributed::Operand& share, const ConstView& whole);
  /// On the host.
  Array random_whole(Dtype dtype, const Dims& shape);
  std::int64_t below(std::int64_t count) {
    return static_cast<std::int64_t>(same_() % static_cast<std::uint64_t>(count));
  }

 private:
  std::mt19937 same_{1};
  std::mt19937 own_;
};

}  // namespace gnomon::test

#define GNOMON_ON_RANKS(suite)                                                                                  \
  INSTANTIATE_TEST_SUITE_P(, suite,                                                                             \
                           ::testing::Values("cpu", "cpu_looped", "cuda", "cuda_looped", "cuda_looped_staged"), \
                           [](const auto& named) { return named.param; })

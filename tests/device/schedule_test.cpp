#include <gnomon/device/fft/schedule.cuh>

#include "core/format.hpp"
#include "cuda/jit.hpp"
#include "support/devices.hpp"

namespace gnomon::device::detail {
namespace {

void expect_to_fit(int size, int max_points, int element_bytes) {
  SCOPED_TRACE(size);
  const FftSchedule schedule = schedule_fft(size, max_points);
  ASSERT_GT(schedule.threads, 0);
  EXPECT_LE(schedule.threads, max_block_threads);
  EXPECT_LE(schedule.points_per_thread, max_points);
  int product = 1;
  for (int pass = 0; pass < schedule.passes; ++pass) {
    const int radix = schedule.radices[pass];
    product *= radix;
    EXPECT_GE(schedule.points_per_thread / radix * schedule.threads, size / radix);
  }
  EXPECT_EQ(product, size);
  const int banks = banks_per_fft(element_bytes, 1, FftThreads::along);
  for (const bool real : {false, true}) {
    EXPECT_LE(shared_points(schedule, size, banks, real) * element_bytes, max_block_shared_bytes);
  }
}

TEST(FftSchedule, FitsABlockAtEveryDocumentedLength) {
  for (int size = 1; size <= 16384; ++size) {
    if (!is_fast_length(size)) continue;
    expect_to_fit(size, 32, 8);
    if (size <= 8192) expect_to_fit(size, 16, 16);
  }
}

TEST(FftSchedule, IsAbsentForOtherLengths) {
  for (const int size : {-4, 0, 37, 74, 65536}) EXPECT_EQ(schedule_fft(size, 32).threads, 0) << size;
}

// A planner launches with the host's answer, and a compiler gives up on a constant that takes too many steps.
TEST(FftSchedule, IsTheSameInTheDeviceCompiler) {
  if (!cuda::can_compile()) GTEST_SKIP() << "no NVRTC";
  std::string code =
      "#include <gnomon/device/fft/schedule.cuh>\n"
      "constexpr bool is(gnomon::device::detail::FftSchedule s, int threads, int radix) {\n"
      "  return s.threads == threads && s.radices[0] == radix;\n}\n";
  for (int size = 1; size <= 16384; ++size) {
    if (!is_fast_length(size)) continue;
    for (const int max_points : {16, 32}) {
      const FftSchedule schedule = schedule_fft(size, max_points);
      code += text("static_assert(is(gnomon::device::detail::schedule_fft({}, {}), {}, {}));\n", size, max_points,
                   schedule.threads, schedule.radices[0]);
    }
  }
  EXPECT_NO_THROW(cuda::compile_to_cubin({.name = "schedules", .code = code}, 90));
}

TEST(FftSchedule, ThatCannotBeMetIsACompileErrorThatSaysWhy) {
  if (!cuda::can_compile()) GTEST_SKIP() << "no NVRTC";
  for (const auto& [type, words] : {std::pair{"BlockFft<float, 37>", "no prime factor above"},
                                    {"BlockFft<float, 65536>", "1024 threads"},
                                    {"BlockFft<double, 4096, 4>", "shared memory"},
                                    {"ThreadFft<float, 128>", "use BlockFft"}}) {
    const cuda::KernelSource source{
        .name = "refused",
        .code = text("#include <gnomon/device/fft.cuh>\nstatic_assert(gnomon::device::{}::size > 0);", type)};
    EXPECT_THAT([&] { cuda::compile_to_cubin(source, 90); }, gnomon::test::throws<ValueError>(words));
  }
}

}  // namespace
}  // namespace gnomon::device::detail

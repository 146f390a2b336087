#include <set>

#include "core/format.hpp"
#include "layout/copier.hpp"
#include "support/devices.hpp"
#include "support/strided.hpp"

namespace gnomon::layout {
namespace {

using enum Dtype;
using test::CopyCase;

/// Each is over 1 MiB, where the GPU moves neighbours together and permutes through tiles.
std::vector<CopyCase> large_copies() {
  return {
      {{512, 1024}, {float32}, {float32, {1, 0}}},
      {{1031, 1033}, {uint8}, {uint8, {1, 0}}},                               // ragged on both sides
      {{1000, 1096}, {float16}, {float16, {1, 0}}},                           // ragged, with wide accesses
      {{3, 100003}, {float32}, {float32, {1, 0}}},                            // one short axis
      {{70, 90, 48}, {float32}, {float32, {1, 0, 2}}},                        // a short shared inner axis
      {{30, 20, 512}, {float32}, {float32, {1, 0, 2}}},                       // a long one
      {{5, 6, 7, 4, 9, 3, 10}, {float64}, {float64, {3, 6, 1, 5, 0, 4, 2}}},  // tiles of many axes
      {{301, 299}, {complex128, {}, {}, 1}, {complex128, {1, 0}, {}, 1}},     // aligned as its parts are
      {{400, 420}, {complex128, {}, {}, 0, true}, {complex64, {1, 0}}},       // conjugated and narrowed
      {{600, 500}, {int8, {}, {-1, 2}}, {float64, {1, 0}, {-1, 1}}},          // reversed, gapped, widened
      {{40, 70, 110}, {float32, {}, {1, 0, 1}}, {float32, {2, 1, 0}}},        // broadcast
      {{1 << 20}, {float32}, {bfloat16}},                                     // packs of unequal size
      {{700, 400}, {float32, {}, {2, 1}, 1}, {float32}},                      // rows that begin misaligned
  };
}

TEST(GpuCopyKernels, CompileForEachKindOfLayout) {
  if (!cuda::can_compile()) GTEST_SKIP() << "no NVRTC";
  const auto on_gpu = [](const Dims& shape, const test::Placement& placement) {
    return test::spec_of(shape, placement, Device::cuda());
  };
  std::vector<CopyCase> copies = large_copies();
  copies.push_back({{65537, 32771}, {uint8, {}, {1, 0}}, {uint8}});
  copies.push_back({{65537, 32771}, {uint8}, {uint8, {1, 0}}});
  std::set<std::string> names;
  for (const CopyCase& copy : copies) {
    const ElementLaunch launch =
        gpu_copy_launch({on_gpu(copy.shape, copy.source), on_gpu(copy.shape, copy.destination)});
    EXPECT_NO_THROW(cuda::compile_to_cubin(launch.source, 90)) << launch.source.code;
    names.insert(launch.source.name);
  }
  EXPECT_THAT(names, ::testing::IsSupersetOf({"gnomon_copy", "gnomon_permute"}));
}

TEST(GpuCopyKernels, CompileForEachPairOfDtypes) {
  if (!cuda::can_compile()) GTEST_SKIP() << "no NVRTC";
  std::string code = "#include <layout/kernels/elementwise.cuh>\n";
  constexpr int dtypes = static_cast<int>(complex128) + 1;
  for (int pair = 0; pair < dtypes * dtypes; ++pair) {
    const auto to = static_cast<Dtype>(pair / dtypes);
    const auto from = static_cast<Dtype>(pair % dtypes);
    if (to == float4_e2m1x2 || from == float4_e2m1x2 || (is_complex(from) && !is_complex(to))) continue;
    for (const bool scaled : {false, true}) {
      if (scaled && !is_floating(to)) continue;
      code += text("template struct gnomon::kernels::CopyElement<{}, {}, 1, {}, false>;\n", cuda::device_type(to),
                   cuda::device_type(from), scaled);
    }
  }
  EXPECT_NO_THROW(cuda::compile_to_cubin({.name = "conversions", .code = code}, 90));
}

using LargeCopies = test::DeviceTest;

TEST_P(LargeCopies, MatchAPlainLoop) {
  for (const CopyCase& copy : large_copies()) test::expect_right_copy(context(), copy, device(), device());
}

GNOMON_ON_EACH_DEVICE(LargeCopies);

using GpuCopy = test::GpuTest;

TEST_F(GpuCopy, ReachesPastTwoToThe31Elements) {
  if (gpu_properties(0).memory_bytes < (std::size_t{7} << 30)) GTEST_SKIP() << "too little GPU memory";
  constexpr std::int64_t rows = 32771;
  constexpr std::int64_t columns = 65537;
  std::vector<std::uint8_t> pattern(3 * rows + columns);
  for (std::size_t i = 0; i < pattern.size(); ++i) pattern[i] = i % 251;
  const Context gpu = Context::cuda();
  const Array line = copy_to(gpu, view(pattern));
  const Array matrix = empty(gpu, uint8, {rows, columns});
  copy(gpu, view(line.data<std::uint8_t>(), {rows, columns}, {3, 1}, gpu.device()), matrix);
  const Array transposed = permute(gpu, matrix, {1, 0});

  const ConstView expected = view(pattern.data(), {columns, rows}, {1, 3});
  for (const int axis : {0, 1}) {
    // The first, the middle and the last line.
    const auto lines = [&](const ConstView& whole) {
      return test::elements_of<std::uint8_t>(gpu, whole.sliced(axis, 0, 3, whole.shape()[axis] / 2));
    };
    EXPECT_TRUE(lines(transposed) == lines(expected)) << axis;
  }
}

}  // namespace
}  // namespace gnomon::layout

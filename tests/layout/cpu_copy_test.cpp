#include "layout/cpu_copy.hpp"

#include <gtest/gtest.h>

#include <complex>
#include <cstring>
#include <random>

#include "core/format.hpp"
#include "core/simd.hpp"

namespace gnomon::layout {
namespace {

/// Random bytes for an array, and a margin on each side.
struct Memory {
  Memory(const Spec& spec, std::mt19937& random)
      : origin(16 * static_cast<std::int64_t>(1 + random() % 4) - byte_range(spec).begin),
        bytes(origin + byte_range(spec).end + 64) {
    // With its second bit clear, no float is a NaN or overflows when it is scaled.
    for (std::byte& byte : bytes) byte = static_cast<std::byte>(random() & 0xbf);
  }
  std::byte* data() { return bytes.data() + origin; }

  std::int64_t origin;
  std::vector<std::byte> bytes;
};

std::int64_t byte_of(const Spec& spec, std::int64_t index) {
  std::int64_t offset = 0;
  for (int axis = 0; axis < spec.rank(); index /= spec.shape[axis++])
    offset += index % spec.shape[axis] * spec.strides[axis];
  return offset * static_cast<std::int64_t>(size_of(spec.dtype));
}

/// Expects each method to do what `move(to, from)` does to each element, and to leave all other bytes alone.
template <class Move>
void check(const CopyProblem& problem, std::mt19937& random, const Move& move, int threads = 1) {
  SCOPED_TRACE(text("{} to {}", problem.source, problem.destination));
  Memory source(problem.source, random);
  const Memory original(problem.destination, random);
  Memory expected = original;
  for (std::int64_t i = 0, size = problem.source.size(); i < size; ++i) {
    move(expected.data() + byte_of(problem.destination, i), source.data() + byte_of(problem.source, i));
  }
  for (int vector_bytes = 16; vector_bytes <= simd_bytes(); vector_bytes *= 2) {
    for (const bool streams : {false, true}) {
      Memory actual = original;
      plan_cpu_copy(problem, {.vector_bytes = vector_bytes, .streams = streams})(Context::cpu(threads), source.data(),
                                                                                 actual.data());
      ASSERT_TRUE(actual.bytes == expected.bytes) << vector_bytes << "-byte vectors, streams " << streams;
    }
  }
}

/// Axes in any order. With `awkward`, some are also reversed, stepped or padded, or in a source repeated.
Spec random_layout(Dtype dtype, const Dims& shape, bool awkward, bool is_source, std::mt19937& random) {
  Dims order = all_axes(static_cast<int>(shape.size()));
  std::shuffle(order.begin(), order.end(), random);
  Spec spec{.dtype = dtype, .shape = shape, .strides = shape, .alignment = 16};
  std::int64_t stride = 1;
  for (const std::int64_t axis : order) {
    const auto quirk = awkward ? random() % 8 : 7;
    if (quirk == 0) stride *= 2;
    if (quirk == 1) stride += 1;
    spec.strides[axis] = quirk == 2 ? -stride : quirk == 3 && is_source ? 0 : stride;
    stride *= shape[axis];
  }
  return spec;
}

CopyProblem random_problem(Dtype from, Dtype to, std::mt19937& random) {
  constexpr std::array<std::int64_t, 10> extents{1, 2, 3, 4, 7, 9, 16, 19, 40, 130};
  Dims shape;
  for (std::int64_t rank = random() % 7, size = 1; rank > 0; --rank) {
    const std::int64_t extent = extents.at(random() % extents.size());
    if (size * extent > 8000) continue;
    shape.push_back(extent);
    size *= extent;
  }
  const bool awkward = random() % 2 == 0;
  return {random_layout(from, shape, awkward, true, random), random_layout(to, shape, awkward, false, random)};
}

CopyProblem permutation(Dtype from, Dtype to, const Dims& shape, const Dims& axes) {
  const Spec source = Spec::contiguous(from, shape).permuted(axes);
  return {source, Spec::contiguous(to, source.shape)};
}

class CpuCopy : public ::testing::TestWithParam<Dtype> {
 protected:
  void check_bits(const CopyProblem& problem, int threads = 1) {
    check(
        problem, random,
        [bytes = size_of(GetParam())](std::byte* to, const std::byte* from) { std::memcpy(to, from, bytes); }, threads);
  }
  std::mt19937 random{1};
};

TEST_P(CpuCopy, RandomLayouts) {
  for (int i = 0; i < 300; ++i) check_bits(random_problem(GetParam(), GetParam(), random));
}

TEST_P(CpuCopy, SplitsChannels) {
  for (const std::int64_t channels : {2, 3, 4})
    check_bits(permutation(GetParam(), GetParam(), {2, 1100, channels}, {0, 2, 1}));
}

TEST_P(CpuCopy, ThreadsShareManyTilesOrRuns) {
  const std::int64_t scale = 16 / static_cast<std::int64_t>(size_of(GetParam()));
  const std::vector<std::pair<Dims, Dims>> cases{{{181 * scale, 263}, {1, 0}},
                                                 {{3, 9001 * scale}, {1, 0}},
                                                 {{9001 * scale, 3}, {1, 0}},
                                                 {{67, 101, 5 * scale}, {1, 0, 2}},
                                                 {{5, 3, 2300 * scale}, {1, 0, 2}},
                                                 {{70001 * scale}, {0}},
                                                 {{7 * scale, 13, 5, 11, 9}, {4, 3, 2, 1, 0}}};
  for (const auto& [shape, axes] : cases) check_bits(permutation(GetParam(), GetParam(), shape, axes), 3);
}

INSTANTIATE_TEST_SUITE_P(, CpuCopy,
                         ::testing::Values(Dtype::uint8, Dtype::int16, Dtype::float32, Dtype::complex64,
                                           Dtype::complex128),
                         [](const auto& named) { return std::string(name_of(named.param)); });

template <class To, class From>
void check_conversion(double scale, bool conjugate, To (*convert)(From)) {
  std::mt19937 random(2);
  std::vector problems{permutation(dtype_of<From>(), dtype_of<To>(), {300, 310}, {1, 0})};
  for (int i = 0; i < 150; ++i) problems.push_back(random_problem(dtype_of<From>(), dtype_of<To>(), random));
  for (CopyProblem& problem : problems) {
    problem.scale = scale;
    problem.source.conjugate = conjugate;
    check(
        problem, random,
        [&](std::byte* to, const std::byte* from) {
          *reinterpret_cast<To*>(to) = convert(*reinterpret_cast<const From*>(from));
        },
        2);
  }
}

TEST(CpuCopyConversion, Widens) {
  check_conversion<double, std::int16_t>(1, false, [](std::int16_t value) -> double { return value; });
}

TEST(CpuCopyConversion, Narrows) {
  check_conversion<float, double>(1, false, [](double value) { return static_cast<float>(value); });
}

TEST(CpuCopyConversion, ScalesAndConjugates) {
  using Complex = std::complex<float>;
  check_conversion<Complex, Complex>(2, true, [](Complex value) { return 2.0F * std::conj(value); });
}

TEST(CpuCopyConversion, ScalesInPlace) {
  std::vector<float> values{1, 2, 3, 4, 5, 6, 7, 8};
  const Spec spec{.dtype = Dtype::float32, .shape = {3, 2}, .strides = {1, 4}};
  plan_cpu_copy({spec, spec, 2})(Context::cpu(1), values.data(), values.data());
  EXPECT_EQ(values, (std::vector<float>{2, 4, 6, 4, 10, 12, 14, 8}));
}

}  // namespace
}  // namespace gnomon::layout

#include "fft/builtin/filter.hpp"
#include "fft/builtin_support.hpp"

namespace gnomon::fft::builtin::test {
namespace {

struct FilterCase {
  std::int64_t length;
  std::int64_t width = 1;
  Layout signal = Layout::rows;
  Layout spectrum = Layout::repeated;
  bool in_place = false;
  std::optional<Windows> windows{};
  std::int64_t input_count = length;
  std::int64_t output_count = length;
  int threads = 1;
};

Line exact_filter(const LineFilter& filter, const Line& signal, const Line& spectrum, std::int64_t count) {
  const Windows windows = filter.windows.value_or(Windows{.first = 0, .hop = filter.length});
  Line result;
  for (std::int64_t first = windows.first; std::ssize(result) < count; first += windows.hop) {
    Line window;
    for (std::int64_t i = first; i < first + filter.length; ++i)
      window.push_back(i >= 0 && i < std::ssize(signal) ? signal[i] : 0);
    Line bins = exact_dft(window, Direction::forward, spectrum.size());
    for (std::size_t k = 0; k < bins.size(); ++k) bins[k] *= spectrum[k] * static_cast<long double>(filter.scale);
    window = exact_dft(filter.real ? hermitian(bins, window.size()) : bins, Direction::inverse, window.size());
    result.insert(result.end(), window.end() - windows.hop, window.end());
  }
  result.resize(count);
  return result;
}

class BuiltinFilter : public ::testing::TestWithParam<Dtype> {
 protected:
  static void check(const FilterCase& given) {
    SCOPED_TRACE(text("length {}, width {}, layouts {} and {}", given.length, given.width,
                      static_cast<int>(given.signal), static_cast<int>(given.spectrum)));
    const Dtype precision = real_dtype(GetParam());
    const bool real = precision == GetParam();
    Signal input(GetParam(), given.input_count, given.width, given.signal, 1);
    Signal spectrum(complex_dtype(precision), real ? given.length / 2 + 1 : given.length, given.width, given.spectrum,
                    2);
    Signal separate(GetParam(), given.output_count, given.width, given.signal, 3);
    Signal& output = given.in_place ? input : separate;
    const LineFilter filter{.precision = precision,
                            .real = real,
                            .input = {input.spec, {.buffer = 0}},
                            .spectrum = {spectrum.spec, {.buffer = 1}},
                            .output = {output.spec, {.buffer = 2}},
                            .axis = 1,
                            .length = given.length,
                            .scale = 0.75,
                            .windows = given.windows};
    Line expected;
    for (std::int64_t index = 0; index < input.line_count(); ++index) {
      std::ranges::copy(exact_filter(filter, input.line(index), spectrum.line(index), given.output_count),
                        std::back_inserter(expected));
    }
    const std::optional<Batch> batch = Batch::of(filter);
    if (!batch) FAIL() << "refused";
    run_each_strategy(*batch, {&input, &spectrum, &output}, given.threads, [&] {
      Line actual;
      for (std::int64_t index = 0; index < output.line_count(); ++index)
        std::ranges::copy(output.line(index), std::back_inserter(actual));
      expect_close(actual, expected, precision, given.length, 2);
    });
  }
};

TEST_P(BuiltinFilter, AnyLength) {
  for (const std::int64_t length : {1, 2, 3, 16, 45, 64, 131, 262, 512, 1000}) check({.length = length});
}

TEST_P(BuiltinFilter, AnyStridesAndInPlace) {
  for (const Layout signal : {Layout::rows, Layout::columns, Layout::scattered}) {
    for (const Layout spectrum : {Layout::rows, Layout::columns, Layout::scattered, Layout::repeated}) {
      for (const bool in_place : {false, true})
        check({.length = 40, .width = 17, .signal = signal, .spectrum = spectrum, .in_place = in_place});
    }
  }
}

TEST_P(BuiltinFilter, WindowsThatOverhangOrMissTheInput) {
  for (const Layout signal : {Layout::rows, Layout::columns, Layout::scattered}) {
    for (const Windows windows : {Windows{-7, 25}, Windows{-70, 32}, Windows{3, 10}}) {
      check({.length = 32, .width = 17, .signal = signal, .windows = windows, .input_count = 90, .output_count = 201});
    }
  }
  check({.length = 45, .windows = Windows{-4, 41}, .input_count = 7, .output_count = 11});
  check({.length = 512, .windows = Windows{-101, 411}, .input_count = 1000, .output_count = 1101});
}

TEST_P(BuiltinFilter, ThreadsShareLines) { check({.length = 5, .width = 7000, .in_place = true, .threads = 2}); }

TEST(BuiltinFilterStep, RefusesToConvertOrConjugate) {
  ScheduleBuilder builder("test", Device::cpu(), 1);
  const Region line = builder.operand("x", Spec::contiguous(Dtype::complex64, {8}));
  LineFilter filter{.input = line, .spectrum = line, .output = line, .length = 8, .windows = {}};
  EXPECT_TRUE(build_builtin_filter(filter, builder));
  filter.spectrum.spec.conjugate = true;
  EXPECT_FALSE(build_builtin_filter(filter, builder));
  filter.spectrum.spec = Spec::contiguous(Dtype::float32, {8});
  EXPECT_FALSE(build_builtin_filter(filter, builder));
}

INSTANTIATE_TEST_SUITE_P(, BuiltinFilter,
                         ::testing::Values(Dtype::float32, Dtype::float64, Dtype::complex64, Dtype::complex128),
                         [](const auto& named) { return std::string(name_of(named.param)); });

}  // namespace
}  // namespace gnomon::fft::builtin::test

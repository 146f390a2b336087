#include "fft/builtin_support.hpp"

namespace gnomon::fft::builtin::test {
namespace {

struct Case {
  std::int64_t length;
  std::int64_t width = 1;
  Layout input = Layout::rows;
  Layout output = Layout::rows;
  bool in_place = false;
  /// The elements of each input line that are left to padding.
  std::int64_t missing = 0;
  int threads = 1;
};

class BuiltinFft : public ::testing::TestWithParam<std::tuple<Dtype, Kind, Direction>> {
 protected:
  static Kind kind() { return std::get<Kind>(GetParam()); }

  static Pass pass_of(std::int64_t length) {
    return {.kind = kind(),
            .direction = std::get<Direction>(GetParam()),
            .precision = std::get<Dtype>(GetParam()),
            .input = {},
            .output = {},
            .axes = {1},
            .lengths = {length},
            .scale = 0.75};
  }

  static void check(const Case& given) {
    SCOPED_TRACE(text("length {}, width {}, layouts {} and {}", given.length, given.width,
                      static_cast<int>(given.input), static_cast<int>(given.output)));
    Pass pass = pass_of(given.length);
    const std::int64_t bins = given.length / 2 + 1;
    const std::int64_t input_count = kind() == Kind::c2r ? bins : given.length;
    const std::int64_t output_count = kind() == Kind::r2c ? bins : given.length;
    Signal input(pass.input_dtype(), input_count - given.missing, given.width, given.input, 1);
    Signal separate(pass.output_dtype(), output_count, given.width, given.output, 2);
    Signal& output = given.in_place ? input : separate;
    if (kind() == Kind::c2r) input.set_imaginary_parts(0, NAN);
    if (kind() == Kind::c2r && given.length % 2 == 0 && given.missing == 0) input.set_imaginary_parts(bins - 1, NAN);
    pass.input = {input.spec, {.buffer = 0}};
    pass.output = {output.spec, {.buffer = 1}};

    // Of a long line, some 40 bins keep the reference quick.
    const std::int64_t step = given.length <= 256 ? 1 : output_count / 40 | 1;
    Line expected;
    for (std::int64_t index = 0; index < input.line_count(); ++index) {
      Line line = input.line(index);
      line.resize(input_count);
      if (kind() == Kind::c2r) line = hermitian(line, given.length);
      for (const auto& sum : exact_dft(line, pass.direction, output_count, step)) expected.push_back(0.75L * sum);
    }
    const std::vector<std::byte> original_input = input.memory;
    const std::optional<Batch> batch = Batch::of(pass);
    if (!batch) FAIL() << "refused";
    run_each_strategy(*batch, {&input, &output}, given.threads, [&] {
      Line actual;
      for (std::int64_t index = 0; index < output.line_count(); ++index) {
        const Line line = output.line(index);
        for (std::int64_t k = 0; k < output_count; k += step) actual.push_back(line[k]);
      }
      expect_close(actual, expected, pass.precision, given.length);
      EXPECT_TRUE(given.in_place || input.memory == original_input);
    });
  }
};

TEST_P(BuiltinFft, EveryShortLength) {
  for (std::int64_t length = 1; length <= 140; ++length) check({.length = length});
}

TEST_P(BuiltinFft, LongerLengthsOfEachKindOfFactor) {
  for (const std::int64_t length :
       {256, 17 * 19, 512, 2 * 257, 1000, 7 * 11 * 13, 1009, 2 * 17 * 17 * 4, 16 * 127, 32 * 211, 4096, 10007}) {
    check({.length = length});
  }
}

TEST_P(BuiltinFft, AnyStrides) {
  for (const Layout input : {Layout::rows, Layout::columns, Layout::scattered, Layout::repeated}) {
    for (const Layout output : {Layout::rows, Layout::columns, Layout::scattered}) {
      for (const std::int64_t length : {3, 20, 45})
        check({.length = length, .width = 19, .input = input, .output = output});
      check({.length = 600, .width = 2, .input = input, .output = output});
    }
  }
}

TEST_P(BuiltinFft, PadsAShortInput) {
  for (const std::int64_t length : {24, 25, 640}) check({.length = length, .width = 3, .missing = 5});
}

TEST_P(BuiltinFft, RefusesToConvertOrConjugate) {
  ScheduleBuilder builder("test", Device::cpu(), 1);
  Pass pass = pass_of(2);
  pass.input = builder.operand("x", Spec::contiguous(pass.input_dtype(), {1, 2}));
  pass.output = builder.operand("y", Spec::contiguous(pass.output_dtype(), {1, 2}));
  EXPECT_TRUE(builtin_provider().build(pass, builder));
  pass.input.spec.conjugate = true;
  EXPECT_FALSE(builtin_provider().build(pass, builder));
  pass.input.spec = Spec::contiguous(Dtype::float16, {1, 2});
  EXPECT_FALSE(builtin_provider().build(pass, builder));
}

class BuiltinComplexFft : public BuiltinFft {};

TEST_P(BuiltinComplexFft, InPlace) {
  for (const Layout layout : {Layout::rows, Layout::columns, Layout::scattered}) {
    for (const std::int64_t length : {12, 131, 340})
      check({.length = length, .width = 9, .input = layout, .in_place = true});
  }
}

class BuiltinThreads : public BuiltinFft {};

TEST_P(BuiltinThreads, ShareLines) { check({.length = 20, .width = 5000, .input = Layout::columns, .threads = 3}); }

TEST_P(BuiltinThreads, ShareALongLine) {
  // A prime, and twice a length whose blocks overlap.
  check({.length = kind() == Kind::c2c ? 65537 : 135000, .output = Layout::scattered, .threads = 2});
}

auto in_each_precision_and_direction(const std::vector<Kind>& kinds) {
  return ::testing::Combine(::testing::Values(Dtype::float32, Dtype::float64), ::testing::ValuesIn(kinds),
                            ::testing::Values(Direction::forward, Direction::inverse));
}

std::string name_of_case(const ::testing::TestParamInfo<BuiltinFft::ParamType>& info) {
  const auto [precision, kind, direction] = info.param;
  return text("{}_{}_{}", precision, std::array{"c2c", "r2c", "c2r"}.at(static_cast<std::size_t>(kind)),
              direction == Direction::forward ? "forward" : "inverse");
}

INSTANTIATE_TEST_SUITE_P(, BuiltinFft, in_each_precision_and_direction({Kind::c2c, Kind::r2c, Kind::c2r}),
                         name_of_case);
INSTANTIATE_TEST_SUITE_P(, BuiltinComplexFft, in_each_precision_and_direction({Kind::c2c}), name_of_case);
INSTANTIATE_TEST_SUITE_P(, BuiltinThreads,
                         ::testing::Values(std::tuple{Dtype::float32, Kind::c2c, Direction::forward},
                                           std::tuple{Dtype::float64, Kind::r2c, Direction::forward},
                                           std::tuple{Dtype::float32, Kind::c2r, Direction::inverse}),
                         name_of_case);

}  // namespace
}  // namespace gnomon::fft::builtin::test

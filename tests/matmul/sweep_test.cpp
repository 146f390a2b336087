// Seeded products over dtypes, layouts, broadcasting and epilogs, against plain loops.

#include <deque>

#include "support/matmul_reference.hpp"
#include "support/values.hpp"

namespace gnomon::linalg {
namespace {

using enum Dtype;

struct Types {
  Dtype a;
  Dtype b;
  std::optional<Dtype> result{};
};

/// One random product. A tidy one has the extents and the layouts that a library's fused calls like.
class RandomProduct {
 public:
  RandomProduct(const Context& context, unsigned seed, Types types, bool with_epilog)
      : context_(context), random_(seed) {
    const auto extent = [&] {
      return tidy_ ? pick<std::int64_t>({16, 32, 48, 128}) : pick<std::int64_t>({1, 2, 5, 8, 17, 33, 130, 0});
    };
    const std::int64_t m = extent();
    const std::int64_t n = extent();
    const std::int64_t k = extent();
    batch_ = pick<Dims>({{}, {}, {3}, {2, 3}});
    operands_.a = array(types.a, matrices(m, k, true));
    operands_.b = array(types.b, matrices(k, n, false));
    if (is_complex(types.a) && chance(3)) operands_.a = operands_.a.conjugated();
    if (is_complex(types.b) && chance(3)) operands_.b = operands_.b.conjugated();
    options_.result_dtype = types.result;
    options_.column_major_result = chance(2);
    const Spec d = MatmulPlan(Context::cpu(), on_host(operands_.a), on_host(operands_.b), options_).output();
    operands_.alpha = pick<double>({1, 1, -2});
    if (is_complex(d.dtype)) operands_.alpha.imag(0.5);
    if (chance(3)) {
      operands_.c = array(d.dtype, pick<Dims>({d.shape, d.shape, {m, 1}, {n}}));
      operands_.beta = is_complex(d.dtype) ? std::complex(1.0, -1.0) : pick<double>({1, 3});
    }
    if (with_epilog) add_epilog(d);
    if (!tidy_ && chance(2)) d_ = layout(d.dtype, d.shape);
  }

  /// Returns the plan's description.
  std::string check() {
    MatmulSpecs specs = operands_.specs();
    specs.d = d_;
    const MatmulPlan plan(context_, specs, options_);
    SCOPED_TRACE(plan.describe());
    const MatmulParts<Spec> outputs = plan.outputs();
    // An element that is never written shows as a random one.
    const auto made = [&](const std::optional<Spec>& spec) {
      return spec ? std::optional<View>(keep(*spec)) : std::nullopt;
    };
    const MatmulParts<View> results{keep(outputs.d), made(outputs.auxiliary), made(outputs.bias_gradient),
                                    made(outputs.amax)};
    plan.execute(context_, operands_, results);
    test::expect_right_results(context_, operands_, options_, results);
    return plan.describe();
  }

 private:
  static Spec on_host(const ConstView& view) { return Spec::contiguous(view.dtype(), view.shape()); }
  bool chance(unsigned one_in) { return random_() % one_in == 0; }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[random_() % choices.size()];
  }

  Dims matrices(std::int64_t rows, std::int64_t columns, bool whole_rank) {
    Dims shape = whole_rank || chance(2) ? batch_ : Dims{};
    for (std::int64_t& extent : shape) extent = !tidy_ && chance(3) ? 1 : extent;
    shape.push_back(rows);
    shape.push_back(columns);
    return shape;
  }

  Spec layout(Dtype dtype, const Dims& shape) {
    Dims order;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) order.push_back(static_cast<std::int64_t>(axis));
    if (order.size() > 1 && chance(2))
      std::swap(order[order.size() - 1], order[tidy_ ? order.size() - 2 : random_() % order.size()]);
    Dims padded = shape;
    const std::int64_t step = tidy_ ? 1 : pick<std::int64_t>({1, 1, 1, 2, -1});
    if (!tidy_ && !shape.empty() && chance(3)) ++padded[order.back()];
    Spec spec = Spec::ordered(dtype, padded, order, context_.device());
    spec.shape = shape;
    for (std::int64_t& stride : spec.strides) stride *= step;
    return spec;
  }

  const Array& keep(const Spec& spec) {
    return arrays_.emplace_back(gnomon::test::random_array(context_, spec, random_));
  }
  const Array& array(Dtype dtype, const Dims& shape) { return keep(layout(dtype, shape)); }

  std::optional<ConstView> scale(bool wanted) {
    if (!wanted) return std::nullopt;
    return ConstView(arrays_.emplace_back(gnomon::test::filled(context_, float32, {}, pick<double>({0.5, 0.75, 1.5}))));
  }

  void add_epilog(const Spec& d) {
    const std::int64_t m = d.shape.end()[-2];
    const std::int64_t n = d.shape.back();
    const Dtype companion = size_of(d.dtype) == 1 ? bfloat16 : d.dtype;
    const bool real = !is_complex(d.dtype);
    if (real) options_.activation = static_cast<Activation>(random_() % 5);
    const bool backward = options_.activation >= Activation::relu_gradient;
    options_.bias = backward && !chance(4) ? Bias::none : pick({Bias::none, Bias::per_row, Bias::per_column});
    if (options_.bias != Bias::none) {
      const bool per_row = options_.bias == Bias::per_row;
      Dims shape = d.shape;
      shape[shape.size() - (per_row ? 1 : 2)] = 1;
      operands_.bias = ConstView(array(companion, chance(3) ? shape : Dims{per_row ? m : n}));
    }
    options_.keep_auxiliary = !backward && options_.activation != Activation::none && chance(2);
    if (backward) {
      const bool mask = options_.activation == Activation::relu_gradient;
      Dims shape = d.shape;
      shape[shape.size() - 2] = mask ? (m + 127) / 128 * 16 : (m + 7) / 8 * 8;
      const Array& recorded = array(mask ? int8 : companion, shape);
      Spec spec = recorded.spec();
      spec.dtype = mask ? uint8 : companion;
      operands_.auxiliary = ConstView(recorded.data(), spec);
    }
    if (chance(2))
      options_.bias_gradient =
          backward && chance(2) ? BiasGradient::result_rows : static_cast<BiasGradient>(random_() % 5);
    const bool scaled = size_of(operands_.a.dtype()) == 1 || chance(8);
    operands_.a_scale = scale(scaled);
    operands_.b_scale = scale(scaled);
    operands_.c_scale = scale(operands_.c && scaled && chance(2));
    operands_.d_scale = scale(size_of(d.dtype) == 1 || chance(8));
    options_.amax = real && chance(size_of(d.dtype) == 1 ? 2 : 8);
    if (d.dtype == float32 && operands_.a.dtype() == float32 && chance(4)) options_.rounding = Rounding::tf32;
  }

  Context context_;
  std::mt19937 random_;
  bool tidy_ = chance(2);
  Dims batch_;
  std::deque<Array> arrays_;
  MatmulOperands operands_;
  MatmulOptions options_;
  std::optional<Spec> d_;
};

class MatmulSweep : public gnomon::test::DeviceTest {
 protected:
  /// Returns how many of the products a library did in one call.
  static int sweep(std::initializer_list<Types> all_types, bool with_epilog) {
    int in_one_call = 0;
    unsigned seed = 0;
    for (const Types& types : all_types) {
      for (int turn = 0; turn < 40; ++turn) {
        SCOPED_TRACE(++seed);
        in_one_call +=
            RandomProduct(context(), seed, types, with_epilog).check().find("in one call") != std::string::npos ? 1 : 0;
      }
    }
    return in_one_call;
  }
};
GNOMON_ON_EACH_DEVICE(MatmulSweep);

TEST_P(MatmulSweep, Real) { EXPECT_GT(sweep({{float32, float32}, {float64, float64}}, false), 0); }
TEST_P(MatmulSweep, Complex) {
  sweep({{complex64, complex64}, {complex128, complex128}, {complex32, complex32}}, false);
}
TEST_P(MatmulSweep, Half) { sweep({{float16, float16}, {bfloat16, bfloat16}, {bfloat16, bfloat16, float32}}, false); }
TEST_P(MatmulSweep, Mixed) { sweep({{int16, float16}, {float64, complex64}, {bfloat16, float16}}, false); }
TEST_P(MatmulSweep, Narrow) { sweep({{int8, int8}, {float8_e5m2, float8_e5m2}, {float4_e2m1, float8_e4m3}}, false); }
TEST_P(MatmulSweep, SingleEpilogs) { sweep({{float32, float32}, {float32, float32}}, true); }
TEST_P(MatmulSweep, WideEpilogs) { sweep({{float64, float64}, {complex64, complex64}}, true); }
TEST_P(MatmulSweep, HalfEpilogs) { sweep({{float16, float16}, {float16, float16}, {float16, float16, float32}}, true); }
TEST_P(MatmulSweep, BFloatEpilogs) { sweep({{bfloat16, bfloat16}, {bfloat16, bfloat16}, {bfloat16, bfloat16}}, true); }
TEST_P(MatmulSweep, Fp8Epilogs) { sweep({{float8_e4m3, float8_e4m3, bfloat16}, {float8_e5m2, float8_e4m3}}, true); }
TEST_P(MatmulSweep, Fp8Results) {
  sweep({{float8_e4m3, float8_e4m3, float8_e4m3}, {float8_e4m3, float8_e5m2, float8_e5m2}}, true);
}

}  // namespace
}  // namespace gnomon::linalg

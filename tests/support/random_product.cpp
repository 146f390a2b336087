#include "support/random_product.hpp"

#include "support/matmul_reference.hpp"

namespace gnomon::linalg::test {

using enum Dtype;

RandomProduct::RandomProduct(const Context& context, unsigned seed, Types types, bool with_epilog, Factors factors)
    : context_(context), random_(seed) {
  batch_ = pick<Dims>({{}, {}, {3}, {2, 3}});
  add_factors(types, factors);
  operands_.a = a_.general;
  operands_.b = b_.general;
  options_.block_scaling = factors == Factors::blocks;
  options_.result_dtype = types.result;
  options_.result_layout = chance(2) ? linalg::ResultLayout::column_major : linalg::ResultLayout::row_major;
  const auto on_host = [](const ConstView& view) { return Spec::contiguous(view.dtype(), view.shape()); };
  const Spec d =
      MatmulPlan(Context::cpu(), on_host(a_.general), on_host(b_.general), {.result_dtype = types.result}).output();
  operands_.alpha = pick<double>({1, 1, -2});
  if (is_complex(d.dtype)) operands_.alpha.imag(0.5);
  if (chance(3)) {
    const Dtype dtype = size_of(d.dtype) == 1 ? pick({d.dtype, bfloat16, float16}) : d.dtype;
    operands_.c = array(dtype, pick<Dims>({d.shape, d.shape, {d.shape.end()[-2], 1}, {d.shape.back()}}));
    operands_.beta = is_complex(d.dtype) ? std::complex(1.0, -1.0) : pick<double>({1, 3});
  }
  if (with_epilog) add_epilog(d);
  if (!tidy_ && chance(2)) d_ = layout(d.dtype, d.shape);
  // Small products would otherwise never reach the library.
  if (chance(2) && context.device().is_cuda() && factors == Factors::general) options_.provider = "cublaslt";
}

void RandomProduct::add_factors(Types types, Factors factors) {
  const auto extent = [&] {
    return tidy_ ? pick<std::int64_t>({16, 32, 64, 128}) : pick<std::int64_t>({1, 2, 5, 8, 17, 33, 130, 0});
  };
  std::int64_t m = extent();
  std::int64_t n = extent();
  std::int64_t k = extent();
  const bool on_a = chance(2);
  if (factors == Factors::structured) {
    const bool on_both = chance(6);
    if (on_a || on_both) m = k;
    if (!on_a || on_both) n = k;
    a_ = on_a || on_both ? structured(types.a, matrices(m, k, true)) : general(types.a, matrices(m, k, true));
    b_ = !on_a || on_both ? structured(types.b, matrices(k, n, false)) : general(types.b, matrices(k, n, false));
  } else if (factors == Factors::two_four) {
    // cuSPARSELt takes a tidy sparse matrix, whatever the rest is like.
    const std::int64_t lines = chance(4) ? m : pick<std::int64_t>({32, 64, 160});
    k = pick<std::int64_t>({32, 64, 160, 256, 12});
    a_ = on_a ? two_four(types.a, lines, k, true) : general(types.a, matrices(n, k, true));
    b_ = on_a ? general(types.b, matrices(k, n, true)) : two_four(types.b, lines, k, false);
  } else if (factors == Factors::blocks) {
    k = pick<std::int64_t>({32, 128, 160});
    a_ = in_blocks(types.a, matrices(m, k, true), true);
    b_ = in_blocks(types.b, matrices(k, n, false), false);
  } else {
    a_ = general(types.a, matrices(m, k, true));
    b_ = general(types.b, matrices(k, n, false));
  }
}

std::string RandomProduct::check() {
  MatmulOperands given = operands_;
  given.a = a_.given;
  given.b = b_.given;
  if (options_.block_scaling) {
    given.a_scale = a_.block_scales;
    given.b_scale = b_.block_scales;
  }
  MatmulSpecs specs = given.specs();
  specs.d = d_;
  const MatmulPlan plan(context_, specs, options_);
  SCOPED_TRACE(plan.describe());
  // An element that is never written shows as a random one.
  const auto results = plan.outputs().map<View>([&](const Spec& spec) -> View { return keep(spec); });
  plan.execute(context_, given, results);
  expect_right_results(context_, operands_, options_, results);
  return plan.describe();
}

Dims RandomProduct::matrices(std::int64_t rows, std::int64_t columns, bool whole_rank) {
  Dims shape = whole_rank || chance(2) ? batch_ : Dims{};
  for (std::int64_t& extent : shape) extent = !tidy_ && chance(3) ? 1 : extent;
  shape.push_back(rows);
  shape.push_back(columns);
  return shape;
}

Spec RandomProduct::layout(Dtype dtype, const Dims& shape) {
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

std::optional<ConstView> RandomProduct::scale(bool wanted) {
  if (!wanted) return std::nullopt;
  return ConstView(arrays_.emplace_back(gnomon::test::filled(context_, float32, {}, pick<double>({0.5, 0.75, 1.5}))));
}

void RandomProduct::add_activation(const Spec& d) {
  options_.activation = static_cast<Activation>(random_() % 5);
  const bool backward = options_.activation >= Activation::relu_gradient;
  const bool mask = options_.activation == Activation::relu || options_.activation == Activation::relu_gradient;
  options_.keep_auxiliary = !backward && options_.activation != Activation::none && chance(2);
  const bool is_narrow =
      !mask && (backward || options_.keep_auxiliary) && chance(size_of(a_.general.dtype()) == 1 ? 2 : 6);
  if (is_narrow) {
    options_.auxiliary_dtype = float8_e4m3;
    options_.auxiliary_amax = !backward && chance(2);
    operands_.auxiliary_scale = scale(true);
  }
  if (!backward) return;
  const std::int64_t m = d.shape.end()[-2];
  Dims shape = d.shape;
  shape.end()[-2] = mask ? (m + 127) / 128 * 16 : (m + 7) / 8 * 8;
  const Dtype dtype = is_narrow ? float8_e4m3 : size_of(d.dtype) == 1 ? bfloat16 : d.dtype;
  const Array& recorded = array(mask ? int8 : dtype, shape);
  Spec spec = recorded.spec();
  spec.dtype = mask ? uint8 : dtype;
  operands_.auxiliary = ConstView(recorded.data(), spec);
}

void RandomProduct::add_epilog(const Spec& d) {
  const bool real = !is_complex(d.dtype);
  if (real) add_activation(d);
  const bool backward = options_.activation >= Activation::relu_gradient;
  options_.bias = backward && !chance(4) ? Bias::none : pick({Bias::none, Bias::per_row, Bias::per_column});
  if (options_.bias != Bias::none) {
    const bool per_row = options_.bias == Bias::per_row;
    Dims shape = d.shape;
    shape.end()[per_row ? -1 : -2] = 1;
    const Dtype dtype = size_of(d.dtype) == 1 ? pick({bfloat16, float16}) : d.dtype;
    operands_.bias = ConstView(array(dtype, chance(3) ? shape : Dims{d.shape.end()[per_row ? -2 : -1]}));
  }
  if (chance(2))
    options_.bias_gradient =
        backward && chance(2) ? BiasGradient::result_rows : static_cast<BiasGradient>(random_() % 5);
  const bool scaled = !options_.block_scaling && (size_of(a_.general.dtype()) == 1 ? !chance(4) : chance(8));
  operands_.a_scale = scale(scaled);
  operands_.b_scale = scale(scaled);
  operands_.c_scale = scale(operands_.c && scaled && chance(2));
  operands_.d_scale = scale(size_of(d.dtype) == 1 || chance(8));
  options_.amax = real && chance(size_of(d.dtype) == 1 ? 2 : 8);
  if (chance(8)) options_.epilog = known_epilog(context_.device(), !real || d.dtype == float64 ? d.dtype : float32);
  if (d.dtype == float32 && a_.given.array.dtype() == float32 && chance(4)) options_.arithmetic = Arithmetic::tf32;
}

}  // namespace gnomon::linalg::test

#include <gnomon/distributed/matmul.hpp>
#include <gnomon/layout.hpp>

#include "core/format.hpp"
#include "core/geometry.hpp"
#include "core/promotion.hpp"
#include "distributed/product_companions.hpp"
#include "distributed/shares.hpp"

namespace gnomon::distributed {
namespace {

using linalg::Activation;
using linalg::BiasGradient;

constexpr const char* matmul_name = "matmul";

void check_problem(const MatmulDistributions& distributions, const linalg::MatmulSpecs& specs,
                   const linalg::MatmulOptions& options) {
  const Dims& a = distributions.a.shape();
  const Dims& b = distributions.b.shape();
  if (a.size() != 2 || b.size() != 2 || a[1] != b[0] || distributions.d.shape() != Dims{a[0], b[1]}) {
    fail<ValueError>("a is {}, b is {} and d is {}; expected matrices of the shapes (m, k), (k, n) and (m, n)", a, b,
                     distributions.d.shape());
  }
  const bool is_of_factor =
      options.bias_gradient == BiasGradient::a_rows || options.bias_gradient == BiasGradient::b_columns;
  for (const auto& [is_given, what] :
       {std::pair(options.block_scaling, "block scaling"),
        std::pair(static_cast<bool>(options.epilog), "a custom epilog"),
        std::pair(options.algorithm.has_value(), "a local algorithm"),
        std::pair(specs.a.structure != linalg::Structure{} || specs.b.structure != linalg::Structure{},
                  "a structured factor"),
        std::pair(is_of_factor && (specs.a_scale || specs.b_scale), "the sums of a scaled factor")}) {
    if (is_given) fail<ValueError>("a distributed product does not take {}", what);
  }
}

bool holds_boxes(const Distribution& distribution) {
  for (int rank = 0; rank < distribution.ranks(); ++rank) {
    if (!std::ranges::all_of(distribution.indices(rank), &Indices::is_range)) return false;
  }
  return !distribution.is_replicated();
}

double bytes_each(const Distribution& distribution, Dtype dtype) {
  const Dims& shape = distribution.shape();
  return static_cast<double>(shape[0] * shape[1]) * static_cast<double>(gnomon::size_of(dtype)) / distribution.ranks();
}

/// Those of a product without terms, which has every part of the real one but its factors.
linalg::MatmulSpecs without_terms(linalg::MatmulSpecs specs, const Dims& shape, Device device) {
  specs.a = Spec::contiguous(specs.a.array.dtype, {shape[0], 0}, device);
  specs.b = Spec::contiguous(specs.b.array.dtype, {0, shape[1]}, device);
  return specs;
}

void require_if_planned(std::string_view name, const std::optional<Spec>& given, const std::optional<Spec>& planned) {
  if (given.has_value() != planned.has_value())
    fail<ValueError>("the plan is {} {}", planned ? "for" : "without", name);
  if (given) require_planned(name, *given, *planned);
}

void require_all_planned(const linalg::MatmulSpecs& given, const linalg::MatmulSpecs& planned) {
  using Specs = linalg::MatmulSpecs;
  require_planned("a", given.a.array, planned.a.array);
  require_planned("b", given.b.array, planned.b.array);
  for (const auto& [name, part] :
       {std::pair("c", &Specs::c), std::pair("the bias", &Specs::bias),
        std::pair("the auxiliary input", &Specs::auxiliary), std::pair("a_scale", &Specs::a_scale),
        std::pair("b_scale", &Specs::b_scale), std::pair("c_scale", &Specs::c_scale),
        std::pair("d_scale", &Specs::d_scale), std::pair("auxiliary_scale", &Specs::auxiliary_scale)})
    require_if_planned(name, given.*part, planned.*part);
}

void require_all_planned(const linalg::MatmulParts<View>& results, const linalg::MatmulParts<Spec>& planned) {
  using Parts = linalg::MatmulParts<Spec>;
  const Parts given = results.map<Spec>([](const View& part) { return part.spec(); });
  require_planned("d", given.d, planned.d);
  for (const auto& [name, part] :
       {std::pair("the auxiliary output", &Parts::auxiliary), std::pair("the bias's gradient", &Parts::bias_gradient),
        std::pair("amax", &Parts::amax), std::pair("auxiliary_amax", &Parts::auxiliary_amax)})
    require_if_planned(name, given.*part, planned.*part);
}

/// A panel is multiplied by the scale of the rank that it comes to, so all ranks need the same.
std::string factor_words(const Context& context, const linalg::MatmulOperands& operands) {
  const std::complex<double> beta = operands.beta.value_or(0);
  std::string words = text("alpha is {} + {}i; beta is {} + {}i; ", operands.alpha.real(), operands.alpha.imag(),
                           beta.real(), beta.imag());
  for (const auto& [name, scale] : {std::pair("a", operands.a_scale), std::pair("b", operands.b_scale),
                                    std::pair("c", operands.c_scale), std::pair("d", operands.d_scale)}) {
    if (scale) words += text("the scale of {} is {}; ", name, *to_host(context, *scale).data<float>());
  }
  return words;
}

}  // namespace

struct MatmulPlan::State {
  State(const Context& context, Communicator all, const MatmulDistributions& distributions, linalg::MatmulSpecs given,
        const MatmulOptions& chosen)
      : ranks(std::move(all)), specs(std::move(given)), options(chosen.local) {
    const auto& [a, b, d] = distributions;
    ranks.agree(matmul_name, [&] {
      require_context(ranks, context);
      check_problem(distributions, specs, options);
      words = checked_share(ranks, "a", {specs.a.array, a}) + checked_share(ranks, "b", {specs.b.array, b});
      const Dims shape = d.local_shape(ranks.rank());
      outputs = linalg::MatmulPlan(context, without_terms(specs, shape, ranks.device()), options).outputs();
      words += checked_share(ranks, "d", {outputs.d, d});
      if (specs.c) words += checked_share(ranks, "c", {*specs.c, d});
      wide = is_floating(outputs.d.dtype)
                 ? accumulator_for(promoted(promoted(outputs.d.dtype, specs.a.array.dtype), specs.b.array.dtype))
                 : Dtype::int32;
      if (chosen.strategy == MatmulStrategy::reduce && !(suits_reduction(a, b) && is_floating(wide)))
        fail<ValueError>(
            "to reduce, each rank needs whole columns of a and the same rows of b, of a floating-point type");
      return words + text("the strategy is {}; the arithmetic is {}; the epilog is {}; ",
                          static_cast<int>(chosen.strategy), static_cast<int>(options.arithmetic),
                          Dims{static_cast<int>(options.bias), static_cast<int>(options.activation),
                               static_cast<int>(options.bias_gradient), options.keep_auxiliary, options.amax,
                               options.auxiliary_amax, specs.d_scale.has_value()});
    });
    const std::array by_columns{lies_by_columns(ranks, specs.a.array), lies_by_columns(ranks, specs.b.array),
                                lies_by_columns(ranks, outputs.d)};
    ranks.agree(matmul_name, [&] {
      plan(context, distributions, chosen.strategy, by_columns);
      return std::string();
    });
  }

  [[nodiscard]] bool prefers_to_reduce(const MatmulDistributions& distributions, const Distribution& sums) const {
    const auto& [a, b, d] = distributions;
    if (!suits_reduction(a, b) || !is_floating(wide) || ranks.size() == 1) return false;
    const double buffer = bytes_each(d, wide);
    const double shares =
        bytes_each(a, specs.a.array.dtype) + bytes_each(b, specs.b.array.dtype) + bytes_each(d, outputs.d.dtype);
    const double gathered = gathered_elements(a, b, sums) * static_cast<double>(gnomon::size_of(specs.a.array.dtype));
    // Its three buffers and the sums, and for a result that is not in boxes an exchange too.
    const double memory = buffer * (holds_boxes(d) || d.is_replicated() ? 4 : 7);
    return buffer * (ranks.size() - 1) < gathered && memory <= 2.75 * shares;
  }

  void plan(const Context& context, const MatmulDistributions& distributions, MatmulStrategy wanted,
            const std::array<bool, 3>& by_columns) {
    const auto& [a, b, d] = distributions;
    if (ranks.size() == 1 && !ranks.group().options().sends_to_itself) {
      alone.emplace(context, specs, options);
      outputs = alone->outputs();
      return;
    }
    const Distribution slabs = Distribution::slabs(d.shape(), ranks.size(), d.shape()[0] < d.shape()[1] ? 1 : 0);
    // Slabs of a replicated result are made once, so that every rank has the same bits.
    Distribution where = d.is_replicated() ? slabs : d;
    const bool reduces = wanted == MatmulStrategy::automatic ? prefers_to_reduce(distributions, where)
                                                             : wanted == MatmulStrategy::reduce;
    if (reduces && !holds_boxes(d)) where = slabs;
    const ProductShape shape{ranks, {specs.a.array, a}, {specs.b.array, b}, where, wide, by_columns};
    algorithm = reduces ? reducing_product(shape) : gathering_product(shape);

    if (options.bias_gradient != BiasGradient::none)
      gradient.emplace(ranks, distributions, options.bias_gradient, wide);
    if (gradient && !gradient->is_of_result()) options.bias_gradient = BiasGradient::none;
    const bool is_simple = !options.keep_auxiliary && !options.amax && options.bias_gradient == BiasGradient::none &&
                           options.activation <= Activation::gelu;
    const bool has_epilog = !is_simple || options.bias != linalg::Bias::none ||
                            options.activation != Activation::none || specs.d_scale.has_value();
    is_fused = where == d && algorithm->can_finish(is_simple);
    const auto share = [&](const Distribution& distribution, Dtype dtype) {
      const Dims extents = distribution.local_shape(ranks.rank());
      return matrix_spec(dtype, extents[0], extents[1], by_columns[2], ranks.device());
    };
    if (has_epilog && !is_fused) unfinished = share(d, wide);
    const Spec& whole = unfinished ? *unfinished : outputs.d;
    if (where != d) {
      elsewhere = share(where, whole.dtype);
      bring_home.emplace(ranks, Distributed(*elsewhere, where), Distributed(whole, d), by_columns[2]);
      if (specs.c) {
        moved_c = share(where, specs.c->dtype);
        move_c.emplace(ranks, Distributed(*specs.c, d), Distributed(*moved_c, where), by_columns[2]);
      }
    }
    if (algorithm->accumulates() && whole.dtype != wide) running = share(where, wide);
  }

  [[nodiscard]] std::size_t packing_bytes() const {
    return std::max(move_c ? move_c->workspace_bytes() : 0, bring_home ? bring_home->workspace_bytes() : 0);
  }

  Communicator ranks;
  linalg::MatmulSpecs specs;
  linalg::MatmulOptions options;
  linalg::MatmulParts<Spec> outputs;
  std::string words;
  Dtype wide = Dtype::float32;
  std::optional<linalg::MatmulPlan> alone;
  std::unique_ptr<ProductAlgorithm> algorithm;
  bool is_fused = false;
  /// Where they are not d itself: the sums while they grow, in the algorithm's distribution, and before the epilog.
  std::optional<Spec> running;
  std::optional<Spec> elsewhere;
  std::optional<Spec> unfinished;
  std::optional<Spec> moved_c;
  std::optional<Exchange> move_c;
  std::optional<Exchange> bring_home;
  std::optional<BiasGradientSum> gradient;
};

MatmulPlan::MatmulPlan(const Context& context, const Communicator& ranks, const MatmulDistributions& distributions,
                       const linalg::MatmulSpecs& specs, const MatmulOptions& options)
    : state_(std::make_shared<const State>(context, ranks, distributions, specs, options)) {}

const linalg::MatmulParts<Spec>& MatmulPlan::outputs() const { return state_->outputs; }

std::size_t MatmulPlan::workspace_bytes() const {
  const State& plan = *state_;
  if (plan.alone) return 0;
  std::size_t bytes = plan.packing_bytes();
  for (const std::size_t buffer : plan.algorithm->buffers()) bytes += buffer;
  for (const std::optional<Spec>& spec : {plan.running, plan.elsewhere, plan.unfinished, plan.moved_c}) {
    if (spec) bytes += static_cast<std::size_t>(spec->size()) * gnomon::size_of(spec->dtype);
  }
  return bytes;
}

std::string MatmulPlan::describe() const {
  const State& plan = *state_;
  if (plan.alone) return plan.alone->describe();
  return text("matmul: {}\n  {}\n{}{}", plan.words, plan.algorithm->describe(),
              plan.bring_home ? "  exchange the sums to d's distribution\n" : "",
              plan.unfinished ? "  apply the epilog\n" : "");
}

void MatmulPlan::execute(const Context& context, const linalg::MatmulOperands& operands,
                         const linalg::MatmulParts<View>& results) const {
  const State& plan = *state_;
  if (plan.alone) return plan.alone->execute(context, operands, results);
  linalg::MatmulOperands used = operands;
  std::vector<Array> buffers;
  std::array<Array, 3> set_aside;
  Array running;
  Array elsewhere;
  Array unfinished;
  Array moved_c;
  Array packing;
  plan.ranks.agree(matmul_name, [&] {
    require_context(plan.ranks, context);
    require_all_planned(operands.specs(), plan.specs);
    require_all_planned(results, plan.outputs);
    // The result is written while the factors are still being read.
    if (may_overlap(operands.a.array, results.d)) used.a = set_aside[0] = clone(context, operands.a.array);
    if (may_overlap(operands.b.array, results.d)) used.b = set_aside[1] = clone(context, operands.b.array);
    if (operands.c && may_overlap(*operands.c, results.d) && !same_elements(*operands.c, results.d))
      used.c = set_aside[2] = clone(context, *operands.c);
    for (const std::size_t bytes : plan.algorithm->buffers()) buffers.push_back(scratch(context, bytes));
    const auto made = [&](const std::optional<Spec>& spec) { return spec ? gnomon::empty(context, *spec) : Array(); };
    running = made(plan.running);
    elsewhere = made(plan.elsewhere);
    unfinished = made(plan.unfinished);
    moved_c = made(plan.moved_c);
    packing = scratch(context, plan.packing_bytes());
    return plan.words + factor_words(context, operands);
  });

  Attempt attempt;
  if (plan.move_c) plan.move_c->start(context, *used.c, moved_c, packing.data(), attempt)();
  linalg::MatmulParts<View> local = results;
  if (plan.options.bias_gradient == BiasGradient::none) local.bias_gradient.reset();
  const LocalProducts products(context, used, plan.options, local, plan.move_c ? moved_c : used.c);
  const View whole = plan.unfinished ? unfinished : results.d;
  const View made = plan.elsewhere ? elsewhere : whole;
  plan.algorithm->run(context, products, buffers, plan.running ? running : made, made, plan.is_fused, attempt);
  if (plan.bring_home) plan.bring_home->start(context, made, whole, packing.data(), attempt)();
  if (plan.unfinished) {
    attempt([&] {
      const linalg::MatmulSpecs none = without_terms(plan.specs, whole.shape(), context.device());
      products.multiply({whole.data(), none.a.array}, {whole.data(), none.b.array}, LocalProducts::Addend::sums, whole,
                        results.d, true);
    });
  }
  attempt.settle(plan.ranks.group(), matmul_name);
  if (plan.gradient) plan.gradient->run(context, used, *results.bias_gradient);
  if (plan.options.amax) take_largest(context, plan.ranks, *results.amax);
  if (plan.options.auxiliary_amax) take_largest(context, plan.ranks, *results.auxiliary_amax);
}

Distributed<Array> matmul(const Context& context, const Communicator& ranks, const Operand& a, const Operand& b,
                          const Distribution& distribution, const MatmulOptions& options) {
  const linalg::MatmulOperands operands{.a = a.local, .b = b.local};
  const MatmulPlan plan(context, ranks, {a.distribution, b.distribution, distribution}, operands.specs(), options);
  const Array d = allocate(context, ranks, matmul_name, plan.outputs().d);
  plan.execute(context, operands, d);
  return {d, distribution};
}

}  // namespace gnomon::distributed

#include "sparse/problem.hpp"

#include "core/format.hpp"
#include "core/promotion.hpp"
#include "core/provider.hpp"
#include "sparse/hooks.hpp"

namespace gnomon::sparse {
namespace {

constexpr const char* matmul_name = "matmul";

Dims broadcast_batch(const Dims& a, const Dims& b) {
  const std::int64_t of_a = std::ssize(a) - 2;
  const std::int64_t of_b = std::max<std::int64_t>(std::ssize(b) - 2, 0);
  Dims batch;
  for (std::int64_t back = std::max(of_a, of_b); back > 0; --back) {
    const std::int64_t left = back <= of_a ? a[of_a - back] : 1;
    const std::int64_t right = back <= of_b ? b[of_b - back] : 1;
    if (left != right && left != 1 && right != 1)
      fail<ValueError>("{}: a has shape {} and b {}; their batches do not broadcast", matmul_name, a, b);
    batch.push_back(left == 1 ? right : left);
  }
  return batch;
}

void add_result(const Context& context, Problem& problem, const std::optional<Spec>& given) {
  Dims shape = problem.batch;
  shape.push_back(problem.rows());
  Dims as_matrix = shape;
  as_matrix.push_back(problem.columns());
  if (problem.b.rank() > 1) shape = as_matrix;
  const Dtype dtype = product_dtype(problem.values.dtype, problem.b.dtype);
  if (!given) {
    Dims order = all_axes(static_cast<int>(shape.size()));
    if (problem.columns() > 1 && std::abs(problem.b.strides.end()[-2]) < std::abs(problem.b.strides.back()))
      std::swap(order.end()[-1], order.end()[-2]);
    problem.c = canonical(Spec::ordered(dtype, shape, order, context.device()));
    return;
  }
  require_on(context.device(), matmul_name, "c", *given);
  require_writable(matmul_name, "c", *given);
  const bool is_matrix = problem.b.rank() > 1 || (given->shape == as_matrix);
  const Dims& expected = is_matrix ? as_matrix : shape;
  if (given->shape != expected) fail<ValueError>("{}: c has shape {}; expected {}", matmul_name, given->shape, shape);
  if (!is_floating(given->dtype) || given->dtype == Dtype::float4_e2m1x2 ||
      (is_complex(dtype) && !is_complex(given->dtype)))
    fail<TypeError>("{}: c is {}, which cannot hold a product in {}", matmul_name, given->dtype, dtype);
  problem.c = canonical(*given);
}

void add_compute_dtype(Problem& problem) {
  const Dtype usual = accumulator_for(promoted(product_dtype(problem.values.dtype, problem.b.dtype), problem.c.dtype));
  problem.compute = problem.options.compute_dtype.value_or(usual);
  if (problem.compute != accumulator_for(problem.compute) || is_complex(problem.compute) != is_complex(usual)) {
    fail<ValueError>("{}: the compute dtype is {}; for these operands expected {}", matmul_name, problem.compute,
                     is_complex(usual) ? "complex64 or complex128" : "float32 or float64");
  }
}

std::shared_ptr<const Structure> outline_of(const Structure& structure) {
  const auto outline = std::make_shared<Structure>(structure);
  outline->replace_arrays([](const Storage& /*array*/) { return Storage(); });
  outline->index_alignment = structure.index_alignment;
  return outline;
}

}  // namespace

Dtype product_dtype(Dtype a, Dtype b) { return is_floating(a) || is_floating(b) ? promoted(a, b) : Dtype::float64; }

Problem state_problem(const Context& context, const Tensor& a, const Spec& b, const std::optional<Spec>& c,
                      const MatmulOptions& options) {
  require_here(context, matmul_name, "a", a);
  require_on(context.device(), matmul_name, "b", b);
  if (a.format().rank() < 2) fail<ValueError>("{}: a has shape {}; expected at least two axes", matmul_name, a.shape());
  if (b.rank() < 1) fail<ValueError>("{}: b has no axes; expected at least one", matmul_name);
  if (b.dtype == Dtype::float4_e2m1x2)
    fail<TypeError>("{}: b is {}, which has two values in an element", matmul_name, b.dtype);
  Problem problem{outline_of(*a.structure()),
                  options,
                  canonical(a.values().spec()),
                  canonical(b),
                  {},
                  {},
                  broadcast_batch(a.shape(), b.shape),
                  context.device().is_cpu() ? context.threads() : 1};
  if (problem.inner() != b.shape.end()[-std::min(b.rank(), 2)]) {
    fail<ValueError>("{}: a has shape {} and b {}; a's {} must equal b's rows", matmul_name, a.shape(), b.shape,
                     options.transpose_a ? "rows, as it is transposed," : "columns");
  }
  add_result(context, problem, c);
  add_compute_dtype(problem);
  for (const auto& [name, prolog] :
       {std::pair{"the prolog of a", &options.prolog_a}, {"the prolog of b", &options.prolog_b}}) {
    require_usable(matmul_name, name, *prolog, context.device(), problem.compute);
    if (prolog->takes_index)
      fail<ValueError>("{}: {} takes an index; expected a function of the value alone", matmul_name, name);
  }
  require_provider(matmul_name, options.provider, context.device(), {"loops"}, {"cusparse", "generated"});
  // A cached plan takes callables from each execution.
  problem.options.prolog_a.call = problem.options.prolog_b.call = nullptr;
  return problem;
}

std::string Problem::words() const {
  return text("{}{} {} with {} stored, times {}, in {}", options.transpose_a ? "the transpose of " : "",
              outline->format.name(), outline->shape, outline->stored(), b.shape, compute);
}

CacheKey Problem::key() const {
  CacheKey key("sparse matmul", outline->format.name(), outline->shape, outline->index_dtype, outline->is_canonical,
               outline->index_alignment, values, b, c, compute, threads, algorithm, options.transpose_a,
               options.conjugate_a, options.provider, options.prolog_a.form, options.prolog_a.code,
               options.prolog_b.form, options.prolog_b.code);
  for (int at = 0; at < outline->recipe().depth(); ++at) {
    const Level& level = outline->format.levels()[at];
    key.add(level.expression.dimension, level.expression.operation, level.expression.operand, level.kind,
            level.is_unique, level.bits, outline->levels[at].count, outline->levels[at].longest);
  }
  return key;
}

}  // namespace gnomon::sparse

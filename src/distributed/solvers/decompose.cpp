#include <cmath>
#include <gnomon/distributed/matmul.hpp>
#include <gnomon/distributed/redistribute.hpp>
#include <gnomon/layout.hpp>
#include <gnomon/linalg/dense_plan.hpp>

#include "core/format.hpp"
#include "core/promotion.hpp"
#include "distributed/shares.hpp"
#include "distributed/solvers/provider.hpp"

namespace gnomon::distributed {
namespace {

using linalg::Triangle;
using Kind = linalg::Structure::Kind;

Dtype dtype_for(const Operand& a) { return working_dtype(a.local.dtype(), a.local.dtype()); }

Tiles tiled(Work& work, const Operand& source, const Tiling& tiling, Dtype dtype) {
  Tiles tiles(work, tiling, dtype, source.distribution.shape());
  work.move_all(source, tiles);
  return tiles;
}

void run_alone(const Work& work, const linalg::DenseTask& task, const StructuredOperand& a,
               const std::optional<Operand>& b, const std::vector<View>& results) {
  linalg::DenseSpecs specs{.a = {a.matrix.local.spec(), a.structure}};
  linalg::DenseOperands operands{a.matrix.local};
  if (b) std::tie(specs.b, operands.b) = std::pair(b->local.spec(), b->local);
  for (const View& result : results) specs.results.push_back(result.spec());
  linalg::DensePlan(work.context, task, specs).execute(work.context, operands, results);
}

/// Checks a Hermitian matrix. `rest` checks the other arguments.
StructuredOperand agreed_hermitian(const Work& work, StructuredOperand a, const DenseOptions& options,
                                   const std::function<std::string()>& rest) {
  work.agree([&] {
    a = as_hermitian(a);
    const std::string words = checked_matrix(work, "a", a.matrix, true) + checked_options(work, options);
    return words + rest() + text("the triangle is the {}", a.structure.triangle == Triangle::lower ? "lower" : "upper");
  });
  return a;
}

/// Keeps what one step frees for the next, which asks for the same sizes. The system's heap would grow with each.
class Recycler final : public Allocator {
 public:
  explicit Recycler(std::shared_ptr<Allocator> upstream) : upstream_(std::move(upstream)) {}
  ~Recycler() override {
    for (const Block& block : blocks_) upstream_->deallocate(block.memory, block.bytes, nullptr);
  }

  void* allocate(std::size_t bytes, Stream /*stream*/) override {
    const auto suits = [&](const Block& block) { return !block.is_taken && block.bytes == bytes; };
    if (const auto idle = std::ranges::find_if(blocks_, suits); idle != blocks_.end()) {
      idle->is_taken = true;
      return idle->memory;
    }
    blocks_.reserve(blocks_.size() + 1);
    return blocks_.emplace_back(Block{upstream_->allocate(bytes, nullptr), bytes}).memory;
  }
  void deallocate(void* memory, std::size_t /*bytes*/, Stream /*stream*/) noexcept override {
    std::ranges::find(blocks_, memory, &Block::memory)->is_taken = false;
  }

 private:
  struct Block {
    void* memory;
    std::size_t bytes;
    bool is_taken = true;
  };
  std::shared_ptr<Allocator> upstream_;
  std::vector<Block> blocks_;
};

/// d = alpha a b + beta d
void multiply(Work& work, const Operand& a, const Operand& b, const Tiles& d, double alpha = 1, double beta = 0) {
  const linalg::MatmulOperands operands{.a = a.local, .b = b.local, .c = d.local, .alpha = alpha, .beta = beta};
  linalg::MatmulSpecs specs = operands.specs();
  specs.d = d.local.spec();
  work.settle();
  MatmulPlan(work.context, work.ranks, {a.distribution, b.distribution, d.distribution}, specs)
      .execute(work.context, operands, d.local);
}

/// Makes the columns of a matrix that is not wide orthonormal. `mean` is what `survey` gave for it.
int orthonormalize(Work& work, Tiles& x, Tiles& next, double mean) {
  const auto n = static_cast<double>(x.columns());
  const bool is_single = real_dtype(x.dtype()) == Dtype::float32;
  const double column_mean = largest_of(mean_magnitudes(work, x, 1));
  // No singular value is past the geometric mean of two norms. Its factors go one by one, as each is in range.
  for (const double root : {std::sqrt(mean) * std::sqrt(n), std::sqrt(column_mean) * std::sqrt(x.rows())}) {
    work.step([&] { add_shares(work.context, root > 0 ? 1 / root : 0, x.local, 0, next.local); });
    std::swap(x, next);
  }
  const Tiles gram(work, x.tiling, x.dtype(), {x.columns(), x.columns()});
  const int most_steps = is_single ? 50 : 100;
  double distance = INFINITY;
  for (int step = 1; step <= most_steps; ++step) {
    if (step > 1) set_identity(work, gram);
    multiply(work, adjoint(x), x, gram, 1, step > 1 ? -1 : 0);
    const double norm = largest_of(mean_magnitudes(work, gram, 0)) * n;
    work.step([&] { copy(work.context, x.local, next.local); });
    if (step == 1) {
      // The first product gives a closer bound.
      const double scale = norm > 0 ? 1 / std::sqrt(norm) : 0;
      multiply(work, x, gram, next, -0.5 * scale * scale * scale, 1.5 * scale);
    } else {
      multiply(work, x, gram, next, -0.5, 1);
      // A step at least squares the distance, which rounding keeps a large matrix from showing. Near 1, rounding
      // also hides a tiny singular value.
      distance = norm < 0.5 ? std::pow(std::min(distance, norm), 2) : INFINITY;
    }
    std::swap(x, next);
    if (distance < (is_single ? 0x1p-24 : 0x1p-53)) return step;
  }
  fail<NumericalError>("polar: the iteration did not converge in {} steps, so a does not have full rank", most_steps);
}

}  // namespace

void cholesky(const Context& context, const Communicator& ranks, const StructuredOperand& a,
              const Distributed<View>& factor, const DenseOptions& options) {
  Work work(context, ranks, "cholesky");
  const Dims& shape = a.matrix.distribution.shape();
  const Dtype dtype = dtype_for(a.matrix);
  const StructuredOperand matrix =
      agreed_hermitian(work, a, options, [&] { return checked_result(work, "the factor", factor, dtype, shape); });
  const Triangle triangle = matrix.structure.triangle;
  if (is_alone(work, options)) return run_alone(work, linalg::CholeskyOptions{triangle}, matrix, {}, {factor.local});
  if (shape[0] == 0) return;
  const Operand source = with_lower_triangle(matrix);
  const Tiling tiling = Tiling::of(work, source.distribution, options);
  Provider& provider = provider_for(work, tiling, shape);
  const Tiles l = tiled(work, source, tiling, dtype);
  survey(work, "a", matrix, l);
  factor_definite(work, provider, "a", l);
  // cuSOLVERMp does not promise to leave the zeros.
  if (context.device().is_cuda()) keep_triangle(work, l, {Kind::hermitian});
  work.move_all(with_lower_triangle(hermitian(l, triangle)), factor);
}

void qr(const Context& context, const Communicator& ranks, const Operand& a, const std::optional<Distributed<View>>& q,
        const Distributed<View>& r, const DenseOptions& options) {
  Work work(context, ranks, "qr");
  const Dims& shape = a.distribution.shape();
  const Dtype dtype = dtype_for(a);
  const std::int64_t count = std::ranges::min(shape);
  work.agree([&] {
    std::string words = checked_matrix(work, "a", a, false) + checked_options(work, options);
    if (q) words += checked_result(work, "Q", *q, dtype, {shape[0], count});
    return words + checked_result(work, "R", r, dtype, {count, shape[1]});
  });
  if (is_alone(work, options)) {
    using Mode = linalg::QrOptions::Mode;
    return run_alone(work, linalg::QrOptions{q ? Mode::reduced : Mode::r}, a, {},
                     q ? std::vector{q->local, r.local} : std::vector{r.local});
  }
  if (count == 0) return;
  const Tiling tiling = Tiling::of(work, a.distribution, options);
  Provider& provider = provider_for(work, tiling, shape);
  const Tiles factors = tiled(work, a, tiling, dtype);
  survey(work, "a", a, factors);
  const Array scales = provider.qr(work, factors);
  {
    const Tiles upper(work, tiling, dtype, {count, shape[1]});
    work.move_all(factors, upper);
    keep_triangle(work, upper, {Kind::triangular, Triangle::upper});
    if (!std::isfinite(largest_of(mean_magnitudes(work, upper, 0)))) fail<NumericalError>("qr: R overflows");
    work.move_all(upper, r);
  }
  if (!q) return;
  provider.form_q(work, factors, scales);
  work.move_all(factors, *q);
}

void eigh(const Context& context, const Communicator& ranks, const StructuredOperand& a,
          const std::optional<Operand>& b, const View& values, const std::optional<Distributed<View>>& vectors,
          const DenseOptions& options) {
  Work work(context, ranks, "eigh");
  const Dims& shape = a.matrix.distribution.shape();
  const Dtype dtype = working_dtype(a.matrix.local.dtype(), (b ? *b : a.matrix).local.dtype());
  const StructuredOperand matrix = agreed_hermitian(work, a, options, [&] {
    if (b && b->distribution.shape() != shape) fail<ValueError>("b is {}; expected {}", b->distribution.shape(), shape);
    const Operand everywhere(values, Distribution::replicated({shape[0]}, ranks.size()));
    return (b ? checked_matrix(work, "b", *b, true) : "") +
           checked_result(work, "the array of values", everywhere, real_dtype(dtype), {shape[0]}) +
           (vectors ? checked_result(work, "the matrix of vectors", *vectors, dtype, shape) : "");
  });
  if (is_alone(work, options)) {
    return run_alone(work, linalg::EighOptions{.vectors = vectors.has_value()}, matrix, b,
                     vectors ? std::vector{values, vectors->local} : std::vector{values});
  }
  if (shape[0] == 0) return;
  const Tiling tiling = Tiling::of(work, with_lower_triangle(matrix).distribution, options);
  Provider& provider = provider_for(work, tiling, shape, vectors ? 3 : 1);
  const Tiles reduced = tiled(work, with_lower_triangle(matrix), tiling, dtype);
  survey(work, "a", matrix, reduced);
  std::optional<Tiles> l;
  if (b) {
    const StructuredOperand metric(*b, matrix.structure);
    l = tiled(work, with_lower_triangle(metric), tiling, dtype);
    const double mean = survey(work, "b", metric, *l);
    factor_definite(work, provider, "b", *l);
    check_condition(work, "b", *l, {{}, {.is_adjoint = true}}, mean);
    provider.reduce_pencil(work, reduced, *l);
    if (!std::isfinite(largest_of(mean_magnitudes(work, reduced, 0)))) fail<NumericalError>("eigh: a over b overflows");
  }
  std::optional<Tiles> found;
  if (vectors) found.emplace(work, tiling, dtype, shape);
  const Array spectrum = work.matrix(values.dtype(), shape[0], 1);
  const bool converged = provider.eigh(work, reduced, spectrum, found ? &*found : nullptr);
  // ScaLAPACK may leave out a rank whose share is empty.
  const auto on_first = [&](int rank) { return std::vector{Indices{0, rank == 0 ? shape[0] : 0}, Indices{0, 1}}; };
  work.move({on_first, spectrum.sliced(0, 0, work.rank == 0 ? shape[0] : 0)},
            Operand(values, Distribution::replicated({shape[0]}, ranks.size())));
  std::vector<double> own(static_cast<std::size_t>(shape[0]));
  work.together([&] {
    if (!converged) fail<NumericalError>("the iteration did not converge");
    copy(context, values, view(own));
    if (!std::ranges::all_of(own, [](double each) { return std::isfinite(each); }))
      fail<NumericalError>("an eigenvalue overflows");
  });
  if (!found) return;
  if (l) substitute(work, *l, {.is_adjoint = true}, *found);
  work.move_all(*found, *vectors);
}

int polar(const Context& context, const Communicator& ranks, const Operand& a, const Distributed<View>& u,
          const Distributed<View>& p, const PolarOptions& options) {
  Work work(context, ranks, "polar");
  const bool left = options.left;
  const Dims& shape = a.distribution.shape();
  const Dtype dtype = dtype_for(a);
  work.agree([&] {
    const std::string words = checked_matrix(work, "a", a, false) + checked_options(work, options.dense);
    const std::int64_t order = shape[left ? 0 : 1];
    return words + checked_result(work, "U", u, dtype, shape) + checked_result(work, "P", p, dtype, {order, order}) +
           text("left is {}", left);
  });
  if (shape.contains(0)) {
    work.fill(p.local, 0);
    work.settle();
    return 0;
  }
  const auto tall = [&](const Operand& matrix) { return shape[0] < shape[1] ? transposed(matrix) : matrix; };
  const Tiling tiling = Tiling::of(work, tall(a).distribution, options.dense);
  Tiles x = tiled(work, tall(a), tiling, dtype);
  Tiles spare(work, tiling, dtype, x.distribution.shape());
  if (context.device().is_cpu()) work.context = context.with_allocator(std::make_shared<Recycler>(context.allocator()));
  const int steps = orthonormalize(work, x, spare, survey(work, "a", a, x));
  work.context = context;

  work.move_all(tall(a), spare);
  const Tiles positive(work, tiling, dtype, p.distribution.shape());
  multiply(work, left ? tall(spare) : adjoint(tall(x)), left ? adjoint(tall(x)) : tall(spare), positive);
  work.move_all(tall(x), u);
  x.local = spare.local = {};
  const Tiles mirrored = tiled(work, adjoint(positive), tiling, dtype);
  work.step([&] { add_shares(context, 0.5, mirrored.local, 0.5, positive.local); });
  if (!std::isfinite(largest_of(mean_magnitudes(work, positive, 0)))) fail<NumericalError>("polar: P overflows");
  work.move_all(positive, p);
  return steps;
}

}  // namespace gnomon::distributed

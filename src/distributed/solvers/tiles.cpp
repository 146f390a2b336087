#include "distributed/solvers/tiles.hpp"

#include <bit>
#include <cmath>
#include <gnomon/layout.hpp>
#include <gnomon/linalg/matmul.hpp>
#include <gnomon/tensor/elementwise.hpp>

#include "core/format.hpp"
#include "distributed/shares.hpp"

namespace gnomon::distributed {
namespace {

using Kind = linalg::Structure::Kind;

/// Calls visit(the block, its first local row) for each square block of the diagonal that this rank has.
void for_diagonal_blocks(const Work& work, const Tiles& a,
                         const std::function<void(const View&, std::int64_t)>& visit) {
  const std::span<const Indices> own = a.distribution.indices(work.rank);
  const std::int64_t order = std::min(a.rows(), a.columns());
  for (std::int64_t first = 0; first < order; first += a.tiling.block) {
    const std::int64_t side = std::min(a.tiling.block, order - first);
    if (own[0].within(first, first + 1).count() == 0 || own[1].within(first, first + 1).count() == 0) continue;
    const std::int64_t row = own[0].count_before(first);
    visit(a.local.sliced(0, row, side).sliced(1, own[1].count_before(first), side), row);
  }
}

View diagonal_of(const View& square) {
  return {square.data(),
          {square.dtype(), {square.shape()[0]}, {square.strides()[0] + square.strides()[1]}, square.device()}};
}

/// With the parts of complex numbers in turn along the first axis, whose stride is 1.
View as_real(const View& matrix) {
  Spec spec = matrix.spec();
  const std::int64_t parts = is_complex(spec.dtype) ? 2 : 1;
  spec.dtype = real_dtype(spec.dtype);
  spec.shape[0] *= parts;
  spec.strides = {1, spec.strides[1] * parts};
  return {matrix.data(), spec};
}

/// The sums over the ranks, by global index, of the magnitudes of `parts`, which has as many for each local index.
std::vector<double> summed(Work& work, const Tiles& a, std::size_t axis, const ConstView& parts) {
  // The first rank has the most.
  const auto longest = static_cast<std::size_t>(a.distribution.indices(0)[axis].count());
  std::vector<double> own(longest);
  work.together([&] {
    std::vector<double> values(static_cast<std::size_t>(parts.size()));
    if (values.empty()) return;
    copy(work.context, parts, view(values, parts.shape()));
    const std::size_t each = values.size() / static_cast<std::size_t>(a.local.shape()[axis]);
    for (std::size_t i = 0; i < values.size(); ++i) own[i / each] += std::abs(values[i]);
  });
  const std::vector<double> all = work.ranks.group().all_gather(std::span<const double>(own));
  std::vector<double> sums(static_cast<std::size_t>(a.distribution.shape()[axis]));
  for (int rank = 0; rank < work.ranks.size(); ++rank) {
    const Indices& held = a.distribution.indices(rank)[axis];
    for (std::int64_t i = 0; i < held.count(); ++i) sums[held.global(i)] += all[rank * longest + i];
  }
  return sums;
}

/// Throws for the first element of this rank's share that is read and is not finite.
void find_not_finite(const Work& work, const char* name, const StructuredOperand& a) {
  const auto& [local, distribution] = a.matrix;
  const std::span<const Indices> own = distribution.indices(work.rank);
  std::vector<std::complex<double>> values(static_cast<std::size_t>(local.shape()[0]));
  for (std::int64_t column = 0; column < local.shape()[1]; ++column) {
    copy(work.context, local.sliced(1, column, 1), view(values, {local.shape()[0], 1}));
    for (std::int64_t row = 0; row < local.shape()[0]; ++row) {
      const std::int64_t i = own[0].global(row);
      const std::int64_t j = own[1].global(column);
      const bool is_read =
          a.structure.kind == Kind::general ||
          (i == j ? !a.structure.unit_diagonal : (i > j) == (a.structure.triangle == linalg::Triangle::lower));
      if (i == j && a.structure.kind == Kind::hermitian) values[row].imag(0);
      if (is_read && !(std::isfinite(values[row].real()) && std::isfinite(values[row].imag())))
        fail<NumericalError>("{} holds NaN or infinity at ({}, {})", name, i, j);
    }
  }
}

}  // namespace

Tiling Tiling::of(const Work& work, const Distribution& a, const DenseOptions& options) {
  const int size = work.ranks.size();
  const auto [m, n] = std::pair(a.shape()[0], a.shape()[1]);
  const std::int64_t longest = std::max<std::int64_t>({m, n, 1});
  if (const auto& made = a.recipe(); made && !made->block.empty() && size > 1) {
    for (const bool column_major : {false, true}) {
      const Tiling own{static_cast<int>(made->grid.shape[0]), static_cast<int>(made->grid.shape[1]), column_major,
                       std::min(options.block.value_or(made->block[made->grid.shape[0] > 1 ? 0 : 1]), longest)};
      if (own.distribution(a.shape()) == a) return own;
    }
  }
  // The grid whose shares have the shortest sides.
  Tiling best{1, size};
  for (int rows = 2; rows <= size; ++rows) {
    if (size % rows == 0 && m * (size / rows) + n * rows < m * best.columns + n * best.rows) best = {rows, size / rows};
  }
  // Several blocks for each rank keep the shares even as the work moves down the diagonal.
  const std::int64_t side = std::min(m / best.rows, n / best.columns) / (size > 1 ? 4 : 1);
  const std::int64_t fitting = std::clamp<std::int64_t>(side, 8, work.ranks.device().is_cpu() ? 128 : 1024);
  best.block = std::min(options.block.value_or(std::bit_floor(static_cast<std::uint32_t>(fitting))), longest);
  return best;
}

Distribution Tiling::distribution(const Dims& shape) const {
  return Distribution::block_cyclic(shape, {{rows, columns}, column_major}, {block, block});
}

Tiles::Tiles(Work& work, const Tiling& how, Dtype dtype, const Dims& shape) : Tiles({}, how, shape) {
  const Dims extents = distribution.local_shape(work.rank);
  local = work.matrix(dtype, extents[0], extents[1]);
}

bool is_alone(const Work& work, const DenseOptions& options) {
  return work.ranks.size() == 1 && !work.ranks.group().options().sends_to_itself && options.provider.empty();
}

std::string checked_options(const Work& work, const DenseOptions& options) {
  const char* own = work.ranks.device().is_cpu() ? "scalapack" : "cusolvermp";
  if (!options.provider.empty() && options.provider != own)
    fail<ValueError>(R"(the provider is "{}"; expected "{}" on {})", options.provider, own, work.ranks.device());
  if (options.block && *options.block < 1) fail<ValueError>("the block is {}; expected a positive one", *options.block);
  return text("the block is {}; ", options.block.value_or(0));
}

void keep_triangle(Work& work, const Tiles& a, const linalg::Structure& structure) {
  const std::int64_t block = a.tiling.block;
  const std::span<const Indices> own = a.distribution.indices(work.rank);
  const bool is_lower = structure.triangle == linalg::Triangle::lower;
  for (std::int64_t column = 0; column < a.local.shape()[1]; column += block) {
    const std::int64_t width = std::min(block, a.local.shape()[1] - column);
    const std::int64_t edge = own[0].count_before(own[1].global(column) + (is_lower ? 0 : width));
    const std::int64_t count = is_lower ? edge : a.local.shape()[0] - edge;
    if (count > 0) work.fill(a.local.sliced(0, is_lower ? 0 : edge, count).sliced(1, column, width), 0);
  }
  const std::int64_t largest = std::min({block, a.local.shape()[0], a.local.shape()[1]});
  const Array identity = work.matrix(a.dtype(), largest, largest);
  work.fill(identity, 0);
  work.fill(diagonal_of(identity), 1);
  for_diagonal_blocks(work, a, [&](const View& square, std::int64_t /*row*/) {
    const std::int64_t side = square.shape()[0];
    if (structure.kind == Kind::hermitian && is_complex(a.dtype()))
      work.fill(diagonal_of(as_real(square).sliced(0, 1, side, 2)), 0);
    // A triangular product reads no more than it should, on either device.
    work.step([&] {
      const linalg::MatmulOperands operands{linalg::triangular(square, structure.triangle, structure.unit_diagonal),
                                            identity.sliced(0, 0, side).sliced(1, 0, side)};
      const Array kept =
          linalg::matmul(work.context, operands, {.result_layout = linalg::ResultLayout::column_major}).d;
      copy(work.context, kept, square);
    });
  });
}

void set_identity(Work& work, const Tiles& a) {
  work.fill(a.local, 0);
  for_diagonal_blocks(work, a, [&](const View& square, std::int64_t /*row*/) { work.fill(diagonal_of(square), 1); });
}

std::vector<double> mean_magnitudes(Work& work, const Tiles& a, int axis) {
  Array means;
  work.step([&] {
    if (a.local.size() == 0) return;
    means = tensor::elementwise(work.context, axis == 0 ? "ij->i" : "ij->j", {.operands = {as_real(a.local)}},
                                {.unary = {tensor::Unary::abs}, .reduce = tensor::Binary::add},
                                {.first = 1 / static_cast<double>(a.distribution.shape()[1 - axis])});
  });
  return summed(work, a, static_cast<std::size_t>(axis), means);
}

std::vector<double> diagonal_magnitudes(Work& work, const Tiles& a) {
  const Array values = work.matrix(a.dtype(), a.local.shape()[0], 1);
  work.fill(values, 0);
  for_diagonal_blocks(work, a, [&](const View& square, std::int64_t row) {
    const std::int64_t side = square.shape()[0];
    work.step([&] {
      copy(work.context, diagonal_of(square).broadcast({1, side}), values.sliced(0, row, side).permuted({1, 0}));
    });
  });
  std::vector<double> all = summed(work, a, 0, as_real(values));
  all.resize(static_cast<std::size_t>(std::min(a.rows(), a.columns())));
  return all;
}

double largest_of(const std::vector<double>& magnitudes) {
  double largest = 0;
  for (const double each : magnitudes) largest = std::isnan(each) ? INFINITY : std::max(largest, each);
  return largest;
}

double survey(Work& work, const char* name, const StructuredOperand& a, const Tiles& tiles) {
  const bool is_hermitian = a.structure.kind == Kind::hermitian;
  if (a.structure.kind != Kind::general)
    keep_triangle(work, tiles, is_hermitian ? linalg::Structure{Kind::hermitian} : a.structure);
  std::vector<double> means = mean_magnitudes(work, tiles, 0);
  if (is_hermitian) {
    const std::vector<double> mirrored = mean_magnitudes(work, tiles, 1);
    const std::vector<double> twice = diagonal_magnitudes(work, tiles);
    for (std::size_t i = 0; i < means.size(); ++i)
      means[i] += mirrored[i] - twice[i] / static_cast<double>(tiles.rows());
  }
  const double largest = largest_of(means);
  if (std::isfinite(largest)) return largest;
  work.together([&] { find_not_finite(work, name, a); });
  fail<NumericalError>("{}: {} overflows", work.operation, name);
}

}  // namespace gnomon::distributed

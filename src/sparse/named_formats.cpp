#include <gnomon/sparse/format.hpp>

#include "core/format.hpp"

namespace gnomon::sparse::formats {
namespace {

using enum Expression::Operation;

const std::vector<Format>& all_named() {
  static const std::vector<Format> all{
      Format::parse("() -> ()", "Scalar"),
      Format::parse("(i) -> (i: dense)", "DenseVector"),
      Format::parse("(i) -> (i: compressed)", "SparseVector"),
      Format::parse("(i, j) -> (i: dense, j: dense)", "DenseMatrixRight"),
      Format::parse("(i, j) -> (j: dense, i: dense)", "DenseMatrixLeft"),
      Format::parse("(i, j) -> (i: compressed(nonunique), j: singleton)", "COO"),
      Format::parse("(i, j) -> (i: dense, j: compressed)", "CSR"),
      Format::parse("(i, j) -> (j: dense, i: compressed)", "CSC"),
      Format::parse("(i, j) -> (i: compressed, j: compressed)", "DCSR"),
      Format::parse("(i, j) -> (j: compressed, i: compressed)", "DCSC"),
      Format::parse("(i, j) -> (i: compressed, j: dense)", "CROW"),
      Format::parse("(i, j) -> (j: compressed, i: dense)", "CCOL"),
      Format::parse("(i, j) -> (j - i: compressed, i: range)", "DIAI"),
      Format::parse("(i, j) -> (j - i: compressed, j: range)", "DIAJ"),
      Format::parse("(i, j) -> (i + j: compressed, i: range)", "SkewDIAI"),
      Format::parse("(i, j) -> (i + j: compressed, j: range)", "SkewDIAJ"),
      Format::parse("(batch, i, j) -> (batch: dense, i: dense, j: compressed)", "BatchedCSR"),
      Format::parse("(batch, i, j) -> (batch: dense, j - i: compressed, i: range)", "BatchedDIAINonUniform"),
      Format::parse("(batch, i, j) -> (j - i: compressed, batch: dense, i: range)", "BatchedDIAIUniform"),
  };
  return all;
}

int checked(std::int64_t number, const char* what, int least = 0, int most = Format::max_levels) {
  if (number < least || number > most)
    fail<ValueError>("format: {} is {}; expected {} to {}", what, number, least, most);
  return static_cast<int>(number);
}

/// `levels` are over `rank` dimensions, which come between `batch` and `trailing` others.
Format built(std::string name, int rank, const std::vector<Level>& levels, int batch = 0, int trailing = 0) {
  std::vector<std::string> dimensions;
  std::vector<Level> all;
  for (int i = 0; i < checked(batch, "the number of batch dimensions"); ++i) all.push_back({{i}, LevelKind::batch});
  for (Level level : levels) {
    level.expression.dimension += batch;
    all.push_back(level);
  }
  for (int i = 0; i < checked(trailing, "the number of dense dimensions"); ++i) all.push_back({{batch + rank + i}});
  for (int i = 0; i < batch + rank + trailing; ++i) dimensions.emplace_back(1, static_cast<char>('i' + i));
  if (batch > 0) name += text("-b{}", batch);
  if (trailing > 0) name += text("-d{}", trailing);
  return {dimensions, all, name};
}

Format blocked(const char* name, const Dims& block, const Dims& outer, Order order, int batch, int trailing) {
  std::vector<Level> levels;
  const auto add = [&](std::int64_t axis, Expression::Operation operation, LevelKind kind) {
    levels.push_back({{static_cast<int>(axis), operation, checked(block[axis], "a block's extent", 1, 1 << 30)}, kind});
  };
  for (const std::int64_t axis : outer)
    add(axis, quotient, levels.empty() && block.size() > 1 ? LevelKind::dense : LevelKind::compressed);
  std::string extents;
  const int rank = static_cast<int>(block.size());
  for (int axis = 0; axis < rank; ++axis) {
    add(order == Order::right ? axis : rank - 1 - axis, remainder, LevelKind::dense);
    extents += text("{}{}", axis > 0 ? "x" : "", block[axis]);
  }
  const char* side = order == Order::left ? "Left" : rank == 2 ? "Right" : "";
  return built(text("{}{}{}", name, side, extents), rank, levels, batch, trailing);
}

}  // namespace

const Format& named(std::string_view name) {
  const auto found = std::ranges::find(all_named(), name, &Format::name);
  if (found == all_named().end()) fail<ValueError>("format: none is named \"{}\"", name);
  return *found;
}

std::vector<std::string> names() {
  std::vector<std::string> all(all_named().size());
  std::ranges::transform(all_named(), all.begin(), &Format::name);
  return all;
}

Format dense(int rank, Order order) {
  std::vector<Level> levels(checked(rank, "the rank"));
  for (int i = 0; i < rank; ++i) levels[i].expression.dimension = order == Order::right ? i : rank - 1 - i;
  return built(text("Dense{}{}", rank, order == Order::right ? "Right" : "Left"), rank, levels);
}

Format coo(int sparse, int dense) {
  std::vector<Level> levels{{{0}, LevelKind::compressed, checked(sparse, "the number of sparse dimensions", 1) == 1}};
  for (int i = 1; i < sparse; ++i) levels.push_back({{i}, LevelKind::singleton});
  return built(sparse == 2 ? "COO" : text("COO{}", sparse), sparse, levels, 0, dense);
}

Format csr(int batch, int dense) { return built("CSR", 2, named("CSR").levels(), batch, dense); }
Format csc(int batch, int dense) { return built("CSC", 2, named("CSC").levels(), batch, dense); }

Format csf(int rank) {
  std::vector<Level> levels(checked(rank, "the rank", 1));
  for (int i = 0; i < rank; ++i) levels[i] = {{i}, LevelKind::compressed};
  return built(text("CSF{}", rank), rank, levels);
}

Format bsr(const Dims& block, Order order, int batch, int dense) {
  constexpr std::array kinds{"BlockVector", "BSR", "BSR3"};
  const Dims axes{0, 1, 2};
  const int rank = checked(std::ssize(block), "the rank of a block", 1, 3);
  return blocked(kinds.at(rank - 1), block, {axes.begin(), axes.begin() + rank}, order, batch, dense);
}

Format bsc(const Dims& block, Order order, int batch, int dense) {
  checked(std::ssize(block), "the rank of a block", 2, 2);
  return blocked("BSC", block, {1, 0}, order, batch, dense);
}

Format delta(int bits) {
  return built(text("Delta{}", bits), 2, {{{0}}, {.expression = {1}, .kind = LevelKind::delta, .bits = bits}});
}

Format structured(int count, int width) {
  return built(text("Structured{}:{}", count, width), 2,
               {{{0}},
                {{1, quotient, width}},
                {.expression = {1, remainder, width}, .kind = LevelKind::structured, .count = count}});
}

}  // namespace gnomon::sparse::formats

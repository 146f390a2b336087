// Validates a format, and works out how its map is undone.

#include "core/format.hpp"

#include <optional>
#include <set>

#include "core/geometry.hpp"
#include "sparse/recipe.hpp"

namespace gnomon::sparse {
namespace {

using enum Expression::Operation;

static_assert(Format::max_levels == ops::max_levels);

bool is_diagonal(const Expression& expression) {
  return expression.operation == sum || expression.operation == difference;
}

[[noreturn]] void refuse(const FormatRecipe& format, int level, std::string_view reason) {
  fail<ValueError>("format: level {}, {}, {}", level, format.expression_text(level), reason);
}

void check_expression(const FormatRecipe& format, int at) {
  const Expression& expression = format.levels[at].expression;
  const auto is_dimension = [&](int number) { return number >= 0 && number < format.shape.rank; };
  if (expression.operation > remainder || format.levels[at].kind > LevelKind::structured)
    fail<ValueError>("format: level {} has an unknown operation or kind", at);
  if (!is_dimension(expression.dimension) || (is_diagonal(expression) && !is_dimension(expression.operand)))
    fail<ValueError>("format: level {} uses a dimension that is not among the {} declared", at, format.shape.rank);
  if (is_diagonal(expression) && expression.operand == expression.dimension)
    refuse(format, at, "needs two different dimensions");
  if (expression.operation >= quotient && expression.operand < 1) refuse(format, at, "needs a positive divisor");
}

void check_properties(const FormatRecipe& format, int at) {
  using enum LevelKind;
  const Level& level = format.levels[at];
  if (!level.is_unique && level.kind != compressed && level.kind != singleton)
    refuse(format, at, "cannot be nonunique: only a compressed or a singleton level can");
  if (!level.is_ordered && (!has_coordinates(level) || level.kind == delta))
    refuse(format, at, "cannot be unordered: its coordinates ascend by their nature");
  if (level.kind == delta && (level.bits < 1 || level.bits > 30))
    refuse(format, at, text("has deltas of {} bits; expected 1 to 30", level.bits));
  if (level.kind != delta && level.bits != 0 && (level.kind != compressed || (level.bits != 8 && level.bits != 16)))
    refuse(format, at, text("asks for {} bits; a compressed level may have 8 or 16", level.bits));
  if (level.kind == structured ? level.count < 1 : level.count != 0)
    refuse(format, at, text("has a count of {}; a structured level, and no other, has a positive one", level.count));
  if (level.expression.operation == remainder && level.count > level.expression.operand)
    refuse(format, at, text("has fewer coordinates than the {} that it is to store", level.count));
  const auto names_its_diagonal = [&](const Level& earlier) {
    const int own = level.expression.dimension;
    return is_diagonal(earlier.expression) &&
           (earlier.expression.dimension == own || earlier.expression.operand == own);
  };
  if (level.kind == range && (level.expression.operation != none ||
                              std::none_of(format.levels.begin(), format.levels.begin() + at, names_its_diagonal)))
    refuse(format, at, "cannot be a range: that is a plain dimension of an earlier sum or difference");
}

void check_batch(FormatRecipe& format) {
  int& count = format.batch_levels;
  while (count < format.depth() && format.levels[count].kind == LevelKind::batch) ++count;
  for (int at = 0; at < format.depth(); ++at) {
    const Level& level = format.levels[at];
    if (level.kind == LevelKind::batch && (at >= count || level.expression != Expression{at}))
      refuse(format, at, "cannot be a batch: those are the first levels, and the first dimensions in order");
    if (count > 0 && at >= count && level.kind != (at == count + 1 ? LevelKind::compressed : LevelKind::dense))
      refuse(format, at, "cannot follow a batch: a dense level does, then a compressed one, then dense ones");
  }
  if (count > 0 && count == format.depth())
    refuse(format, count - 1, "is a batch of nothing: a dense level must follow");
}

/// How a level gives a dimension, if it does with those that are `known`.
std::optional<ops::Source> source_at(const FormatRecipe& format, int at, const std::vector<bool>& known) {
  const auto [own, operation, operand] = format.levels[at].expression;
  if (operation == none) return ops::Source{own, at, 1, 0, 0, false};
  if (operation >= quotient) {
    const Expression partner{own, operation == quotient ? remainder : quotient, operand};
    const auto found = std::ranges::find(format.levels, partner, &Level::expression);
    if (found == format.levels.end()) {
      refuse(format, at,
             text("has no level {} {} {} to go with it", format.dimensions[own], operation == quotient ? '%' : '/',
                  operand));
    }
    return ops::Source{own, at, operand, static_cast<int>(found - format.levels.begin()), 1, true};
  }
  if (known[operand]) return ops::Source{own, at, 1, operand, operation == sum ? -1 : 1, false};
  if (known[own]) return ops::Source{operand, at, operation == sum ? 1 : -1, own, operation == sum ? -1 : 1, false};
  return std::nullopt;
}

void invert(FormatRecipe& format) {
  std::vector<bool> known(format.dimensions.size());
  std::vector<bool> used(format.levels.size());
  int found = 0;
  // Sums and differences wait for the others, and perhaps for one another.
  for (int round = 0; round <= format.depth(); ++round) {
    for (int at = 0; at < format.depth(); ++at) {
      const Expression& expression = format.levels[at].expression;
      if (used[at] || (round == 0 && is_diagonal(expression))) continue;
      const std::optional<ops::Source> source = source_at(format, at, known);
      if (!source || (round == 0 && expression.operation == remainder)) continue;
      if (known[source->dimension]) refuse(format, at, "repeats what the other levels say");
      used[at] = known[source->dimension] = true;
      if (source->is_other_a_level) used[source->other] = true;
      format.shape.sources[found++] = *source;
    }
  }
  if (const auto lost = std::ranges::find(known, false); lost != known.end())
    fail<ValueError>("format: dimension {} cannot be recovered from the levels",
                     format.dimensions[lost - known.begin()]);
}

ops::LevelShape shape_of(const Level& level) {
  using enum ops::Kind;
  constexpr std::array kinds{dense, dense, compressed, fixed, dense, delta, fixed};
  const auto [dimension, operation, operand] = level.expression;
  return {{dimension, static_cast<ops::Operation>(operation), operand},
          kinds.at(static_cast<std::size_t>(level.kind)),
          std::max(level.count, 1),
          {}};
}

void require_count(const char* what, const Dims& given, std::size_t count) {
  if (given.size() != count) fail<ValueError>("format: {} is {}; expected {} numbers", what, given, count);
  if (std::ranges::any_of(given, [](std::int64_t number) { return number > 1LL << 48 || number < -(1LL << 48); }))
    fail<ValueError>("format: {} is {}, past the limit of 2^48", what, given);
}

}  // namespace

Format::Format(std::vector<std::string> dimensions, std::vector<Level> levels, std::string name) {
  if (std::max(dimensions.size(), levels.size()) > max_levels) {
    fail<ValueError>("format: it has {} dimensions and {} levels; the limit of each is {}", dimensions.size(),
                     levels.size(), max_levels);
  }
  if (std::set(dimensions.begin(), dimensions.end()).size() != dimensions.size())
    fail<ValueError>("format: a dimension is declared twice");
  const auto made = std::make_shared<FormatRecipe>(std::move(dimensions), std::move(levels), std::move(name));
  recipe_ = made;
  made->shape.rank = rank();
  made->shape.depth = static_cast<int>(made->levels.size());
  for (int at = 0; at < made->depth(); ++at) {
    if (made->levels[at].expression.operation == none) made->levels[at].expression.operand = 0;
    check_expression(*made, at);
    check_properties(*made, at);
    made->shape.levels[at] = shape_of(made->levels[at]);
  }
  check_batch(*made);
  invert(*made);
  if (made->name.empty()) made->name = text();
}

const std::vector<std::string>& Format::dimensions() const { return recipe_->dimensions; }
const std::vector<Level>& Format::levels() const { return recipe_->levels; }
const std::string& Format::name() const { return recipe_->name; }

Dims Format::to_levels(const Dims& index) const {
  require_count("the index", index, dimensions().size());
  Dims coordinates;
  for (int at = 0; at < recipe_->depth(); ++at)
    coordinates.push_back(recipe_->shape.levels[at].term.of([&](int dimension) { return index[dimension]; }));
  return coordinates;
}

Dims Format::to_dimensions(const Dims& coordinates) const {
  require_count("the list of coordinates", coordinates, levels().size());
  Dims index = Dims::filled(dimensions().size(), 0);
  for (int i = 0; i < rank(); ++i) {
    const ops::Source& source = recipe_->shape.sources[i];
    if (std::abs(coordinates[source.level]) > (1LL << 56) / std::abs(source.scale))
      fail<ValueError>("format: the coordinates {} are past the limit of an index", coordinates);
    index[source.dimension] = ops::resolved(source, coordinates.begin(), index.begin());
  }
  return index;
}

Dims Format::level_extents(const Dims& shape) const {
  require_count("the shape", shape, dimensions().size());
  if (std::ranges::any_of(shape, [](std::int64_t extent) { return extent < 0; }))
    fail<ValueError>("format: the shape {} has a negative extent", shape);
  Dims extents;
  for (const Level& level : levels()) {
    const auto [dimension, operation, operand] = level.expression;
    const std::int64_t own = shape[dimension];
    extents.push_back(operation == none        ? own
                      : operation == quotient  ? divide_up(own, operand)
                      : operation == remainder ? operand
                                               : std::max<std::int64_t>(own + shape[operand] - 1, 0));
  }
  return extents;
}

int FormatRecipe::chain_end(int level) const {
  if (levels[level].kind != LevelKind::compressed || levels[level].is_unique) return level;
  while (level + 1 < depth() && levels[level + 1].kind == LevelKind::singleton) ++level;
  return level;
}

bool FormatRecipe::pads() const {
  bool pads = true;
  for (int at = 0; at < depth(); at = chain_end(at) + 1) pads = levels[at].kind != LevelKind::compressed;
  return pads;
}

}  // namespace gnomon::sparse

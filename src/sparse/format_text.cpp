// A format as text, and back.

#include <charconv>

#include "core/format.hpp"
#include "sparse/recipe.hpp"

namespace gnomon::sparse {
namespace {

constexpr std::array<std::string_view, 7> kinds{"dense", "batch", "compressed", "singleton",
                                                "range", "delta", "structured"};
constexpr std::string_view operators = " +-/%";

class Parser {
 public:
  explicit Parser(std::string_view whole) : whole_(whole), rest_(whole) {}

  Format format(std::string name) {
    list([&] { dimensions_.emplace_back(word("a dimension's name")); });
    expect("->");
    std::vector<Level> levels;
    list([&] { levels.push_back(level()); });
    if (!takes("") || !rest_.empty()) refuse("the end");
    return {dimensions_, levels, std::move(name)};
  }

 private:
  [[noreturn]] void refuse(std::string_view expected) const {
    fail<ValueError>("format: expected {} at character {} of \"{}\"", expected, whole_.size() - rest_.size() + 1,
                     whole_.substr(0, 400));
  }

  bool takes(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!takes(token)) refuse(text("'{}'", token));
  }

  template <class Item>
  void list(const Item& item) {
    expect("(");
    if (takes(")")) return;
    item();
    while (takes(",")) item();
    expect(")");
  }

  std::string_view word(std::string_view what) {
    takes("");
    const std::string_view found = rest_.substr(0, rest_.find_first_of(" \t\r\n(),:+-/%"));
    if (found.empty()) refuse(what);
    rest_.remove_prefix(found.size());
    return found;
  }

  template <class Words>
  int one_of(const Words& choices, std::string_view what) {
    takes("");
    const std::string_view before = rest_;
    const auto found = std::ranges::find(choices, word(what));
    if (found != choices.end()) return static_cast<int>(found - choices.begin());
    rest_ = before;
    refuse(what);
  }

  int number() {
    takes("");
    int value = 0;
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), value);
    if (error != std::errc{}) refuse("a number below 2^31");
    rest_ = {end, rest_.end()};
    return value;
  }

  Level level() {
    using enum Expression::Operation;
    Level made{{one_of(dimensions_, "a declared dimension")}};
    Expression& expression = made.expression;
    expression.operation = takes("+")                  ? sum
                           : takes("-")                ? difference
                           : takes("//") || takes("/") ? quotient
                           : takes("%")                ? remainder
                                                       : none;
    if (expression.operation != none)
      expression.operand = expression.operation >= quotient ? number() : one_of(dimensions_, "a declared dimension");
    expect(":");
    made.kind =
        static_cast<LevelKind>(one_of(kinds, "dense, batch, compressed, singleton, range, delta or structured"));
    takes("");
    if (!rest_.starts_with("(")) return made;
    list([&] {
      if (takes("nonunique")) {
        made.is_unique = false;
      } else if (takes("unordered")) {
        made.is_ordered = false;
      } else if (!takes("unique") && !takes("ordered")) {
        (made.kind == LevelKind::structured ? made.count : made.bits) = number();
      }
    });
    return made;
  }

  std::string_view whole_;
  std::string_view rest_;
  std::vector<std::string> dimensions_;
};

std::string joined(const std::vector<std::string>& items) {
  std::string all;
  for (const std::string& item : items) all += (all.empty() ? "" : ", ") + item;
  return "(" + all + ")";
}

}  // namespace

std::string FormatRecipe::expression_text(int level) const {
  using enum Expression::Operation;
  const auto [dimension, operation, operand] = levels[level].expression;
  if (operation == none) return dimensions[dimension];
  return text("{} {} {}", dimensions[dimension], operators[static_cast<std::size_t>(operation)],
              operation >= quotient ? std::to_string(operand) : dimensions[operand]);
}

Format Format::parse(std::string_view text, std::string name) { return Parser(text).format(std::move(name)); }

std::string Format::text() const {
  std::vector<std::string> items;
  for (const Level& level : levels()) {
    std::vector<std::string> properties;
    if (level.bits + level.count > 0) properties.push_back(std::to_string(level.bits + level.count));
    if (!level.is_unique) properties.emplace_back("nonunique");
    if (!level.is_ordered) properties.emplace_back("unordered");
    items.push_back(gnomon::text("{}: {}{}", recipe_->expression_text(static_cast<int>(items.size())),
                                 kinds.at(static_cast<std::size_t>(level.kind)),
                                 properties.empty() ? "" : joined(properties)));
  }
  return joined(dimensions()) + " -> " + joined(items);
}

}  // namespace gnomon::sparse

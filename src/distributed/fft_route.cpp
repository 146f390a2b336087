#include "distributed/fft_route.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "core/format.hpp"
#include "distributed/shares.hpp"

namespace gnomon::distributed {
namespace {

using fft::Kind;

template <class Keeps>
Dims those_of(const Dims& axes, const Keeps& keeps) {
  Dims kept;
  std::ranges::copy_if(axes, std::back_inserter(kept), keeps);
  return kept;
}

/// Slabs if every rank gets one before and after an exchange; otherwise pencils along `whole`, as square as can be.
Dims first_grid(const Dims& shape, int ranks, std::int64_t whole) {
  Dims others;
  for (std::int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (axis != whole) others.push_back(axis);
  }
  Dims grid = Dims::filled(shape.size(), 1);
  int across = 1;
  if (others.size() > 1 && ranks > std::min(shape[others[0]], shape[others[1]])) {
    for (int factor = 1; factor * factor <= ranks; ++factor) across = ranks % factor == 0 ? factor : across;
    grid[others[1]] = across;
  }
  grid[others[0]] = ranks / across;
  return grid;
}

class Router {
 public:
  Router(const Dims& axes, Kind kind, bool goes_back)
      : left_(axes), halved_(kind == Kind::c2c ? -1 : axes.back()), kind_(kind), goes_back_(goes_back) {}

  [[nodiscard]] bool is_done() const { return left_.empty(); }

  /// The axes that can be transformed where the data lies. The halved one is real's first, and the last back to real.
  [[nodiscard]] Dims ready_in(const Distribution& distribution) const {
    Dims whole = those_of(left_, [&](auto axis) { return is_undivided(distribution, axis); });
    if (kind_ == Kind::r2c && left_.contains(halved_) && !whole.contains(halved_)) return {};
    if (kind_ == Kind::c2r && whole != left_) return those_of(whole, [&](auto axis) { return axis != halved_; });
    return whole;
  }

  void finish(const Dims& axes) {
    left_ = those_of(left_, [&](auto axis) { return !axes.contains(axis); });
  }

  [[nodiscard]] bool can_finish_in(const Distribution& distribution) const { return ready_in(distribution) == left_; }

  /// Ranks that divide the next axis go to divide another, so only they exchange.
  [[nodiscard]] Distribution next_after(const Distribution& current) const {
    const Dims& shape = current.shape();
    const Dims divided = those_of(left_, [&](auto axis) { return !is_undivided(current, axis); });
    const std::int64_t next = goes_back_ ? divided[0] : divided.back();
    const auto& recipe = current.recipe();
    if (!recipe || !recipe->block.empty())
      return Distribution::blocks(shape, {first_grid(shape, current.ranks(), next)});

    Dims grid = recipe->grid.shape;
    const auto drawbacks = [&](std::int64_t axis) {
      return std::tuple(axis == next, left_.contains(axis), shape[axis] < grid[axis] * grid[next], grid[axis] > 1,
                        std::abs(axis - next));
    };
    std::int64_t best = 0;
    for (std::int64_t axis = 1; axis < std::ssize(shape); ++axis)
      best = drawbacks(axis) < drawbacks(best) ? axis : best;
    grid[best] *= std::exchange(grid[next], 1);
    return Distribution::blocks(shape, {grid, recipe->grid.column_major, recipe->grid.ranks});
  }

 private:
  /// An axis that a grid divides may be short enough to be whole, until its length changes.
  [[nodiscard]] bool is_undivided(const Distribution& distribution, std::int64_t axis) const {
    if (axis == halved_ && distribution.recipe()) return distribution.recipe()->grid.shape[axis] == 1;
    return is_whole(distribution, static_cast<std::size_t>(axis));
  }

  Dims left_;
  std::int64_t halved_;
  Kind kind_;
  /// It takes the axes from the first to the last, which undoes a route the other way.
  bool goes_back_;
};

std::vector<FftLeg> follow(Router router, const Distribution& input, int last, const Dims& shape,
                           const std::optional<Distribution>& output) {
  std::vector<FftLeg> route;
  for (Distribution current = input; !router.is_done(); current = route.back().distribution) {
    if (const Dims ready = router.ready_in(current); !ready.empty()) {
      const bool resizes = ready.contains(last) && current.shape() != shape;
      route.push_back({ready, resizes ? current.resized(last, shape[last]) : current});
      router.finish(ready);
    } else if (output && !output->is_replicated() && router.can_finish_in(*output)) {
      route.push_back({{}, current.shape() == shape ? *output : output->resized(last, current.shape()[last])});
    } else {
      route.push_back({{}, router.next_after(current)});
    }
  }
  if (output && route.back().distribution != *output) route.push_back({{}, *output});
  if (output) route.back().distribution = *output;
  return route;
}

}  // namespace

std::vector<FftLeg> fft_route(const Distribution& input, const Dims& axes, const Dims& shape,
                              const FftOptions& options) {
  const auto last = static_cast<int>(axes.back());
  std::optional<Distribution> output = options.output;
  if (output && options.transposed) fail<ValueError>("give the output's distribution or `transposed`, not both");
  if (output && output->shape() != shape)
    fail<ValueError>("the output's distribution is of shape {}, but the result's is {}", output->shape(), shape);
  if (!output && !options.transposed) output = shape == input.shape() ? input : input.resized(last, shape[last]);

  const auto route = [&](bool goes_back) {
    return follow({axes, options.kind, goes_back}, input, last, shape, output);
  };
  if (options.kind != Kind::c2c) return route(options.kind == Kind::c2r);
  return std::ranges::min({route(false), route(true)}, {}, [](const std::vector<FftLeg>& legs) { return legs.size(); });
}

}  // namespace gnomon::distributed

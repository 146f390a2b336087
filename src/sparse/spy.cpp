#include <cmath>
#include <gnomon/sparse/picture.hpp>
#include <numbers>

#include "core/format.hpp"
#include "sparse/structure.hpp"

namespace gnomon::sparse {
namespace {

using Colour = std::array<double, 3>;
constexpr Colour paper{255, 255, 255};
constexpr Colour faint{120, 170, 215};
constexpr Colour dark{8, 36, 92};
constexpr Colour frame{150, 150, 150};

/// Cells of `zoom` pixels a side, within a frame of one.
struct Canvas {
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t zoom;
  /// The cell, by rows, of a point that is given in elements.
  std::function<std::int64_t(const std::array<double, 3>&)> cell_of;
};

Canvas flat_canvas(const Dims& shape, int size) {
  const std::int64_t height = shape.size() == 1 ? 1 : std::max<std::int64_t>(shape[0], 1);
  const std::int64_t width = std::max<std::int64_t>(shape.back(), 1);
  const std::int64_t longer = std::max(height, width);
  // The short side of a thin matrix is stretched, so that it can be seen.
  const auto cells = [&](std::int64_t extent) {
    return longer <= size ? extent : std::clamp<std::int64_t>(extent * size / longer, 1 + size / 16, size);
  };
  const std::int64_t rows = std::min(cells(height), std::max<std::int64_t>(height, 1));
  const std::int64_t columns = std::min(cells(width), width);
  const double down = static_cast<double>(rows) / static_cast<double>(height);
  const double across = static_cast<double>(columns) / static_cast<double>(width);
  return {rows, columns, std::clamp<std::int64_t>(size / longer, 1, 40),
          [=, is_vector = shape.size() == 1](const std::array<double, 3>& at) {
            const auto row = is_vector ? 0 : std::min(static_cast<std::int64_t>(at[0] * down), rows - 1);
            return row * columns + std::min(static_cast<std::int64_t>(at[is_vector ? 0 : 1] * across), columns - 1);
          }};
}

/// A cube, seen from a little above. The first dimension goes into the page.
Canvas cube_canvas(const Dims& shape, int size, double degrees) {
  const double sine = std::sin(degrees * std::numbers::pi / 180);
  const double cosine = std::cos(degrees * std::numbers::pi / 180);
  const std::int64_t zoom =
      std::clamp<std::int64_t>(size / (6 * std::max<std::int64_t>(std::ranges::max(shape), 1)), 1, 4);
  const std::int64_t side = size / zoom;
  return {side, side, zoom, [=](const std::array<double, 3>& at) {
            const auto centred = [&](int axis) {
              return at.at(axis) / static_cast<double>(std::max<std::int64_t>(shape[axis], 1)) - 0.5;
            };
            const auto cell = [&](double place) {
              return static_cast<std::int64_t>((0.5 + 0.68 * place) * static_cast<double>(side - 1));
            };
            const double depth = centred(0) * cosine - centred(2) * sine;
            return cell(0.94 * centred(1) - 0.34 * depth) * side + cell(centred(2) * cosine + centred(0) * sine);
          }};
}

/// Marks the cells along the cube's edges with -1.
void outline_cube(const Dims& shape, const Canvas& canvas, std::vector<std::int64_t>& counts) {
  for (int edge = 0; edge < 12; ++edge) {
    for (std::int64_t step = 0; step <= canvas.rows; ++step) {
      std::array<double, 3> at{static_cast<double>(step) / static_cast<double>(canvas.rows), 1.0 * (edge & 1),
                               1.0 * (edge >> 1 & 1)};
      std::ranges::rotate(at, at.begin() + (edge >> 2));
      for (int axis = 0; axis < 3; ++axis) at.at(axis) *= static_cast<double>(std::max<std::int64_t>(shape[axis], 1));
      std::int64_t& count = counts[canvas.cell_of(at)];
      count = count == 0 ? -1 : count;
    }
  }
}

std::vector<std::int64_t> count_elements(const Tensor& tensor, const Canvas& canvas) {
  const Context cpu = Context::cpu();
  const Decoded decoded(cpu, *tensor.structure());
  const bool pads = tensor.format().recipe().pads();
  const Storage values = pads ? plain(cpu, tensor.values(), tensor.dtype()) : Storage();
  const ops::Values numbers = values_of(values.view());
  ops::Cursor<Long> cursor({decoded.shape}, decoded.arrays);
  std::vector<std::int64_t> counts(canvas.rows * canvas.columns);
  for (std::int64_t i = 0, stored = tensor.stored(); i < stored; ++i) {
    if ((pads && numbers.is_zero(i)) || !cursor.seek(i)) continue;
    std::array<double, 3> at{};
    for (int axis = 0; axis < decoded.shape.rank; ++axis) at.at(axis) = static_cast<double>(cursor(axis)) + 0.5;
    ++counts[canvas.cell_of(at)];
  }
  return counts;
}

Colour shade(std::int64_t count, std::int64_t most) {
  if (count <= 0) return count < 0 ? frame : paper;
  const double share = most == 1 ? 1 : std::log(static_cast<double>(count)) / std::log(static_cast<double>(most));
  Colour mixed{};
  std::ranges::transform(faint, dark, mixed.begin(),
                         [&](double from, double to) { return std::lerp(from, to, share); });
  return mixed;
}

}  // namespace

Array spy(const Context& context, const Tensor& tensor, const SpyOptions& options) {
  require_here(context, "spy", "the tensor", tensor);
  const Dims& shape = tensor.shape();
  if (shape.empty() || shape.size() > 3)
    fail<ValueError>("spy: the tensor has shape {}; expected one to three axes", shape);
  if (options.size < 16 || options.size > 8192)
    fail<ValueError>("spy: the size is {}; expected 16 to 8192", options.size);
  if (!(std::abs(options.angle) < 1e9)) fail<ValueError>("spy: the angle is {}", options.angle);
  const Canvas canvas =
      shape.size() == 3 ? cube_canvas(shape, options.size - 2, options.angle) : flat_canvas(shape, options.size - 2);
  std::vector<std::int64_t> counts =
      count_elements(context.device().is_cpu() ? tensor : to_host(context, tensor), canvas);
  if (shape.size() == 3) outline_cube(shape, canvas, counts);

  const std::int64_t most = std::ranges::max(counts);
  const std::int64_t least_side = options.size / 32;
  const std::int64_t tall = std::max(canvas.zoom, canvas.zoom == 1 ? least_side / canvas.rows : 1);
  const std::int64_t wide = std::max(canvas.zoom, canvas.zoom == 1 ? least_side / canvas.columns : 1);
  const std::int64_t height = canvas.rows * tall + 2;
  const std::int64_t width = canvas.columns * wide + 2;
  Array picture = empty(Context::cpu(), Dtype::uint8, {height, width, 3});
  auto* pixel = picture.data<std::uint8_t>();
  for (std::int64_t y = 0; y < height; ++y) {
    for (std::int64_t x = 0; x < width; ++x) {
      const bool is_frame = y == 0 || x == 0 || y + 1 == height || x + 1 == width;
      const bool is_gap = canvas.zoom >= 6 && (y % tall == 0 || x % wide == 0);
      const Colour colour = is_frame ? frame
                            : is_gap ? paper
                                     : shade(counts[(y - 1) / tall * canvas.columns + (x - 1) / wide], most);
      for (const double part : colour) *pixel++ = static_cast<std::uint8_t>(std::lround(part));
    }
  }
  return picture;
}

}  // namespace gnomon::sparse

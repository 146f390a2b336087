#include "layout/cpu_tiles.hpp"

#include <cmath>

#include "layout/tiling.hpp"

namespace gnomon::layout {
namespace {

// A tile this large has runs that memory is quick at, and still fits the second cache and a thread's stack.
constexpr std::int64_t max_cpu_tile_bytes = 128 << 10;
constexpr std::int64_t max_tile_side = 1024;

/// Moves to `run` the loop that continues it in the memory of `operand`. Returns false if there is none.
bool extend(Loops& run, std::size_t operand, Loops& rest) {
  const std::int64_t end = run.back().extent * run.back().strides[operand];
  const auto next = std::ranges::find(rest, end, [&](const Loop& loop) { return loop.strides[operand]; });
  if (next == rest.end()) return false;
  run.push_back(*next);
  rest.erase(next);
  return true;
}

/// Begins `down` with the source's innermost loop in `rest`, and moves loops from there to both sides until they are
/// long.
void choose_sides(Loops& across, Loops& down, Loops& rest, std::int64_t cell_bytes) {
  constexpr std::int64_t long_run = 8192;
  const auto source_inner = rest.begin() + static_cast<std::ptrdiff_t>(loops_by_stride(rest, 1)[0]);
  down = {*source_inner};
  rest.erase(source_inner);
  const auto grow = [&](std::size_t operand) {
    Loops& run = operand == 0 ? across : down;
    return step_count(run) * cell_bytes < long_run && extend(run, operand, rest);
  };
  for (bool grown = true; grown;) {
    // The shorter side has first pick of a loop that would continue both.
    const std::size_t shorter = step_count(across) <= step_count(down) ? 0 : 1;
    grown = grow(shorter) || grow(1 - shorter);
  }
}

/// Cuts `extent` into even pieces of at most `most`, in whole squares where there is room.
std::int64_t even_cut(std::int64_t extent, std::int64_t most) {
  most = std::clamp<std::int64_t>(most, 1, max_tile_side);
  if (extent <= most) return extent;
  const std::int64_t unit = most >= 32 ? 16 : 1;
  return round_up(divide_up(extent, divide_up(extent, most / unit * unit)), unit);
}

/// Where `operand` is, in bytes, at the steps of `loops` from `first` on.
void list_starts(const Loops& loops, std::size_t operand, std::int64_t element_bytes, std::int64_t first,
                 std::span<std::int64_t> starts) {
  const Loop& inner = loops.front();
  const std::int64_t step = inner.strides[operand] * element_bytes;
  for (std::int64_t i = 0; i < std::ssize(starts);) {
    std::int64_t start = offsets_at(loops, first + i)[operand] * element_bytes;
    const std::int64_t end = std::min(std::ssize(starts), i + inner.extent - (first + i) % inner.extent);
    for (; i < end; ++i, start += step) starts[i] = start;
  }
}

}  // namespace

std::optional<TiledCopy> TiledCopy::plan(const CopyProblem& problem, CpuCopyMethod method) {
  constexpr std::int64_t max_cell_bytes = 1024;
  Loops loops = problem.loops();
  std::int64_t cell = 1;
  if (loops.size() > 1 && loops[0].strides[0] == 1 && loops[0].strides[1] == 1) {
    cell = loops[0].extent;
    loops.erase(loops.begin());
    if (cell * static_cast<std::int64_t>(size_of(problem.source.dtype)) > max_cell_bytes || loops[0].strides[0] != cell)
      return std::nullopt;
  }
  if (loops[0].strides[1] == 0 || loops_by_stride(loops, 1)[0] == 0) return std::nullopt;
  return TiledCopy(problem, method, cell, std::move(loops));
}

TiledCopy::TiledCopy(const CopyProblem& problem, CpuCopyMethod method, std::int64_t cell, Loops loops)
    : writer_(problem, method), vector_bytes_(method.vector_bytes), cell_(cell), across_{loops[0]} {
  const std::int64_t cell_bytes = cell * writer_.from_bytes;
  loops.erase(loops.begin());
  choose_sides(across_, down_, loops, cell_bytes);
  // Tiny matrices would be all overhead, so each becomes a row of a larger one.
  constexpr std::int64_t tiny = 128;
  if (const std::int64_t size = step_count(across_) * step_count(down_); size < tiny && !loops.empty()) {
    loops.insert(loops.end(), down_.begin(), down_.end());
    while (step_count(across_) < size && loops.size() > 1 && extend(across_, 0, loops)) {
    }
    choose_sides(across_, down_, loops, cell_bytes);
  }
  width_ = step_count(across_);
  height_ = step_count(down_);

  const std::int64_t cells = max_cpu_tile_bytes / cell_bytes;
  tile_height_ = even_cut(height_, std::max(static_cast<std::int64_t>(std::sqrt(cells)), cells / width_));
  tile_width_ = even_cut(width_, cells / tile_height_);
  tile_height_ = even_cut(height_, cells / tile_width_);
  // Tiles follow the source's order, which the processor's prefetching can follow too.
  tiles_ = {{divide_up(height_, tile_height_), {0, 0, 0, tile_height_}},
            {divide_up(width_, tile_width_), {0, 0, tile_width_, 0}}};
  std::ranges::sort(loops, {}, [](const Loop& loop) { return std::abs(loop.strides[1]); });
  tiles_.insert(tiles_.end(), loops.begin(), loops.end());
  // Rows that are a multiple of this apart compete for the same few sets of the cache.
  constexpr std::int64_t conflicting_bytes = 2048;
  const bool conflicts = height_ >= 16 && down_[0].strides[0] * writer_.to_bytes % conflicting_bytes == 0;
  buffered_ = conflicts || method.streams || !problem.is_verbatim() || across_[0].strides[0] != cell;
}

void TiledCopy::copy_through_buffer(const Transposition& tile) const {
  alignas(64) std::array<std::byte, max_cpu_tile_bytes> buffer;
  std::array<std::int64_t, max_tile_side> buffer_starts;
  const std::int64_t rows = std::ssize(tile.row_starts);
  const std::int64_t row_size = std::ssize(tile.column_starts) * cell_;
  for (std::int64_t row = 0; row < rows; ++row) buffer_starts[row] = row * row_size * writer_.from_bytes;
  Transposition into_buffer = tile;
  into_buffer.destination = buffer.data();
  into_buffer.row_starts = std::span(buffer_starts).first(rows);
  transpose_cells(vector_bytes_, into_buffer);

  // Rows that continue each other are written as one run.
  const std::int64_t stride = cell_ == 1 ? across_[0].strides[0] : 1;
  const std::int64_t row_bytes = row_size * stride * writer_.to_bytes;
  for (std::int64_t row = 0, end = 1; row < rows; row = end++) {
    while (end < rows && tile.row_starts[end] - tile.row_starts[end - 1] == row_bytes) ++end;
    writer_.write(tile.destination + tile.row_starts[row], stride, buffer.data() + buffer_starts[row], 1,
                  (end - row) * row_size);
  }
}

void TiledCopy::copy_tile(std::int64_t index, const std::byte* source, std::byte* destination) const {
  std::array<std::int64_t, max_tile_side> column_starts;
  std::array<std::int64_t, max_tile_side> row_starts;
  const auto [to, from, left, top, unused, spare] = offsets_at(tiles_, index);
  const std::span columns = std::span(column_starts).first(std::min(tile_width_, width_ - left));
  const std::span rows = std::span(row_starts).first(std::min(tile_height_, height_ - top));
  list_starts(across_, 1, writer_.from_bytes, left, columns);
  list_starts(down_, 0, writer_.to_bytes, top, rows);
  const Transposition tile{.cell_bytes = cell_ * writer_.from_bytes,
                           .source = source + (from + top * down_[0].strides[1]) * writer_.from_bytes,
                           .column_starts = columns,
                           .source_step = down_[0].strides[1] * writer_.from_bytes,
                           .destination = destination + (to + left * across_[0].strides[0]) * writer_.to_bytes,
                           .row_starts = rows,
                           .packed = across_.size() == 1 && across_[0].strides[1] == std::ssize(rows) * cell_};
  if (buffered_) {
    copy_through_buffer(tile);
  } else {
    transpose_cells(vector_bytes_, tile);
  }
}

void TiledCopy::operator()(const Context& context, const void* source, void* destination) const {
  share_copy(context, step_count(tiles_), tile_width_ * tile_height_ * cell_ * writer_.from_bytes,
             [&](std::int64_t begin, std::int64_t end, int) {
               for (std::int64_t tile = begin; tile < end; ++tile) {
                 copy_tile(tile, static_cast<const std::byte*>(source), static_cast<std::byte*>(destination));
               }
               writer_.finish();
             });
}

}  // namespace gnomon::layout

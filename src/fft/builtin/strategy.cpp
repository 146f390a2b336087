#include "fft/builtin/strategy.hpp"

#include "core/simd.hpp"
#include "fft/builtin/factoring.hpp"

namespace gnomon::fft::builtin {
namespace {

// In cycles.
constexpr double scalar_move_cost = 1.5;
constexpr double row_move_cost = 5;
constexpr double task_cost = 100;

double cost_within_lines(const Batch& batch, int vector_bytes, std::int64_t lanes, int threads) {
  const std::int64_t length = batch.transform.complex_length();
  double cost = task_cost + (batch.back ? 2 : 1) * line_recipe(length, vector_bytes, lanes).cost;
  for (const Lines* lines : {&batch.input, &batch.output}) {
    // A long stride wastes most of each line of the cache.
    const double waste = std::abs(lines->stride) > 8 ? 4 : 1;
    if (!lines->is_contiguous()) cost += waste * scalar_move_cost * static_cast<double>(length);
  }
  const std::int64_t busy = threads_at_work(batch, threads);
  return cost * static_cast<double>(batch.line_count()) / static_cast<double>(busy);
}

double cost_across_lines(const Batch& batch, int vector_bytes, std::int64_t lanes, int threads) {
  const std::int64_t length = batch.transform.complex_length();
  const layout::Loop& inner = batch.loops.front();
  const auto move_cost = [&](const Lines& lines, std::size_t operand) {
    const bool adjacent = inner.extent >= lanes && inner.strides[operand] == lines.parts;
    const bool squares = lines.is_contiguous() && 2 * length >= lanes;
    return static_cast<double>(length) *
           (adjacent || squares ? row_move_cost : scalar_move_cost * 2 * static_cast<double>(lanes));
  };
  const double cost = task_cost + (batch.back ? 2 : 1) * lane_recipe(length, vector_bytes).cost +
                      move_cost(batch.input, Batch::of_input) + move_cost(batch.output, Batch::of_output);
  const std::int64_t groups = divide_up(batch.line_count(), lanes);
  const std::int64_t busy = std::min<std::int64_t>(threads_at_work(batch, threads), groups * batch.window_count());
  return cost * static_cast<double>(groups) / static_cast<double>(busy);
}

}  // namespace

int threads_at_work(const Batch& batch, int threads) {
  // Waking a thread takes about as long as transforming this many points.
  constexpr double points_worth_a_thread = 1 << 15;
  const double points = static_cast<double>(batch.line_count() * batch.window_count()) *
                        static_cast<double>(batch.transform.complex_length());
  return static_cast<int>(std::clamp<double>(points / points_worth_a_thread, 1, threads));
}

double estimated_cost(const Batch& batch, Strategy strategy, int threads) {
  const std::int64_t lanes = strategy.vector_bytes / static_cast<std::int64_t>(size_of(batch.precision));
  return (strategy.within_lines ? cost_within_lines : cost_across_lines)(batch, strategy.vector_bytes, lanes, threads);
}

Strategy choose_strategy(const Batch& batch, int threads) {
  Strategy best;
  double best_cost = impossible;
  for (int vector_bytes = 16; vector_bytes <= simd_bytes(); vector_bytes *= 2) {
    for (const bool within_lines : {false, true}) {
      const Strategy strategy{.within_lines = within_lines, .vector_bytes = vector_bytes};
      const double cost = estimated_cost(batch, strategy, threads);
      if (cost >= best_cost) continue;
      best = strategy;
      best_cost = cost;
    }
  }
  return best;
}

}  // namespace gnomon::fft::builtin

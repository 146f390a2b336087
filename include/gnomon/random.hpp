#pragma once

// Arrays of random numbers from Philox4x32-10. An element's value depends on its index in C order alone: not on the
// layout, the threads or the device.

#include <gnomon/plan.hpp>
#include <variant>

namespace gnomon::random {

/// The generator's own bytes, as any integer type.
struct Bits {};

/// From `low` up to, but never, `high`. Each part of a complex number is drawn so.
struct Uniform {
  double low = 0;
  double high = 1;
};

/// Of a complex number, each part has the mean, and half the variance.
struct Normal {
  double mean = 0;
  double stddev = 1;
};

/// The exponential of a real normal number of this mean and standard deviation.
struct LogNormal {
  double mean = 0;
  double stddev = 1;
};

/// Counts, as float64 or as integers of 32 or 64 bits, whose mean is at most 10^9.
struct Poisson {
  double mean = 1;
};

using Distribution = std::variant<Bits, Uniform, Normal, LogNormal, Poisson>;

/// A place in the generator's output, which comes in blocks of 128 bits. Each seed has 2^64 independent subsequences
/// of 2^64 blocks.
struct Position {
  std::uint64_t seed = 0;
  std::uint64_t subsequence = 0;
  std::uint64_t block = 0;
  friend bool operator==(const Position&, const Position&) = default;
};

/// A fill that is validated and planned once. It holds no position: the same one gives the same numbers.
class GNOMON_API FillPlan : public BasicPlan {
 public:
  FillPlan(const Context& context, const Distribution& distribution, const Spec& out);

  /// How far a fill moves through its subsequence.
  [[nodiscard]] std::uint64_t blocks() const;

  /// Queues the work on the context's stream.
  void execute(const Context& context, const Position& first, const View& out, Workspace workspace = {}) const;

 private:
  Distribution distribution_;
};

/// A position that each fill moves on. Threads may share one, and then get different numbers.
class GNOMON_API Generator {
 public:
  explicit Generator(std::uint64_t seed, std::uint64_t subsequence = 0) : next_{seed, subsequence} {}
  explicit Generator(const Position& next) : next_(next) {}

  [[nodiscard]] Position position() const;

  /// Throws ValueError while a CUDA graph is being captured, since each replay would give the same numbers.
  void fill(const Context& context, const Distribution& distribution, const View& out);
  /// The same where `out` lives.
  void fill(const Distribution& distribution, const View& out) { fill(Context::on(out.device()), distribution, out); }
  /// A new array in C order.
  Array draw(const Context& context, const Distribution& distribution, Dtype dtype, const Dims& shape);

 private:
  mutable Position next_;
};

/// What the Sobol generators of <gnomon/device/random.cuh> start from, with a row for each dimension. The views are of
/// host memory that lasts as long as the process.
struct SobolTables {
  ConstView directions;
  ConstView scrambled_directions;
  ConstView scramble_constants;
};

inline constexpr std::int64_t max_sobol_dimensions = 20000;

/// Joe and Kuo's tables as cuRAND's library has them, for uint32 or uint64. Needs no GPU.
GNOMON_API SobolTables sobol_tables(Dtype word, std::int64_t dimensions);

}  // namespace gnomon::random

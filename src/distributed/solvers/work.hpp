#pragma once

// One collective call of a solver: its checks, its local steps and the movements of its matrices.

#include <gnomon/distributed/solve.hpp>

#include "distributed/group.hpp"

namespace gnomon::distributed {

/// The rows and columns that each rank has of a matrix, and this rank's elements. Those of two ranks may overlap.
struct Region {
  using Held = std::function<std::vector<Indices>(int rank)>;

  Region(Held of_rank, ConstView own) : held(std::move(of_rank)), local(std::move(own)) {}
  /// A vector is a column.
  Region(const Operand& whole);  // NOLINT(google-explicit-constructor)

  Held held;
  ConstView local;
  /// Each rank has all that it is asked for.
  bool is_replicated = false;
};

class Work {
 public:
  Work(Context where, Communicator all, const char* name)
      : context(std::move(where)), ranks(std::move(all)), operation(name) {}

  /// A local step. If it fails, later ones are skipped, and every rank throws at the next `settle`.
  void step(const std::function<void()>& local) { attempt_(local); }
  void settle() { attempt_.settle(ranks.group(), operation); }
  void together(const std::function<void()>& local) {
    step(local);
    settle();
  }
  /// Checks the context too. `check` returns what the ranks must have in common.
  void agree(const std::function<std::string()>& check) const;
  /// On every rank. A handler that throws on one stops all.
  void warn(const std::string& message) const;

  /// Uninitialised, and by columns unless `by_rows`. Even an empty one has an address and positive strides.
  Array matrix(Dtype dtype, std::int64_t rows, std::int64_t columns, bool by_rows = false);
  /// Its part from index `first` up to `last` along an axis.
  [[nodiscard]] Region within(const Region& region, int axis, std::int64_t first, std::int64_t last) const;
  /// Copies the elements that have the same indices in both. They do not overlap.
  void move(const Region& from, const Region& to);
  /// The same a few columns at a time, so that the packed messages are a part of a share.
  void move_all(const Operand& from, const Operand& to);
  void fill(const ConstView& local, double value);

  Context context;
  Communicator ranks;
  const char* operation;
  int rank = ranks.rank();

 private:
  Attempt attempt_;
};

/// From the host, in C order. A real array takes the real parts.
void copy_numbers(const Context& context, const std::vector<std::complex<double>>& numbers, const View& matrix);

Operand conjugated(const Operand& matrix);
Operand adjoint(const Operand& matrix);

// These throw unless an argument suits, and return what the ranks must have in common.

std::string checked_matrix(const Work& work, const char* name, const Operand& matrix, bool is_square);
std::string checked_result(const Work& work, const char* name, const Operand& result, Dtype dtype, const Dims& shape);
/// Of a system whose matrix has that shape.
std::string checked_sides(const Work& work, const Operand& b, const Operand& x, Dtype dtype, const Dims& shape);
/// That of the factors of a matrix.
Dtype checked_dtype(Dtype matrix, std::optional<Dtype> wanted);

}  // namespace gnomon::distributed

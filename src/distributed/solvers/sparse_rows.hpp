#pragma once

// A sparse matrix in slabs of rows, equilibrated by powers of two, and its residuals.

#include <gnomon/distributed/sparse_solver.hpp>

#include "distributed/solvers/routes.hpp"

namespace gnomon::distributed {

/// For residuals and right-hand sides, which scaling may take out of a double's range.
using Wide = std::complex<long double>;

/// In the infinity norm.
struct Norms {
  long double residual = 0;
  long double x = 0;
  long double b = 0;
  /// Of |residual| / (|a| |x| + |b|), row by row, which no scaling changes.
  long double componentwise = 0;
};

class SparseRows {
 public:
  struct Entry {
    int row;
    int column;
    Number value;
  };

  /// The pattern and the values, as they come. `options` has a dtype.
  SparseRows(Work& work, const SparseOperand& a, const SparseSolverOptions& options);

  /// Throws NumericalError for a value that is not finite or an empty line, and ValueError for a false claim.
  void equilibrate(Work& work);

  /// residual = b - a x, for the equilibrated matrix. Returns, on every rank, two Norms for each of the `width`
  /// columns: of the system as it was given, and equilibrated.
  std::vector<Norms> measure(Work& work, const std::vector<Wide>& b, const std::vector<Number>& x, std::size_t width,
                             std::vector<Wide>& residual) const;

  [[nodiscard]] bool is_general() const { return type == sparse::MatrixType::general; }
  [[nodiscard]] bool is_hermitian() const { return type >= sparse::MatrixType::hermitian; }
  [[nodiscard]] bool is_definite() const { return type >= sparse::MatrixType::spd; }

  sparse::MatrixType type;
  Dtype dtype;
  int order;
  /// This rank's rows.
  int first;
  int count;
  /// In order, with global indices, and with both triangles.
  std::vector<Entry> entries;
  /// The matrix as given is 2^row times the equilibrated one times 2^column. For this rank's rows and unknowns.
  std::vector<int> row_exponents;
  std::vector<int> column_exponents;
  /// As given, and equilibrated.
  std::array<long double, 2> norms{};

 private:
  [[nodiscard]] std::vector<Number> scale_general(Work& work);
  [[nodiscard]] std::vector<Number> scale_symmetric(Work& work);
  void check_symmetry(Work& work) const;

  /// To the distinct columns of the entries, and each entry's place among those.
  Routes columns_;
  std::vector<int> places_;
};

}  // namespace gnomon::distributed

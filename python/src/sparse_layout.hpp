#pragma once

// A sparse tensor in Python is a structure and a package's array of values, which each call imports afresh.

#include <map>

#include "call.hpp"
#include "sparse/structure.hpp"

namespace gnomon::python {

struct SparseLayout {
  /// The tensor with those values, where the call's work runs.
  [[nodiscard]] sparse::Tensor with(Call& call, const char* name, nb::handle values) const;

  std::shared_ptr<const sparse::Structure> structure;
  /// The package's arrays that it borrows: each level's positions and coordinates, or None, and then any others.
  nb::list arrays;
  nb::list export_locks;

  /// Copies on other devices, by their index, for work that runs there.
  struct Elsewhere {
    nb::ft_mutex mutex;
    std::map<int, std::shared_ptr<const sparse::Structure>> copies;
  };
  std::shared_ptr<Elsewhere> elsewhere = std::make_shared<Elsewhere>();
};

/// A layout and values in arrays of the call's package: copies, unless the tensor `is_new`. It runs the call.
/// `transfers` is on whichever of the two devices is a GPU.
nb::tuple handed_over(Call& call, const Context& transfers, const sparse::Tensor& tensor, bool is_new = true);

/// None, an expression, LTO-IR, or a Python function of values of that dtype.
sparse::Hook sparse_function(nb::handle given, bool takes_index, Dtype dtype);

template <class Work>
auto without_gil(const Work& work) {
  const nb::gil_scoped_release released;
  return work();
}

}  // namespace gnomon::python

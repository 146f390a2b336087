#pragma once

#include <gnomon/linalg/dense_plan.hpp>

namespace gnomon::python {

/// All that a dense solver's arguments say but for the operands.
struct DenseRequest {
  /// As Python calls it. The text lives as long as the process.
  const char* operation;
  linalg::DenseTask task;
  linalg::Structure structure;
  std::string provider;
};

}  // namespace gnomon::python

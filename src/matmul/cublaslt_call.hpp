#pragma once

// A product in cuBLASLt's terms.

#include "blas/cublaslt_library.hpp"
#include "matmul/work.hpp"

namespace gnomon::linalg {

/// Plain data, which cuBLASLt takes by mutable pointers and only reads.
struct Descriptors {
  cublasLtHandle_t handle = nullptr;
  mutable cublasLtMatmulDescOpaque_t product{};
  mutable cublasLtMatrixLayoutOpaque_t a{};
  mutable cublasLtMatrixLayoutOpaque_t b{};
  mutable cublasLtMatrixLayoutOpaque_t c{};
  mutable cublasLtMatrixLayoutOpaque_t d{};
  /// As MatmulAlgorithm has them.
  Dims types;
};

/// An algorithm and its workspace, or nothing if cuBLASLt has none within the preferences. It tells work.selection.
std::optional<cublasLtMatmulHeuristicResult_t> choose_algorithm(const Work& work, const Descriptors& described);

/// An address that the description needs at each execution.
struct Pointer {
  cublasLtMatmulDescAttributes_t attribute;
  Place place;
};

/// Sets all of the epilog but its addresses, and returns those; or nothing, if cuBLASLt has no such epilog.
/// `batch_axis` is the one that cuBLASLt is to loop over, or -1.
std::optional<std::vector<Pointer>> describe_epilog(const Work& work, std::int64_t batch_axis,
                                                    cublasLtMatmulDescOpaque_t& description);

}  // namespace gnomon::linalg

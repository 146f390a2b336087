#pragma once

// What follows the product, in cuBLASLt's terms.

#include "matmul/cublaslt_library.hpp"
#include "matmul/work.hpp"

namespace gnomon::linalg {

cudaDataType data_type(Dtype dtype);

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

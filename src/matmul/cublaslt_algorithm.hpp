#pragma once

// cuBLASLt's algorithms, to and from MatmulAlgorithm.

#include <gnomon/linalg/algorithm.hpp>

#include "blas/cublaslt_library.hpp"

namespace gnomon::linalg {

MatmulAlgorithm public_form(const cublasLtMatmulAlgo_t& native, Device device, const Dims& types);
/// Throws ValueError if cuBLASLt has no such algorithm or setting.
cublasLtMatmulAlgo_t native_form(const MatmulAlgorithm& algorithm, Device device);

int setting_of(const cublasLtMatmulAlgo_t& native, cublasLtMatmulAlgoConfigAttributes_t setting);
/// Nothing if this version of the library does not know it.
std::optional<std::uint64_t> capability(const cublasLtMatmulAlgo_t& native, int attribute);

}  // namespace gnomon::linalg

#pragma once

// Sparse tensors that share the storage of Eigen's sparse matrices and maps. This header does not include Eigen.

#include <gnomon/sparse/tensor.hpp>

namespace gnomon::eigen {

template <class Matrix>
concept CompressedStorage = !Matrix::IsVectorAtCompileTime && requires(Matrix& matrix) {
  matrix.outerIndexPtr();
  matrix.innerIndexPtr();
  matrix.valuePtr();
};

/// CSR or CSC, as the matrix is. Throws ValueError unless it is compressed. The context is on the device of a map's
/// memory.
template <CompressedStorage Matrix>
sparse::Tensor view(const Context& context, Matrix& matrix) {
  if (context.device().is_cpu() && matrix.outerIndexPtr()[0] != 0)
    throw ValueError("eigen::view: the matrix is a block that does not begin where its storage does; copy it first");
  if (!matrix.isCompressed())
    throw ValueError("eigen::view: the matrix is not compressed; call makeCompressed() first");
  const auto of = [&](auto* data, std::int64_t count) { return gnomon::view(data, Dims{count}, context.device()); };
  return (Matrix::IsRowMajor ? sparse::Tensor::csr : sparse::Tensor::csc)(
      context, {matrix.rows(), matrix.cols()}, of(matrix.outerIndexPtr(), matrix.outerSize() + 1),
      of(matrix.innerIndexPtr(), matrix.nonZeros()), of(matrix.valuePtr(), matrix.nonZeros()));
}

}  // namespace gnomon::eigen

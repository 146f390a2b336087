#pragma once

// Views of Eigen's matrices, arrays, maps, refs, blocks and transposes. This header does not include Eigen.

#include <concepts>
#include <gnomon/view.hpp>

namespace gnomon::eigen {

/// A dense object whose coefficients lie in memory, rather than an expression that computes them.
template <class Matrix>
concept DirectAccess = requires(Matrix& matrix) {
  { matrix.data() } -> std::convertible_to<const typename std::remove_cvref_t<Matrix>::Scalar*>;
  { matrix.rowStride() } -> std::integral;
  { matrix.colStride() } -> std::integral;
};

namespace detail {

template <class Matrix>
concept OwnsCoefficients = std::same_as<std::remove_cvref_t<Matrix>, typename std::remove_cvref_t<Matrix>::PlainObject>;

/// A temporary block or map leaves its coefficients behind; a temporary matrix takes them with it.
template <class Matrix>
concept Borrowable = DirectAccess<Matrix> && (std::is_lvalue_reference_v<Matrix> || !OwnsCoefficients<Matrix>);

}  // namespace detail

/// Views `matrix` with the shape (rows, columns), or with one axis if its type is a vector's.
/// Read-only coefficients give a ConstView. `device` is for a map of a GPU's memory.
template <detail::Borrowable Matrix>
auto view(Matrix&& matrix, Device device = {}) {
  if constexpr (std::remove_cvref_t<Matrix>::IsVectorAtCompileTime) {
    return gnomon::view(matrix.data(), Dims{matrix.size()}, Dims{matrix.innerStride()}, device);
  } else {
    return gnomon::view(matrix.data(), Dims{matrix.rows(), matrix.cols()}, Dims{matrix.rowStride(), matrix.colStride()},
                        device);
  }
}

}  // namespace gnomon::eigen

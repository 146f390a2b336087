#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <gnomon/adapters/eigen.hpp>
#include <gnomon/adapters/eigen_sparse.hpp>
#include <gnomon/sparse.hpp>

#include "support/devices.hpp"

namespace gnomon {
namespace {

template <class Matrix>
concept Viewable = requires { eigen::view(std::declval<Matrix>()); };

Eigen::MatrixXd numbered(int rows, int columns) {
  return Eigen::VectorXd::LinSpaced(Eigen::Index{rows} * columns, 1, rows * columns).reshaped(rows, columns);
}

template <class Matrix>
void expect_same_coefficients(const Matrix& matrix) {
  Eigen::MatrixXd copied(matrix.rows(), matrix.cols());
  copy(Context::cpu(), eigen::view(matrix), eigen::view(copied));
  EXPECT_TRUE(copied == matrix);
}

TEST(EigenAdapter, SharesASparseMatrixsStorage) {
  const Context cpu = Context::cpu();
  const Eigen::MatrixXd dense = numbered(5, 6).triangularView<Eigen::Upper>();
  Eigen::SparseMatrix<double> by_columns = dense.sparseView();
  const Eigen::SparseMatrix<double, Eigen::RowMajor, std::int64_t> by_rows = by_columns;
  const Eigen::VectorXd x = Eigen::VectorXd::Ones(6);
  Eigen::VectorXd y(5);
  const sparse::Tensor shared = eigen::view(cpu, by_columns);
  by_columns.coeffs() *= 2;
  matmul(cpu, shared, eigen::view(x), eigen::view(y));
  matmul(cpu, eigen::view(cpu, by_rows), eigen::view(x), eigen::view(y), {.beta = 1});
  EXPECT_TRUE(y == 3 * dense * x);
  EXPECT_EQ(shared.coordinates(1).value().data(), by_columns.innerIndexPtr());
  by_columns.insert(4, 0) = 1;
  EXPECT_THAT([&] { eigen::view(cpu, by_columns); }, test::throws<ValueError>("makeCompressed"));
}

TEST(EigenAdapter, SeesEachLayoutsCoefficients) {
  const Eigen::MatrixXd matrix = numbered(5, 6);
  using Strides = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
  expect_same_coefficients(matrix);
  expect_same_coefficients(matrix.transpose());
  expect_same_coefficients(matrix.block(1, 2, 3, 2));
  expect_same_coefficients(Eigen::Matrix<double, 5, 6, Eigen::RowMajor>(matrix));
  expect_same_coefficients(Eigen::Map<const Eigen::MatrixXd, 0, Strides>(matrix.data(), 2, 3, Strides(10, 2)));
  expect_same_coefficients(Eigen::MatrixXd(0, 3));
}

TEST(EigenAdapter, VectorsHaveOneAxis) {
  Eigen::MatrixXd matrix = numbered(3, 4);
  const View row = eigen::view(matrix.row(1));
  EXPECT_EQ(row.data<double>(), &matrix(1, 0));
  EXPECT_EQ(row.shape(), Dims{4});
  EXPECT_EQ(row.strides(), Dims{3});
  EXPECT_EQ(eigen::view(matrix.col(2)).strides(), Dims{1});
  EXPECT_EQ(eigen::view(matrix.diagonal()).strides(), Dims{4});
}

TEST(EigenAdapter, WritesThroughATemporaryBlock) {
  Eigen::MatrixXcf matrix = Eigen::MatrixXcf::Zero(4, 4);
  const Eigen::MatrixXd source = numbered(2, 3);
  copy(Context::cpu(), eigen::view(source), eigen::view(matrix.block(1, 1, 2, 3)));
  EXPECT_EQ(matrix(2, 3), std::complex<float>(6));
  EXPECT_EQ(matrix.sum(), std::complex<float>(21));
}

using Matrix = Eigen::MatrixXf;
static_assert(std::is_same_v<decltype(eigen::view(std::declval<const Matrix&>())), ConstView>);
static_assert(std::is_same_v<decltype(eigen::view(std::declval<Eigen::Map<const Matrix>>())), ConstView>);
static_assert(std::is_same_v<decltype(eigen::view(std::declval<Eigen::Ref<Matrix>>())), View>);
static_assert(!Viewable<Matrix>, "a temporary matrix would leave the view dangling");
static_assert(!Viewable<decltype(Matrix() + Matrix())>);
static_assert(!Viewable<decltype(Eigen::MatrixXcf().adjoint())>);

}  // namespace
}  // namespace gnomon

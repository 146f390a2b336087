#include <gmock/gmock.h>

#include <gnomon/gemm_operands.hpp>

namespace gnomon::device {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

using Bulk = PipelinedGemm<Half, 128, 128, 64>;
using Plain = PipelinedGemm<float, 32, 32, 8, Order::row_major, Order::column_major>;

// Nothing reads the elements, so host memory can pass for a GPU's.
alignas(64) const std::array<float, 4> memory{};

ConstView on_gpu(Dtype dtype, const Dims& shape, const Dims& strides) {
  return {memory.data(), {.dtype = dtype, .shape = shape, .strides = strides, .device = Device::cuda()}};
}

template <class Gemm, class Error = ValueError>
void expect_refusal(const ConstView& a, const ConstView& b, const char* words) {
  EXPECT_THAT([&] { gemm_operands<Gemm>(a, b); }, ThrowsMessage<Error>(HasSubstr(words)));
}

TEST(GemmOperands, DescribeBatchesInEitherOrder) {
  const Plain::Operands operands =
      gemm_operands<Plain>(on_gpu(Dtype::float32, {3, 5, 7}, {100, 9, 1}), on_gpu(Dtype::float32, {7, 2}, {1, 11}));
  const auto fields = [](const detail::GemmSource& source) {
    return std::vector<long long>{source.members, source.rows, source.columns, source.member_stride, source.leading};
  };
  EXPECT_THAT(fields(operands.a), testing::ElementsAre(3, 5, 7, 100, 9));
  EXPECT_THAT(fields(operands.b), testing::ElementsAre(1, 7, 2, 0, 11));
}

TEST(GemmOperands, RefuseWhatTheKernelWouldMisread) {
  const ConstView square = on_gpu(Dtype::float16, {8, 8}, {8, 1});
  expect_refusal<Bulk, TypeError>(square, on_gpu(Dtype::bfloat16, {8, 8}, {8, 1}), "b is bfloat16, but");
  expect_refusal<Bulk>(on_gpu(Dtype::float16, {8}, {1}), square, "expected a matrix or a batch");
  expect_refusal<Bulk>(square, square.permuted({1, 0}), "takes it row-major");
  expect_refusal<Bulk>(square, square.sliced(0, 0, 4), "a is 8x8 and b is 4x8");
  expect_refusal<Bulk>(on_gpu(Dtype::float16, {8, 8}, {9, 1}), square, "18 from line to line");
  expect_refusal<Bulk>(square, square.sliced(1, 1, 7), "b is aligned to 2 bytes");
  expect_refusal<Bulk>(square.sliced(0, 7, 8, -1), square, "positive multiples of 16");
  expect_refusal<Bulk>(on_gpu(Dtype::float16, {Dims::value_type{1} << 31, 8}, {8, 1}), square, "an extent is at most");
  expect_refusal<Plain>(view(memory, {2, 2}), view(memory, {2, 2}).permuted({1, 0}), "expected both on one GPU");
}

}  // namespace
}  // namespace gnomon::device

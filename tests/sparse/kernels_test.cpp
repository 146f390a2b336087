// Every kernel compiles.

#include "sparse/hooks.hpp"
#include "sparse/kernels/operations.cuh"
#include "sparse/kernels/sort.cuh"
#include "sparse/operands.hpp"
#include "support/devices.hpp"

namespace gnomon::sparse {
namespace {

using namespace kernels::sparse;

class SparseKernels : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!cuda::can_compile()) GTEST_SKIP() << "no NVRTC";
  }

  static void compile(const cuda::KernelSource& source) { EXPECT_FALSE(cuda::compile_to_cubin(source, 90).empty()); }

  static Tensor ones(const Format& format, Dtype dtype = Dtype::float64) {
    const std::vector<float> values(1 << 12, 1);
    Dims shape = Dims::filled(format.rank(), 2);
    shape.end()[-2] = shape.end()[-1] = 32;
    return convert(Context::cpu(), Tensor::dense(Context::cpu(), view(values.data(), shape)), format, {.dtype = dtype});
  }
};

TEST_F(SparseKernels, CompileForConversions) {
  for (const char* name :
       {CheckPositions::name, JoinMembers::name, CheckRange::name, CountDescents::name, DecodeDeltas::name,
        SurveyKeys::name, Reorder::name, PlaceInDense::name, CountPositions::name, WritePositions::name,
        WriteCoordinates::name, PadSegments::name, WriteValues::name, CountTerms::name, ListTerms::name,
        ListMajors::name, CompressMajors::name})
    compile(operation_kernel(name, nullptr));
  for (const char* name : {SumTiles::name, TallyDigits::name, MoveByDigits::name}) compile(tile_kernel(name));
  const Tensor blocks = ones(formats::bsr({3, 2}), Dtype::bfloat16);
  for (const char* name : {MarkKept::name, WriteKeys::name})
    compile(operation_kernel(name, &blocks.structure()->kernel_shape));
  compile(transform_kernel(blocks, Hook::expression("x * index[1]"), blocks.dtype()));
  compile(operation_kernel(WriteKeys::name, &formats::named("Scalar").recipe().shape));
}

TEST_F(SparseKernels, GatherWhereARowNeedsNoSearchAndOtherwiseScatter) {
  const auto expect = [](bool gathers, const Format& format, bool transposed, Dtype dtype, std::int64_t columns) {
    const Tensor a = ones(format, dtype);
    const Problem problem =
        state_problem(Context::cpu(), a, Spec::contiguous(dtype, {32, columns}), {}, {.transpose_a = transposed});
    const Spec dense = Spec::contiguous(dtype, {a.shape().size() > 2 ? 2 : 1, 1, 32, columns});
    const Generated made = generate(problem, {{a.values().spec(), {}}, {dense, {}}, {dense, {}}});
    EXPECT_EQ(made.gathers, gathers) << format.name();
    compile(made.source);
  };
  using enum Dtype;
  expect(true, formats::csr(), false, float64, 1);
  expect(true, formats::named("DCSC"), true, float16, 40);
  expect(true, formats::named("DIAJ"), true, complex64, 1);
  expect(true, formats::named("BatchedDIAIUniform"), false, float32, 3);
  expect(true, formats::bsr({3, 3}), false, float64, 1);
  expect(true, formats::delta(8), false, complex32, 2);
  expect(false, formats::delta(8), true, complex128, 1);
  expect(false, formats::coo(3), false, bfloat16, 40);
  compile(combining_kernel(complex64, complex32));
}

}  // namespace
}  // namespace gnomon::sparse

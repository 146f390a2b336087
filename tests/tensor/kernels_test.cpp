// The GPU's kernels, as they are generated: NVRTC compiles them, and the host runs them in tests/emulation.

#include <dlfcn.h>

#include <cstdlib>

#include "core/format.hpp"
#include "support/contractions.hpp"
#include "support/process.hpp"
#include "tensor/blocks/pairs.hpp"
#include "tensor/direct.hpp"
#include "tensor/fold.hpp"

namespace gnomon::tensor {
namespace {

using test::ContractionTrial;

const GpuProperties hopper{"", 90, 132, 0, 227 << 10, 228 << 10};

void emulate(const cuda::KernelSource& source, std::int64_t blocks, int threads,
             std::initializer_list<const void*> arguments) {
  const test::TemporaryFolder folder;
  test::write_file(folder.path() / "kernel.cpp", text(R"(#include <threads.hpp>
{}
extern "C" void run(long long blocks, int threads, std::size_t bytes, const void* const* arguments) {{
  emulation::launch({}, blocks, threads, bytes, arguments);
}})",
                                                      source.code, source.name));
  const std::string command = text(
      "'{0}' -std=c++20 -w -shared -fPIC -fno-gnu-unique -fsanitize=alignment -fsanitize-undefined-trap-on-error "
      "-I'{1}/tests/emulation' -I'{1}/src' -I'{1}/include' '{2}/kernel.cpp' -o '{2}/kernel.so'",
      GNOMON_HOST_COMPILER, GNOMON_SOURCE_FOLDER, folder.path().string());
  ASSERT_EQ(std::system(command.c_str()), 0) << source.code;  // NOLINT(concurrency-mt-unsafe)
  void* library = dlopen((folder.path() / "kernel.so").c_str(), RTLD_NOW);
  ASSERT_NE(library, nullptr);
  reinterpret_cast<void (*)(long long, int, std::size_t, const void* const*)>(dlsym(library, "run"))(
      blocks, threads, source.shared_bytes, arguments.begin());
  dlclose(library);
}

void expect_to_compile(const cuda::KernelSource& source, int architecture) {
  if (cuda::can_compile()) {
    EXPECT_FALSE(cuda::compile_to_cubin(source, architecture).empty());
  }
}

/// A trial's one pass, as a GPU's planner would have it.
struct Pass {
  Pass(const ContractionTrial& trial, Arithmetic arithmetic) {
    ContractionSpecs specs = trial.operands.specs();
    specs.d = trial.d.spec();
    const Problem problem = state_problem("test", trial.contraction.expression(), specs, {}, {});
    const Terms terms = Terms::declare(builder, problem);
    work = work_over(Device::cuda(), problem.indexing.extents, problem.precision,
                     {&terms.d, terms.addend(), &terms.inputs[0], &terms.inputs[1]});
    work.is_last = true;
    work.arithmetic = arithmetic;
    for (const ConstView& view : trial.operands.operands)
      addresses.push_back(const_cast<std::byte*>(static_cast<const std::byte*>(view.data())));
    if (trial.operands.c)
      addresses.push_back(const_cast<std::byte*>(static_cast<const std::byte*>(trial.operands.c->data())));
    addresses.push_back(static_cast<std::byte*>(trial.d.data()));
    coefficients = {trial.operands.alpha, trial.operands.beta.value_or(0)};
  }

  kernels::TensorArguments arguments(const Work& pass) {
    if (workspace.size() == 0)
      workspace = empty(Context::cpu(), Dtype::uint8, {static_cast<std::int64_t>(builder.workspace().bytes())});
    return kernel_arguments(pass, {nullptr, addresses, static_cast<std::byte*>(workspace.data()), &coefficients});
  }

  void run_fold(const Fold& fold) {
    const FoldLaunch launch = fold_launch(fold, hopper.multiprocessors);
    const kernels::TensorArguments given = arguments(fold.work);
    emulate(launch.source, launch.blocks, kernels::fold_threads,
            {launch.kept.words.data(), launch.summed.words.data(), &launch.shape, &given});
  }

  ScheduleBuilder builder{"test", Device::cpu(), 1};
  Work work;
  std::vector<std::byte*> addresses;
  Coefficients coefficients;
  Array workspace;
};

/// The seed chooses the types, and for the direct kernel one of all the shapes that fit.
class EmulatedKernel : public ::testing::TestWithParam<int> {
 protected:
  ContractionTrial trial(std::int64_t most_terms) {
    using enum Dtype;
    constexpr std::array dtypes{float64,   bfloat16, float32, complex128, float16,
                                complex64, float64,  float32, complex32};
    test::ContractionCase made =
        test::random_contraction(random_, 2, dtypes.at(GetParam() % dtypes.size()), most_terms);
    if (GetParam() % dtypes.size() == 6) made.placements[random_() % 2].dtype = GetParam() % 2 == 0 ? float32 : int16;
    return {Context::cpu(), made, random_};
  }
  static Arithmetic arithmetic() { return GetParam() % 9 == 7 ? Arithmetic::tf32 : Arithmetic::standard; }

  std::mt19937 random_{static_cast<unsigned>(GetParam())};
};

TEST_P(EmulatedKernel, Direct) {
  const ContractionTrial given = trial(300'000);
  Pass pass(given, arithmetic());
  // On a small GPU a block has several tiles to take.
  GpuProperties gpu = hopper;
  if (GetParam() % 2 == 0) gpu.multiprocessors = 1;
  const std::vector<DirectShape> shapes = direct_shapes(DirectWork(pass.work, gpu), GetParam() % 4 == 3);
  ASSERT_FALSE(shapes.empty());
  // The slower half would take long to emulate.
  const DirectShape& shape = shapes[random_() % (shapes.size() / 2 + 1)];
  const Parts parts = shape.parts > 1 ? in_parts(pass.builder, pass.work, shape.parts) : Parts{pass.work, 0, {}};
  const DirectLaunch launch = direct_launch(DirectWork(parts.first, gpu), shape, parts.stride);
  SCOPED_TRACE(launch.source.code);
  if (GetParam() < 9) expect_to_compile(launch.source, GetParam() % 2 == 0 ? 80 : 90);
  const kernels::TensorArguments arguments = pass.arguments(parts.first);
  emulate(launch.source, launch.blocks, launch.threads, {&arguments});
  if (shape.parts > 1) pass.run_fold({parts.second});
  given.expect_right();
}

TEST_P(EmulatedKernel, Loops) {
  const ContractionTrial given = trial(GetParam() % 3 == 0 ? 600'000 : 20'000);
  Pass pass(given, Arithmetic::standard);
  if (GetParam() < 3) expect_to_compile(fold_launch({pass.work}, hopper.multiprocessors).source, 90);
  if (GetParam() % 4 == 3) {
    const Parts parts = in_parts(pass.builder, pass.work, 3);
    pass.run_fold({parts.first, 3, parts.stride});
    pass.run_fold({parts.second});
  } else {
    pass.run_fold({pass.work});
  }
  given.expect_right();
}

int seed_count() {
  const char* wanted = std::getenv("GNOMON_TEST_SEEDS");  // NOLINT(concurrency-mt-unsafe)
  return wanted == nullptr ? 9 : std::stoi(wanted);
}

INSTANTIATE_TEST_SUITE_P(, EmulatedKernel, ::testing::Range(0, seed_count()));

TEST(GroupedKernel, LeavesOutPairsThatAreMostlyABatch) {
  const BlockStructure square({{100}, {100}}, {{0, 0}});
  const auto suits = [&](const Expression& expression) {
    const Meetings meetings(expression, square, square);
    return suits_grouped({expression, meetings.indexing, {square, square, square}, {}}, {0, 0});
  };
  EXPECT_TRUE(suits("ij,jk->ik"));
  EXPECT_FALSE(suits("ij,ij->ij"));
  EXPECT_FALSE(suits("ij,ij->"));
}

TEST(EmulatedKernels, Grouped) {
  std::mt19937 random(0);
  const Context cpu = Context::cpu();
  const Expression expression("xik,kjx->jxi");
  const BlockStructure left({{2}, {3, 40}, {35, 1}}, {{0, 0, 0}, {0, 1, 0}, {0, 1, 1}});
  const BlockStructure right({{35, 1}, {17, 33}, {2}}, {{0, 0, 0}, {1, 0, 0}, {1, 1, 0}});
  const Meetings meetings(expression, left, right);
  for (const Dtype dtype : {Dtype::float64, Dtype::complex64}) {
    const auto made = [&](const BlockStructure& structure) {
      return BlockSparseTensor{structure, test::random_array(cpu, Spec::contiguous(dtype, {structure.size()}), random)};
    };
    const BlockSparseTensor a = made(left);
    const BlockSparseTensor b = made(right);
    const BlockSparseTensor expected = block_contraction(cpu, expression, a, b);
    const Array d = zeros(cpu, dtype, expected.values.shape());
    std::vector<BlockSum> sums;
    for (const auto& [block, pairs] : meetings.by_result_block) sums.push_back({sums.size(), pairs});
    const GroupedLaunch launch = grouped_launch({expression,
                                                 meetings.indexing,
                                                 {left, right, expected.structure},
                                                 {Region{a.values.spec(), {}}, {b.values.spec(), {}}, {d.spec(), {}}}},
                                                sums, 90);
    expect_to_compile(launch.source, 90);
    const kernels::TensorArguments arguments{d.data(), nullptr, {a.values.data(), b.values.data()}, {1, 0}, {}, {}};
    const std::int64_t* table = launch.table.data();
    emulate(launch.source, launch.blocks, 128, {&table, &launch.first_tile, &arguments});
    EXPECT_THAT(test::values_of(cpu, d, d.shape()),
                ::testing::Pointwise(::testing::Truly([](const auto& both) {
                                       return std::abs(std::get<0>(both) - std::get<1>(both)) < 1e-5;
                                     }),
                                     test::values_of(cpu, expected.values, d.shape())));
  }
}

}  // namespace
}  // namespace gnomon::tensor

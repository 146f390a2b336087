#include "plan/builder.hpp"
#include "support/devices.hpp"
#include "support/streams.hpp"

namespace gnomon {
namespace {

using test::elements_of;
using test::throws;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// The smallest family: the input, doubled, in the corner of an output of zeros.
class PadPlan : public BasicPlan {
 public:
  PadPlan(const Spec& input, const Spec& output) : BasicPlan(build(std::array{input, output})) {}

  void execute(const Context& context, const ConstView& input, const View& output, Workspace workspace = {}) const {
    schedule().execute(context, std::array<const ConstView*, 2>{&input, &output}, workspace);
  }

 private:
  static std::shared_ptr<const Schedule> build(std::span<const Spec> specs) {
    ScheduleBuilder builder("pad", specs[0].device, 1);
    const Region input = builder.operand("input", canonical(specs[0]));
    const Region output = builder.operand("output", canonical(specs[1]));
    // Zeroing first destroys an input that overlaps the output, unless it was set aside.
    builder.zero(output);
    const Region doubled = builder.temporary(input.spec.dtype, input.spec.shape, {0});
    builder.copy("double", input, doubled, 2);
    builder.copy("place", doubled, output.corner(input.spec.shape));
    return builder.finish("with zeros", "copies", "the only one", build);
  }
};

class Plans : public test::DeviceTest {
 protected:
  void SetUp() override {
    DeviceTest::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    const std::array<float, 8> values{1, 2, 3, 4, 5, 6, 7, 8};
    numbers = copy_to(context(), view(values));
    input = numbers.sliced(0, 0, 2);
    output = empty(context(), Dtype::float32, {4});
  }
  [[nodiscard]] PadPlan make_plan() const { return {input.spec(), output.spec()}; }
  static std::vector<float> read(const ConstView& array) { return elements_of<float>(context(), array); }

  Array numbers;
  View input;
  Array output;
};

TEST_P(Plans, RunTheStepsThatTheyDescribe) {
  const PadPlan plan = make_plan();
  plan.execute(context(), input, output);
  EXPECT_THAT(read(output), ElementsAre(2, 4, 0, 0));
  EXPECT_EQ(plan.provider(), "copies");
  EXPECT_EQ(plan.output().shape, output.shape());
  for (const char* words : {"pad: with zeros\n", "provider: copies (the only one)", "step 2: double: float32 (2,)",
                            ", times 2\n", "workspace: 256 bytes"}) {
    EXPECT_THAT(plan.describe(), HasSubstr(words));
  }
}

TEST_P(Plans, CheckTheirOperandsAtEachExecution) {
  const PadPlan plan = make_plan();
  const auto executing = [&](const ConstView& given) { return [&, given] { plan.execute(context(), given, output); }; };
  EXPECT_THAT(executing(numbers), throws<ValueError>("pad: input is float32 (8,)"));
  EXPECT_THAT(executing(numbers.sliced(0, 0, 2, 2)), throws<ValueError>("with strides (2,)"));
  EXPECT_THAT(executing(view(input.data<float>(), {2}, Device::cuda(7))), throws<ValueError>("on cuda:7"));
  EXPECT_THAT(executing(ConstView(input.data(), Spec::contiguous(Dtype::int32, {2}, device()))),
              throws<TypeError>("input is int32, but the plan is for float32"));
  if (device().is_cuda()) {
    EXPECT_THAT([&] { plan.execute(Context::cpu(), input, output); }, throws<ValueError>("the context is on cpu"));
  }
}

TEST_P(Plans, TakeWorseAlignedAndOverlappingOperands) {
  const PadPlan plan = make_plan();
  plan.execute(context(), numbers.sliced(0, 1, 2), output);
  EXPECT_THAT(read(output), ElementsAre(4, 6, 0, 0));
  const View reversed = numbers.sliced(0, 5, 2, -1);
  PadPlan(reversed.spec(), output.spec()).execute(context(), reversed, numbers.sliced(0, 4, 4));
  plan.execute(context(), input, numbers.sliced(0, 0, 4));
  EXPECT_THAT(read(numbers), ElementsAre(2, 4, 0, 0, 12, 10, 0, 0));
}

TEST_P(Plans, AllocateNothingGivenASoundWorkspace) {
  const PadPlan plan = make_plan();
  const Array scratch = empty(context(), Dtype::uint8, {512});
  const auto executing = [&](void* data, std::size_t bytes) {
    return [&, data, bytes] { plan.execute(context().with_memory_limit(0), input, output, {data, bytes}); };
  };
  executing(scratch.data(), plan.workspace_bytes())();
  EXPECT_THAT(read(output), ElementsAre(2, 4, 0, 0));
  EXPECT_THAT(executing(nullptr, 0), throws<MemoryError>("memory limit"));
  EXPECT_THAT(executing(scratch.data(), 255), throws<ValueError>("the plan needs 256 bytes"));
  EXPECT_THAT(executing(scratch.data<std::uint8_t>() + 16, 256), throws<ValueError>("aligned to 256"));
  EXPECT_THAT(executing(numbers.data(), 256), throws<ValueError>("the workspace overlaps input"));
}

TEST_P(Plans, SayWhenTheyWereMovedFrom) {
  PadPlan plan = make_plan();
  const PadPlan moved = std::move(plan);
  EXPECT_EQ(moved.workspace_bytes(), 256);
  // NOLINTNEXTLINE(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
  EXPECT_THAT([&] { return plan.describe(); }, throws<ValueError>("moved from"));
}

GNOMON_ON_EACH_DEVICE(Plans);

using CapturedPlan = test::GpuTest;

TEST_F(CapturedPlan, OutlivesItsOwnerAndSeesNewValues) {
  const test::NonBlockingStream stream;
  const Context& gpu = stream.context();
  const Array input = zeros(gpu, Dtype::float32, {2});
  const Array output = empty(gpu, Dtype::float32, {3});
  const auto replay = stream.capture([&] { PadPlan(input.spec(), output.spec()).execute(gpu, input, output); });
  clear_plan_cache();
  for (const float value : {1.0F, 5.0F}) {
    const std::array values{value, -value};
    copy(gpu, view(values), input);
    replay();
    EXPECT_THAT(elements_of<float>(gpu, output), ElementsAre(2 * value, -2 * value, 0));
  }
}

TEST(PlanParts, ReuseReleasedWorkspaceAndTrackAlignment) {
  WorkspaceLayout workspace;
  workspace.reserve(1);
  const WorkspaceLayout earlier = workspace;
  workspace.reserve(1000);
  workspace.release_since(earlier);
  EXPECT_EQ(workspace.reserve(1).offset, 256);
  EXPECT_EQ(workspace.bytes(), 1280);
  EXPECT_THAT([&] { workspace.reserve(std::size_t{1} << 62); }, throws<MemoryError>("2^62 bytes"));

  const Region row = Region{canonical({.shape = {4, 1, 6}, .strides = {6, 99, 1}}), {}}.sliced(0, 1, 1);
  EXPECT_THAT(row.spec.strides, ElementsAre(6, 6, 1));
  EXPECT_EQ(row.spec.alignment, 8);
  EXPECT_EQ(row.place.offset, 24);
}

}  // namespace
}  // namespace gnomon

#include "dense/member_step.hpp"

#include <bit>

#include "core/format.hpp"
#include "core/thread_pool.hpp"
#include "cuda/device.hpp"
#include "dense/kernels/arrange.cuh"
#include "dense/kernels/qr.cuh"

namespace gnomon::linalg::dense {
namespace {

using kernels::dense::Member;
using kernels::dense::MemberArguments;

constexpr std::int64_t elements_worth_a_thread = 1 << 15;

using Launch = std::function<void(const Context&, const MemberArguments&)>;

Launch cpu_launch(std::int64_t teams, std::int64_t elements_each, void (*run)(const Member&)) {
  return [=](const Context& context, const MemberArguments& arguments) {
    const auto body = [&](std::int64_t begin, std::int64_t end, int) {
      for (std::int64_t team = begin; team < end; ++team) run(Member(arguments, team));
    };
    parallel_for(context.threads(), teams, divide_up(elements_worth_a_thread, elements_each + 16), std::cref(body));
  };
}

}  // namespace

cuda::KernelSource member_kernel(const char* operation, Dtype dtype) {
  const std::string name = text("gnomon_{}", operation);
  return {.name = name,
          .code = text(R"(#include <dense/kernels/members.cuh>
using namespace gnomon::kernels::dense;
extern "C" __global__ void __launch_bounds__(1024) {}(const MemberArguments arguments) {{
  {}::run<{}>(Member(arguments, blockIdx.x));
}}
)",
                       name, operation, cuda::device_type(dtype))};
}

void add_member_step(Work& work, const MemberStep& step, const char* operation, bool spreads,
                     void (*on_cpu)(const Member&)) {
  const Region& first = step.operands.front().value();
  const std::int64_t count = members(first);
  if (count == 0) return;
  const std::int64_t elements = rows(first) * columns(first);
  MemberArguments fixed{.operands{}, .layouts{}, .reports{}, .parts = 1, .mode = step.mode, .number = step.number};
  std::array<Place, kernels::dense::most_member_operands> places{};
  for (std::size_t i = 0; i < step.operands.size(); ++i) {
    if (!step.operands[i]) continue;
    fixed.layouts[i] = layout_of(*step.operands[i]);
    places.at(i) = step.operands[i]->place;
  }

  Launch launch;
  if (work.on_cpu()) {
    const std::int64_t load = elements * step.weight;
    if (spreads && count < work.builder.threads() && load > elements_worth_a_thread)
      fixed.parts = work.builder.threads();
    launch = cpu_launch(count * fixed.parts, load / fixed.parts, on_cpu);
  } else {
    const auto threads = static_cast<int>(
        std::clamp<std::uint64_t>(std::bit_ceil<std::uint64_t>(elements / 2), 32, spreads ? 256 : 1024));
    const std::int64_t each = threads * std::max<std::int64_t>(8 / step.weight, 1);
    if (spreads) fixed.parts = static_cast<int>(std::clamp<std::int64_t>(divide_up(elements, each), 1, 4096));
    cuda::KernelSource source = member_kernel(operation, step.dtype.value_or(first.spec.dtype));
    if (step.cooperates) {
      const std::int64_t share = gpu_properties(work.builder.device().index()).multiprocessors / count;
      fixed.parts = static_cast<int>(std::max<std::int64_t>(std::min(share, elements / (16 * threads)), 1));
      source.cooperates = fixed.parts > 1;
    }
    const auto kernel = cuda::ParallelLoads::load(work.builder.device(), source);
    launch = [kernel, threads, blocks = count * fixed.parts](const Context& context, const MemberArguments& arguments) {
      kernel.get()->launch(context, blocks, threads, {&arguments});
    };
  }
  work.builder.add({.description = text("{}: {}", step.description, first.spec),
                    .run = [launch, fixed, places, statuses = work.statuses.place](const Frame& frame) {
                      MemberArguments arguments = fixed;
                      for (std::size_t i = 0; i < places.size(); ++i) arguments.operands[i] = frame[places.at(i)];
                      arguments.reports = Execution::of(frame).reports(frame[statuses]);
                      launch(*frame.context, arguments);
                    }});
}

void add_fill(Work& work, const Region& to, const Input& from) {
  constexpr std::array purposes{"mirror the triangle",     "mirror the triangle",     "copy",
                                "keep the lower triangle", "keep the lower triangle", "keep the upper triangle",
                                "keep the upper triangle", "write the identity"};
  if (to.spec.size() == 0) return;
  const auto fill = static_cast<std::size_t>(from.fill);
  add<kernels::dense::FillIn>(
      work, {.description = purposes.at(fill), .operands = {to, from.region}, .mode = static_cast<std::int64_t>(fill)});
}

Region add_headroom(Work& work, const Region& b) {
  Region factors = work.temporary(real_dtype(b.spec.dtype), members(b), columns(b));
  add<kernels::dense::MakeHeadroom>(work, {"scale huge columns down", {b, factors}});
  return factors;
}

void add_undoing_of_headroom(Work& work, const Region& x, const Region& factors) {
  add<kernels::dense::UndoHeadroom>(work, {"restore the columns' scale", {x, factors}});
}

}  // namespace gnomon::linalg::dense

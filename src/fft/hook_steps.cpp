#include "core/format.hpp"
#include "fft/hooks.hpp"
#include "layout/elementwise.hpp"

namespace gnomon::fft {
namespace {

std::string describe(HookRole role, const Region& source, const Region& destination) {
  return text("repack through the {}: {} to {}", role == HookRole::prolog ? "prolog" : "epilog", source.spec,
              destination.spec);
}

void add_hooked_copy(ScheduleBuilder& builder, HookRole role, const Hook& hook, const Region& source,
                     const Region& destination, double scale) {
  cuda::KernelSource hooks;
  add_hook_code(hooks, HookRole::prolog, role == HookRole::prolog ? &hook : nullptr, source.spec.dtype);
  add_hook_code(hooks, HookRole::epilog, role == HookRole::epilog ? &hook : nullptr, destination.spec.dtype);
  layout::ElementLaunch launch = layout::elementwise_launch(
      "gnomon_hooked_copy", hooks.code,
      text("HookedCopy<{}, {}, Prolog, Epilog>", layout::element_type(destination.spec),
           layout::element_type(source.spec)),
      layout::loops_over(source.spec.shape, {destination.spec.strides, source.spec.strides}), 2);
  launch.source.linked = hooks.linked;
  builder.add({.description = describe(role, source, destination),
               .run = [run = layout::load(builder.device(), std::move(launch)), from = source.place,
                       to = destination.place, data = hook.data, scale](const Frame& frame) {
                 run(*frame.context, {.destination = frame[to], .source = frame[from], .data = data, .scale = scale});
               }});
}

/// Passes each element of `values` through a callable, with the offset that it has in `callers`.
void add_callable(ScheduleBuilder& builder, HookRole role, const Region& values, const Spec& callers) {
  builder.add(
      {.description = text("call the {} on {}", role == HookRole::prolog ? "prolog" : "epilog", values.spec),
       .run = [role, place = values.place, bytes = static_cast<std::int64_t>(size_of(callers.dtype)),
               loops = layout::loops_over(callers.shape, {values.spec.strides, callers.strides})](const Frame& frame) {
         const auto* callables = static_cast<const Callables*>(frame.extra);
         const auto& function = role == HookRole::prolog ? *callables->prolog : *callables->epilog;
         const layout::Offsets& step = loops.front().strides;
         layout::for_each_run(*frame.context, loops, [&](const layout::Offsets& first, std::int64_t count) {
           function(frame[place] + first[0] * bytes, count, step[0], first[1], step[1]);
         });
       }});
}

}  // namespace

void add_prolog(ScheduleBuilder& builder, const Hook& hook, const Region& source, const Region& destination) {
  if (builder.device().is_cuda()) {
    add_hooked_copy(builder, HookRole::prolog, hook, source, destination, 1);
    return;
  }
  const bool converts = source.spec.dtype != destination.spec.dtype;
  const Region values =
      converts ? builder.temporary(source.spec.dtype, source.spec.shape, destination.spec.axis_order()) : destination;
  builder.copy("repack", source, values);
  add_callable(builder, HookRole::prolog, values, source.spec);
  if (converts) builder.copy("convert", values, destination);
}

void add_epilog(ScheduleBuilder& builder, const Hook& hook, const Region& source, const Region& destination,
                double scale) {
  if (builder.device().is_cuda()) {
    add_hooked_copy(builder, HookRole::epilog, hook, source, destination, scale);
    return;
  }
  builder.copy("repack", source, destination, scale);
  add_callable(builder, HookRole::epilog, destination, destination.spec);
}

}  // namespace gnomon::fft

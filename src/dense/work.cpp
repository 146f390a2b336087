#include "dense/work.hpp"

#include <gnomon/linalg/matmul.hpp>

#include "core/format.hpp"
#include "dense/batches.hpp"
#include "dense/member_step.hpp"

namespace gnomon::linalg::dense {

Region transposed(Region region) {
  region.spec = region.spec.permuted({0, 2, 1});
  return region;
}

Region conjugated(Region region) {
  region.spec.conjugate = is_complex(region.spec.dtype) && !region.spec.conjugate;
  return region;
}

Region diagonal_of(Region region) {
  region.spec.strides[1] += region.spec.strides[2];
  return region.corner({members(region), std::min(rows(region), columns(region)), 1});
}

bool is_dense_by_columns(const Region& region) {
  return !region.spec.conjugate && transposed(region).spec.is_contiguous();
}

kernels::dense::Layout layout_of(const Region& region) {
  // Strides that do not matter are made alike, so that more problems share a kernel.
  const Spec spec = canonical(region.spec);
  return {true,
          spec.conjugate,
          spec.alignment >= planned_alignment,
          static_cast<int>(rows(region)),
          static_cast<int>(columns(region)),
          spec.strides[0],
          spec.strides[1],
          spec.strides[2]};
}

Work::Work(ScheduleBuilder& of_schedule, const Problem& of_task, const Dims& batch)
    : builder(of_schedule),
      problem(of_task),
      statuses(temporary(Dtype::int32, Spec::contiguous(Dtype::int32, batch).size(), 1)) {}

Region Work::repeated(const Region& own, const Region& like, Dtype dtype) const {
  if (members(own) == members(like)) return as_batch(builder, own, 2, {members(own)}, dtype);
  Region array = own;
  Dims strides = Spec::contiguous(dtype, problem.status_batch).strides;
  for (std::int64_t& stride : strides) stride *= own.spec.strides[0];
  array.spec.strides = joined(strides, {own.spec.strides[1], own.spec.strides[2]});
  array.spec.shape = joined(problem.status_batch, {rows(own), columns(own)});
  return as_batch(builder, array, 2, problem.batch, dtype);
}

Region Work::temporary(Dtype dtype, std::int64_t count, std::int64_t height, std::int64_t width) const {
  return builder.temporary(dtype, {count, height, width}, {0, 2, 1});
}

Region Work::temporary_like(const Region& like) const {
  return temporary(like.spec.dtype, members(like), rows(like), columns(like));
}

void Work::copy(const Region& from, const Region& to, double scale) const {
  const bool flips = to.spec.conjugate;
  builder.copy("copy", flips ? conjugated(from) : from, flips ? conjugated(to) : to, scale);
}

void Work::copy_whole(const Input& from, const Region& to) {
  if (from.region.place != to.place) copy(from.region, to);
  if (from.fill != Fill::general) add_fill(*this, to, {to, from.fill});
}

Region Work::whole(const Input& input) {
  if (input.fill == Fill::general) return input.region;
  Region made = temporary_like(input.region);
  copy_whole(input, made);
  return made;
}

void Work::multiply(const Region& a, const Region& b, const Region& d, double alpha,
                    const std::optional<Region>& c) const {
  if (d.spec.size() == 0) return;
  const Context planning = on_cpu() ? Context::cpu(builder.threads()) : Context::on(builder.device());
  const auto plan = std::make_shared<const MatmulPlan>(
      planning, MatmulSpecs{.a = a.spec, .b = b.spec, .c = c ? std::optional(c->spec) : std::nullopt, .d = d.spec});
  const ScratchScope scope(*this);
  builder.add({.description = text("{}: product of {} and {}", plan->provider(), a.spec, b.spec),
               .run = [=, scratch = builder.workspace().reserve(plan->workspace_bytes())](const Frame& frame) {
                 const auto view_of = [&](const Region& region) { return View(frame[region.place], region.spec); };
                 MatmulOperands operands{.a = view_of(a), .b = view_of(b), .alpha = alpha};
                 if (c) {
                   operands.c = view_of(*c);
                   operands.beta = 1;
                 }
                 plan->execute(*frame.context, operands, view_of(d), {frame[scratch], plan->workspace_bytes()});
               }});
}

Region Work::staged(const Region& target) const {
  return is_dense_by_columns(target) ? target : temporary_like(target);
}

void Work::deliver(const Region& staged, const Region& target) const {
  if (staged.place != target.place) copy(staged, target);
}

bool Work::begin_statuses(bool can_be_first) {
  if (std::exchange(has_statuses_, true)) return false;
  if (!can_be_first && members(statuses) > 0) builder.zero(statuses);
  return can_be_first;
}

}  // namespace gnomon::linalg::dense

#include "sparse/operands.hpp"

#include "core/format.hpp"

namespace gnomon::sparse {
namespace {

/// As (the batch, rows, columns), with first the axes along which `a` has members, and how many those are.
std::pair<Region, int> members_first(const Problem& problem, Region region, bool is_vector) {
  Spec& spec = region.spec;
  if (is_vector) {
    spec.shape.push_back(1);
    spec.strides.push_back(1);
  }
  Dims shape = problem.batch;
  shape.push_back(spec.shape.end()[-2]);
  shape.push_back(spec.shape.back());
  const Dims& of_a = problem.outline->shape;
  const auto has_members = [&](std::int64_t axis) {
    const std::int64_t back = std::ssize(shape) - axis;
    return back > 2 && back <= std::ssize(of_a) && of_a.end()[-back] != 1;
  };
  Dims order = all_axes(static_cast<int>(shape.size()));
  const auto count = std::stable_partition(order.begin(), order.end(), has_members) - order.begin();
  spec = broadcast_spec("matmul", "an operand", spec, shape).permuted(order);
  return {region, static_cast<int>(count)};
}

/// Nothing unless one stride steps through the members, and one through the repeats.
std::optional<Region> merged(const Region& region, int member_axes) {
  const Spec& spec = region.spec;
  Region result = region;
  result.spec.shape = {1, 1, spec.shape.end()[-2], spec.shape.back()};
  result.spec.strides = {0, 0, spec.strides.end()[-2], spec.strides.back()};
  for (int axis = spec.rank() - 3; axis >= 0; --axis) {
    std::int64_t& count = result.spec.shape[axis < member_axes ? 0 : 1];
    std::int64_t& stride = result.spec.strides[axis < member_axes ? 0 : 1];
    if (spec.shape[axis] == 1) continue;
    if (count == 1) stride = spec.strides[axis];
    if (spec.strides[axis] != stride * count) return std::nullopt;
    count *= spec.shape[axis];
  }
  return result;
}

bool is_aligned(const Spec& spec) { return spec.alignment >= size_of(spec.dtype); }

void add_prolog(ScheduleBuilder& builder, const Region& region, Hook MatmulOptions::* which) {
  builder.add({.description = text("the prolog, on {}", region.spec), .run = [region, which](const Frame& frame) {
                 const Hook& prolog = Execution::of(frame).options.*which;
                 const std::size_t bytes = size_of(region.spec.dtype);
                 parallel_for(frame.context->threads(), region.spec.size(), items_worth_a_thread,
                              [&](std::int64_t begin, std::int64_t end, int) {
                                for (std::int64_t i = begin; i < end; ++i)
                                  prolog.call(frame[region.place] + i * bytes, {});
                              });
               }});
}

Region copy_in_c_order(ScheduleBuilder& builder, const Region& region, Dtype dtype) {
  Region made = builder.temporary(dtype, region.spec.shape, all_axes(region.spec.rank()));
  builder.copy("repack", region, made);
  return made;
}

}  // namespace

// A generated kernel converts, conjugates and calls prologs as it reads. The CPU's loops take one type, with rows that
// are contiguous.
void with_staged_operands(ScheduleBuilder& builder, const Problem& problem,
                          const std::function<void(const Operands&)>& add_product) {
  const bool on_cpu = builder.device().is_cpu();
  const auto wanted = [&](const Region& region) { return on_cpu ? problem.compute : region.spec.dtype; };
  const auto suits = [&](const Region& region) {
    return is_aligned(region.spec) && region.spec.dtype == wanted(region) && !(on_cpu && region.spec.conjugate);
  };
  Region values = builder.operand("the values of a", problem.values);
  Region b = builder.operand("b", problem.b);
  const Region c = builder.operand("c", problem.c);
  if (problem.c.size() == 0) return;

  values.spec.conjugate = problem.conjugates_a();
  if (!suits(values) || !values.spec.is_contiguous() || (on_cpu && problem.options.prolog_a))
    values = copy_in_c_order(builder, values, wanted(values));
  if (on_cpu && problem.options.prolog_a) add_prolog(builder, values, &MatmulOptions::prolog_a);

  const bool has_gaps = on_cpu && problem.columns() > 1 && b.spec.strides.back() != 1;
  if (!suits(b) || has_gaps || (on_cpu && problem.options.prolog_b)) b = copy_in_c_order(builder, b, wanted(b));
  if (on_cpu && problem.options.prolog_b) add_prolog(builder, b, &MatmulOptions::prolog_b);
  const auto [right, member_axes] = members_first(problem, b, problem.b.rank() == 1);
  std::optional<Region> flat_b = merged(right, member_axes);
  if (!flat_b) flat_b = merged(copy_in_c_order(builder, right, right.spec.dtype), member_axes);

  const Region result = members_first(problem, c, c.spec.rank() == std::ssize(problem.batch) + 1).first;
  if (const std::optional<Region> flat_c = merged(result, member_axes); flat_c && suits(c)) {
    add_product({values, flat_b.value(), *flat_c});
    return;
  }
  const Region staged = copy_in_c_order(builder, result, wanted(c));
  add_product({values, flat_b.value(), merged(staged, member_axes).value()});
  builder.copy("repack", staged, result);
}

ops::Product product_at(const Frame& frame, const Operands& operands) {
  const Execution& execution = Execution::of(frame);
  const auto at = [&](const Region& region) {
    const Dims& strides = region.spec.strides;
    return ops::DenseAt{frame[region.place], strides[0], strides[1], strides[2], strides[3]};
  };
  const Dims& shape = operands.c.spec.shape;
  const auto [alpha, beta] = execution.scales;
  return {execution.structure.arrays,
          frame[operands.values.place],
          at(operands.b),
          at(operands.c),
          execution.structure.stored(),
          shape[0],
          shape[1],
          shape[2],
          shape[3],
          {alpha.real(), alpha.imag()},
          {beta.real(), beta.imag()}};
}

}  // namespace gnomon::sparse

// A batch of matrix products, on the arrays where they lie or on permuted copies of some.

#include <cmath>
#include <gnomon/linalg/matmul.hpp>

#include "core/format.hpp"
#include "layout/copier.hpp"
#include "tensor/matrix_form.hpp"
#include "tensor/methods.hpp"

namespace gnomon::tensor {
namespace {

constexpr std::array matrix_slots{of_a, of_b, of_d};

/// A bit for each slot.
using Copies = unsigned;
bool is_copied(Copies copies, Slot slot) { return (copies >> slot & 1U) != 0; }

/// One mode each for rows, columns and sums. Every other mode is one of the batch.
struct Products {
  std::array<Mode, 3> sides;
  Modes members;
  double seconds = 0;
};

Dtype factor_dtype(const Work& work) {
  const Dtype a = work[of_a].dtype;
  const bool is_half = a == work[of_b].dtype && (a == Dtype::float16 || a == Dtype::bfloat16);
  return is_half && work.sum_dtype == Dtype::float32 && work.device.is_cuda() ? a : work.sum_dtype;
}

bool can_write(const Work& work) {
  const Dtype d = work[of_d].dtype;
  return d == work.sum_dtype || (d == factor_dtype(work) && (!work.has(of_c) || work[of_c].dtype == d));
}

/// The copies follow the order of the arrays that stay, and keep their own innermost mode innermost where they can.
Work with_copies(const Work& work, Copies copies) {
  const auto order = [&](Group group) {
    return work.order(std::ranges::max(matrix_slots, {},
                                       [&](Slot slot) {
                                         const std::array groups = groups_of(slot);
                                         const bool has_group =
                                             group == batch || groups[0] == group || groups[1] == group;
                                         return std::tuple(has_group, !is_copied(copies, slot), work.bytes(slot));
                                       }),
                      group);
  };
  Work laid = work;
  laid.arrays[of_c].reset();
  for (const Slot slot : matrix_slots) {
    if (!is_copied(copies, slot)) continue;
    auto [inner, outer] = groups_of(slot);
    if (const Dims own = work.order(slot); !own.empty() && group_of(work.modes[own[0]]) == outer)
      std::swap(inner, outer);
    Dims modes;
    for (const Group group : {inner, outer, batch}) {
      for (const std::int64_t mode : order(group)) modes.push_back(mode);
    }
    laid.lay_out(slot, slot != of_d ? factor_dtype(work) : can_write(work) ? work[of_d].dtype : work.sum_dtype, modes);
  }
  return laid;
}

double seconds_for(const Work& work, const Machine& machine, const Products& products) {
  const auto [m, n, k] =
      std::array{static_cast<double>(products.sides[rows].extent), static_cast<double>(products.sides[columns].extent),
                 static_cast<double>(products.sides[sums].extent)};
  const double members = work.steps() / (m * n * k);
  // A member reads its factors from a cache, if not from memory.
  const double cached = members * (m * k + k * n) * static_cast<double>(work.element_bytes(of_a));
  const double memory =
      machine.seconds_to_move(std::max(work.bytes(of_a) + work.bytes(of_b), cached / 3) + work.bytes(of_d));
  if (work.device.is_cpu()) {
    // With a vector nothing is packed.
    if ((m == 1) != (n == 1))
      return memory * (m * n * k < 1e4 ? machine.units : 1) + (members + 8) * machine.call_seconds;
    const double sharing = m * n * k < 1e6 ? machine.units : 1 + 1e7 / (m * n * k + 1e7);
    const double arithmetic =
        machine.seconds_to_multiply(work.steps() * real_products(work)) * (1 + 12 / m + 12 / n + 12 / k);
    return (arithmetic + 1.5 * memory) * sharing + (members + 8) * machine.call_seconds;
  }
  const double unit = work.element_bytes(of_a) == 2 ? 64 : 32;
  const auto padded = [&](double side) { return side == 1 ? 4 : std::ceil(side / unit) * unit; };
  const double arithmetic =
      machine.seconds_to_multiply(members * padded(m) * padded(n) * (k + unit / 2) * real_products(work));
  // The library takes one mode of the batch at a call. It fills the GPU by cutting the sums of a single product.
  const double calls =
      members /
      static_cast<double>(products.members.empty() ? 1 : std::ranges::max(products.members, {}, &Mode::extent).extent);
  const double tiles = members / calls * std::ceil(m / 64) * std::ceil(n / 64);
  const double idle = 1 + std::min(machine.units / tiles, members > 1 ? 64.0 : 0.5) / 4;
  return std::hypot(arithmetic, 1.2 * memory) * idle + (calls + 0.5) * machine.call_seconds;
}

std::optional<Products> best_products(const Work& work, const Machine& machine) {
  const Dims summed = work.order(of_a, sums);
  const auto is_plain = [&](Slot slot) {
    return work[slot].alignment >= size_of(work[slot].dtype) &&
           std::ranges::all_of(work.modes, [&](const Mode& mode) { return mode.strides[slot] >= 0; });
  };
  if (summed.size() > 1 || work[of_a].dtype != factor_dtype(work) || work[of_b].dtype != factor_dtype(work) ||
      !std::ranges::all_of(matrix_slots, is_plain))
    return std::nullopt;
  const auto choices = [&](Group group) {
    Dims modes = work.order(of_d, group);
    modes.push_back(-1);
    return modes;
  };
  const auto mode_at = [&](std::int64_t mode) { return mode < 0 ? Mode{} : work.modes[mode]; };
  std::optional<Products> best;
  for (const std::int64_t row : choices(rows)) {
    for (const std::int64_t column : choices(columns)) {
      Products products{{mode_at(row), mode_at(column), mode_at(summed.empty() ? -1 : summed[0])}, {}};
      const auto has_form = [&](Slot slot) {
        const auto [down, across] = groups_of(slot);
        return matrix_form(products.sides.at(down), products.sides.at(across), slot).has_value();
      };
      if (!std::ranges::all_of(matrix_slots, has_form)) continue;
      for (const std::int64_t mode : work.order(of_d)) {
        if (mode != row && mode != column) products.members.insert(products.members.begin(), work.modes[mode]);
      }
      products.seconds = seconds_for(work, machine, products);
      if (!best || products.seconds < best->seconds) best = products;
    }
  }
  return best;
}

Spec matrices(const Work& work, const Products& products, Slot slot) {
  Spec spec = work.region(slot).spec;
  spec.shape = spec.strides = {};
  Modes axes = products.members;
  for (const Group group : groups_of(slot)) axes.push_back(products.sides.at(group));
  for (const Mode& mode : axes) {
    spec.shape.push_back(mode.extent);
    spec.strides.push_back(mode.strides[slot]);
  }
  return canonical(spec);
}

/// True for a large view whose elements overlap, such as a sliding window. A copy might not fit in memory.
bool is_mostly_repeats(const Work& work, Slot slot) {
  double span = 1;
  for (const Mode& mode : work.modes) span += static_cast<double>((mode.extent - 1) * std::abs(mode.strides[slot]));
  return work.elements(slot) > std::max(4 * span, 0x1p22);
}

linalg::Arithmetic arithmetic_for(const Work& work) {
  using enum linalg::Arithmetic;
  constexpr std::array forms{standard, standard, standard, tf32, bfloat16, float16, emulated};
  return work.element_bytes(of_a) == 2 ? standard : forms.at(static_cast<std::size_t>(work.arithmetic));
}

/// With `adds`, d holds c already.
void add_products(ScheduleBuilder& builder, const Work& work, const Products& products, bool adds, std::size_t room) {
  const std::array specs{matrices(work, products, of_a), matrices(work, products, of_b),
                         matrices(work, products, of_d)};
  linalg::MatmulOptions options;
  options.arithmetic = arithmetic_for(work);
  if (constexpr std::size_t ample = std::size_t{8} << 30; room < ample) options.preferences.workspace_limit = room;
  const auto plan = std::make_shared<const linalg::MatmulPlan>(
      builder.planning_context(),
      linalg::MatmulSpecs{
          .a = specs[0], .b = specs[1], .c = adds ? std::optional(specs[2]) : std::nullopt, .d = specs[2]},
      options);
  const Place scratch = builder.workspace().reserve(plan->workspace_bytes());
  builder.add(
      {.description = text("{}: {} products of {} x {} by {} x {}", plan->provider(),
                           layout::step_count(products.members), products.sides[rows].extent,
                           products.sides[sums].extent, products.sides[sums].extent, products.sides[columns].extent),
       .run = [=](const Frame& frame) {
         const View d(work.address(frame, of_d), specs[2]);
         linalg::MatmulOperands operands{.a = ConstView(work.address(frame, of_a), specs[0]),
                                         .b = ConstView(work.address(frame, of_b), specs[1]),
                                         .alpha = work.coefficients(frame).alpha};
         if (adds) {
           operands.c = d;
           operands.beta = static_cast<const Coefficients*>(frame.extra)->beta;
         }
         plan->execute(*frame.context, operands, d, {frame[scratch], plan->workspace_bytes()});
       }});
}

void add_copy_of_c(ScheduleBuilder& builder, const Work& work, const Region& target) {
  const Region c = work.region(of_c).corner(target.spec.shape);
  builder.add({.description = text("unless beta is zero or c is there, copy c: {} to {}", c.spec, target.spec),
               .run = [copy = layout::plan_copy({c.spec, target.spec}), work, to = target.place](const Frame& frame) {
                 const std::byte* from = work.address(frame, of_c);
                 if (work.coefficients(frame).beta != 0.0 && from != frame[to]) copy(*frame.context, from, frame[to]);
               }});
}

}  // namespace

void offer_gemm(const Work& work, const Machine& machine, Methods& methods) {
  for (unsigned choice = 0; choice < 8; ++choice) {
    const Copies copies = (choice & 1U) << of_a | (choice >> 1 & 1U) << of_b | (choice >> 2) << of_d;
    if (!is_copied(copies, of_d) && !can_write(work)) continue;
    const Work laid = with_copies(work, copies);
    const std::optional<Products> products = best_products(merged(laid), machine);
    if (!products) continue;
    double seconds = products->seconds;
    for (const Slot slot : matrix_slots) {
      // A CPU's workspace is new memory, which the system must first clear.
      const double slowness = work.device.is_cpu() ? 3 : 1.2;
      if (!is_copied(copies, slot)) continue;
      seconds += slowness * machine.seconds_to_move(work.bytes(slot) + laid.bytes(slot)) + machine.call_seconds;
      if (is_mostly_repeats(work, slot)) seconds *= 4;
    }
    if (work.has(of_c)) seconds += machine.seconds_to_move(2 * work.bytes(of_d));
    methods.push_back({copies == 0 ? "gemm" : "permuted_gemm", seconds,
                       [=](ScheduleBuilder& builder, const Work& placed, std::size_t room) {
                         Work own = with_copies(placed, copies);
                         for (const Slot slot : matrix_slots) {
                           if (!is_copied(copies, slot)) continue;
                           own.reserve(builder, slot);
                           room -= std::min(room, static_cast<std::size_t>(own.bytes(slot)) + max_alignment);
                           if (slot != of_d) add_copy(builder, placed, own, slot);
                         }
                         if (placed.has(of_c)) add_copy_of_c(builder, placed, own.region(of_d));
                         add_products(builder, merged(own), *products, placed.has(of_c), room);
                         if (is_copied(copies, of_d)) add_copy(builder, own, placed, of_d);
                       }});
  }
}

}  // namespace gnomon::tensor

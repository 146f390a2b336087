// A whole contraction, pair by pair and slice by slice.

#include "tensor/steps.hpp"

#include "core/format.hpp"
#include "tensor/fold.hpp"

namespace gnomon::tensor {
namespace {

Dtype totals_dtype(const Problem& problem) {
  return is_complex(problem.d.dtype) ? complex_dtype(problem.precision) : problem.precision;
}

/// The half type that intermediates were asked to keep, if every operand has it.
std::optional<Dtype> half_intermediates(const Problem& problem, Arithmetic arithmetic) {
  const Dtype half = arithmetic == Arithmetic::float16 ? Dtype::float16 : Dtype::bfloat16;
  const bool is_asked =
      problem.d.device.is_cuda() && (arithmetic == Arithmetic::float16 || arithmetic == Arithmetic::bfloat16);
  const bool suits = std::ranges::all_of(problem.operands, [&](const Spec& spec) { return spec.dtype == half; });
  return is_asked && suits ? std::optional(half) : std::nullopt;
}

/// target = beta c
void add_empty_sum(ScheduleBuilder& builder, const Problem& problem, const Term& target, const Term* c) {
  const Term unread{target.stored};
  Work work = work_over(builder.device(), problem.indexing.extents, problem.precision, {&target, c, &unread});
  work.modes.push_back({.extent = 0});
  add_fold(builder, work, 0);
}

class Pairs {
 public:
  Pairs(const Problem& problem, const Route& route, Arithmetic arithmetic, const Choosing& choosing)
      : problem_(problem),
        route_(route),
        arithmetic_(arithmetic),
        choosing_(choosing),
        extents_(route.network.extents.begin(), route.network.extents.end()) {}

  /// For the slices that have only `length` of a mode.
  [[nodiscard]] Pairs with_length(int mode, std::int64_t length) const {
    Pairs shorter = *this;
    shorter.extents_[mode] = length;
    return shorter;
  }

  /// Returns the provider of the step with the most products.
  const char* add(ScheduleBuilder& builder, std::vector<Term> terms, const Term* c, const Term& d) const {
    const Place arena = builder.workspace().reserve(static_cast<std::size_t>(route_.bytes));
    std::pair<double, const char*> heaviest{0, nullptr};
    for (std::size_t step = 0; step < route_.tree.size(); ++step) {
      const bool is_last = step + 1 == route_.tree.size();
      const Term& a = terms[route_.tree[step][0]];
      const Term& b = terms[route_.tree[step][1]];
      Term made = is_last ? d : intermediate(a, b, step, arena);
      Work work = work_over(builder.device(), extents_, problem_.precision, {&made, is_last ? c : nullptr, &a, &b});
      work.arithmetic = arithmetic_;
      work.is_last = is_last;
      const char* provider = add_pair(builder, work, choosing_);
      if (work.steps() > heaviest.first) heaviest = {work.steps(), provider};
      terms.push_back(std::move(made));
    }
    return heaviest.second;
  }

 private:
  [[nodiscard]] Term intermediate(const Term& a, const Term& b, std::size_t step, Place arena) const {
    const bool has_complex = is_complex(a.stored.dtype) || is_complex(b.stored.dtype);
    arena.offset += static_cast<std::int64_t>(route_.offsets[step]);
    Term term{{arena, half_intermediates(problem_, arithmetic_)
                          .value_or(has_complex ? complex_dtype(problem_.precision) : problem_.precision)}};
    for (std::int64_t stride = 1; const int mode : natural_order({&a, &b}, extents_, route_.modes[step]))
      term.strides.emplace_back(mode, std::exchange(stride, stride * extents_[mode]));
    return term;
  }

  const Problem& problem_;
  const Route& route_;
  Arithmetic arithmetic_;
  const Choosing& choosing_;
  Dims extents_;
};

/// Takes the steps of one slice again and again, with the operands and the totals moved on.
const char* add_slices(ScheduleBuilder& builder, const Problem& problem, const Route& route, const Pairs& pairs,
                       std::vector<Term> terms, const Term& totals) {
  struct Loop {
    std::int64_t count;
    /// What its last step adds to the number of the kind of slice.
    std::size_t edge = 0;
    /// For each array that has the mode, its number and the bytes that it moves.
    std::vector<std::pair<std::size_t, std::int64_t>> moves{};
  };
  terms.push_back(totals);
  std::map<int, Loop> loops;
  std::vector<Place> places;
  for (Term& term : terms) {
    for (const auto& [mode, stride] : term.strides) {
      const std::int64_t length = route.network.extents[mode];
      if (length == problem.indexing.extents[mode]) continue;
      const std::int64_t bytes = length * stride * static_cast<std::int64_t>(size_of(term.stored.dtype));
      loops.try_emplace(mode, Loop{divide_up(problem.indexing.extents[mode], length)})
          .first->second.moves.emplace_back(places.size(), bytes);
      term.stored.alignment = std::min(term.stored.alignment, alignment_of(static_cast<std::uintptr_t>(bytes)));
    }
    places.push_back(std::exchange(term.stored.place, {.buffer = places.size()}));
  }
  const Term slice_totals = terms.back();
  terms.pop_back();
  const char* provider = nullptr;
  std::vector<Pairs> kinds{pairs};
  for (auto& [mode, loop] : loops) {
    const std::int64_t rest = problem.indexing.extents[mode] % route.network.extents[mode];
    if (rest > 0) loop.edge = kinds.size();
    for (std::size_t i = 0; i < loop.edge; ++i) kinds.push_back(kinds[i].with_length(mode, rest));
  }
  Step all{.description = text("{:.0f} slices", route.slices), .run = {}};
  std::vector<std::vector<Step>> steps;
  for (const Pairs& kind : kinds) {
    const WorkspaceLayout before = builder.workspace();
    steps.push_back(builder.collect([&] {
      const char* own = kind.add(builder, terms, &slice_totals, slice_totals);
      if (provider == nullptr) provider = own;
    }));
    builder.workspace().release_since(before);
    all.list(steps.size() == 1 ? "in each" : "in a shorter one", steps.back());
  }
  all.run = [steps = std::move(steps), loops, places,
             count = static_cast<std::int64_t>(route.slices)](const Frame& frame) {
    const Coefficients adding{.alpha = static_cast<const Coefficients*>(frame.extra)->alpha, .beta = 1};
    std::vector<std::byte*> addresses(places.size());
    for (std::int64_t slice = 0; slice < count; ++slice) {
      std::ranges::transform(places, addresses.begin(), [&](Place place) { return frame[place]; });
      std::size_t kind = 0;
      for (std::int64_t rest = slice; const auto& [mode, loop] : loops) {
        for (const auto& [array, bytes] : loop.moves) addresses[array] += rest % loop.count * bytes;
        if (rest % loop.count + 1 == loop.count) kind += loop.edge;
        rest /= loop.count;
      }
      run_steps(steps[kind], {frame.context, addresses, frame.workspace, &adding});
    }
  };
  builder.add(std::move(all));
  return provider;
}

}  // namespace

void add_running_sum(ScheduleBuilder& builder, const Problem& problem, const Terms& terms,
                     const std::function<void(const Region& totals)>& add_terms) {
  const bool is_in_place = problem.d.dtype == totals_dtype(problem);
  const Region region = is_in_place ? Region{problem.d, terms.d.stored.place}
                                    : builder.temporary(totals_dtype(problem), problem.d.shape, problem.d.axis_order());
  const Term totals = Term::of(region, problem.indexing.output);
  add_empty_sum(builder, problem, totals, terms.addend());
  add_terms(region);
  if (!is_in_place)
    add_fold(builder,
             work_over(builder.device(), problem.indexing.extents, problem.precision, {&terms.d, nullptr, &totals}), 0);
}

Outcome add_contraction(ScheduleBuilder& builder, const Problem& problem, const ContractionOptions& options,
                        const Context& context) {
  const Terms terms = Terms::declare(builder, problem);
  const Network network = network_of(problem.indexing, problem.shapes());
  const Choosing choosing{context, options.provider, options.measure,
                          options.memory_limit.value_or(std::size_t{1} << 61)};
  const bool has_terms = !problem.indexing.extents.contains(0);
  const Dtype widest = half_intermediates(problem, options.arithmetic).value_or(totals_dtype(problem));
  const double for_totals =
      problem.d.dtype == totals_dtype(problem)
          ? 0
          : static_cast<double>(problem.d.size() * size_of(totals_dtype(problem)) + max_alignment);
  const Route route = find_route(network, options.path, has_terms ? static_cast<double>(size_of(widest)) : 0,
                                 static_cast<double>(choosing.memory_limit), for_totals);
  Outcome outcome{report_of(route.network, route.tree)};
  outcome.path.slices = static_cast<std::int64_t>(route.slices);
  outcome.path.multiplications *= has_terms ? route.slices : 0;

  const Pairs pairs(problem, route, options.arithmetic, choosing);
  if (!has_terms) {
    if (problem.d.size() > 0) add_empty_sum(builder, problem, terms.d, terms.addend());
  } else if (route.tree.empty()) {
    Work work = work_over(builder.device(), problem.indexing.extents, problem.precision,
                          {&terms.d, terms.addend(), &terms.inputs[0]});
    work.is_last = true;
    add_fold(builder, work, choosing.memory_limit);
  } else if (route.slices == 1) {
    outcome.provider = pairs.add(builder, terms.inputs, terms.addend(), terms.d);
  } else {
    add_running_sum(builder, problem, terms, [&](const Region& totals) {
      outcome.provider =
          add_slices(builder, problem, route, pairs, terms.inputs, Term::of(totals, problem.indexing.output));
    });
  }
  return outcome;
}

}  // namespace gnomon::tensor

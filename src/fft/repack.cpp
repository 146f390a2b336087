#include "fft/repack.hpp"

#include "core/format.hpp"
#include "core/memory.hpp"
#include "fft/hooks.hpp"
#include "fft/spectrum.hpp"

namespace gnomon::fft {
namespace {

/// Where the provider finds its input.
enum class Source : std::uint8_t { input, output, temporary };

struct Route {
  Source source;
  bool writes_output;  ///< Rather than a temporary.
  bool scales;         ///< The provider does, rather than a copy.
};

// From the fewest passes over memory to the most.
constexpr std::array<Route, 6> routes{{{Source::input, true, true},
                                       {Source::input, true, false},
                                       {Source::output, true, false},
                                       {Source::input, false, false},
                                       {Source::temporary, true, false},
                                       {Source::temporary, false, false}}};

bool is_open(const Route& route, const Pass& pass, bool any_spectrum) {
  const Spec& input = pass.input.spec;
  const Spec& output = pass.output.spec;
  if (route.source == Source::input && !any_spectrum) {
    const bool can_rewrite = pass.input_is_scratch && pass.prolog == nullptr && !pass.is_padded();
    if (!can_rewrite || input.dtype != pass.input_dtype()) return false;
  }
  if (route.source == Source::output) {
    if (pass.kind != Kind::c2c || pass.is_in_place() || pass.epilog != nullptr) return false;
    if (output.dtype != pass.output_dtype() || (pass.is_padded() && !output.is_dense())) return false;
  }
  const bool scaled_by_packing = route.source != Source::input && pass.prolog == nullptr;
  if (route.scales || !route.writes_output || scaled_by_packing) return true;
  // What is left of the scale is applied to the output, which is too late for an epilog or for a narrow type.
  if (pass.scale == 1) return route.source != Source::input;
  return pass.epilog == nullptr && output.dtype == pass.output_dtype();
}

/// What the provider is asked to do on this route.
Pass routed(ScheduleBuilder& builder, const Route& route, const Pass& pass) {
  Pass inner = pass;
  if (!route.scales) inner.scale = 1;
  if (route.source != Source::input) {
    inner.input = route.source == Source::output
                      ? pass.output
                      : builder.temporary(pass.input_dtype(), pass.input_shape(), packed_order(pass));
    inner.input_is_scratch = true;
    inner.prolog = nullptr;
  }
  if (!route.writes_output) {
    const bool in_place = route.source == Source::temporary && pass.kind == Kind::c2c;
    inner.output =
        in_place ? inner.input : builder.temporary(pass.output_dtype(), pass.output.spec.shape, packed_order(pass));
    inner.epilog = nullptr;
  }
  return inner;
}

/// Fills the provider's input, and returns the scale that is left to apply.
double add_packing(ScheduleBuilder& builder, const Pass& pass, const Region& packed, double scale, bool may_scale) {
  if (pass.is_padded()) builder.zero(packed);
  const Region filled = packed.corner(pass.input.spec.shape);
  if (pass.prolog != nullptr) {
    add_prolog(builder, *pass.prolog, pass.input, filled);
    return scale;
  }
  builder.copy("repack", pass.input, filled, may_scale ? scale : 1);
  return may_scale ? 1 : scale;
}

bool try_route(ScheduleBuilder& builder, const Provider& provider, const Route& route, const Pass& pass) {
  const bool any_spectrum = pass.kind != Kind::c2r || provider.takes_any_spectrum(pass);
  if (!is_open(route, pass, any_spectrum)) return false;
  const Pass inner = routed(builder, route, pass);
  std::optional<Step> step = provider.build(inner, builder);
  if (!step) return false;

  double scale = route.scales ? 1 : pass.scale;
  if (route.source != Source::input) scale = add_packing(builder, pass, inner.input, scale, route.writes_output);
  if (!any_spectrum) add_make_hermitian(builder, inner);
  builder.add(std::move(*step));
  if (route.writes_output) {
    if (scale != 1) builder.copy("normalise", pass.output, pass.output, scale);
  } else if (pass.epilog != nullptr) {
    add_epilog(builder, *pass.epilog, inner.output, pass.output, scale);
  } else {
    builder.copy("repack", inner.output, pass.output, scale);
  }
  return true;
}

}  // namespace

Dims packed_order(const Pass& pass) {
  Dims order;
  for (const std::int64_t axis : pass.output.spec.axis_order()) {
    if (!pass.axes.contains(axis)) order.push_back(axis);
  }
  for (const std::int64_t axis : pass.axes) order.push_back(axis);
  return order;
}

void add_pass(ScheduleBuilder& builder, const Provider& provider, const Pass& pass) {
  if (builder.device().is_cpu()) require_host_memory(builder.operation(), pass.table_bytes());
  const WorkspaceLayout before = builder.workspace();
  for (const Route& route : routes) {
    if (builder.attempt([&] { return try_route(builder, provider, route, pass); })) {
      builder.workspace().release_since(before);
      return;
    }
  }
  fail<LibraryError>("{}: provider '{}' cannot do the {}", builder.operation(), provider.name(), pass.describe());
}

}  // namespace gnomon::fft

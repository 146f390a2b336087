#include "matmul/finish.hpp"

#include "core/format.hpp"
#include "cuda/parallel_loads.hpp"
#include "matmul/epilog_problem.hpp"

namespace gnomon::linalg {
namespace {

Role auxiliary_role(const Work& work) { return is_gradient(work.activation) ? Role::recorded : Role::auxiliary; }

double largest_of(Dtype dtype) {
  switch (dtype) {
    case Dtype::float4_e2m1: return 6;
    case Dtype::float8_e4m3: return 448;
    case Dtype::float8_e5m2: return 57344;
    default: return 0;
  }
}

FinishFunction plan_gpu_finish(const Work& work) {
  layout::ElementLaunch launch = gpu_finish_launch(work);
  auto kernel = cuda::ParallelLoads::load(work[Role::d].spec.device, std::exchange(launch.source, {}));
  return [kernel, launch](const Context& context, const kernels::FinishArguments& arguments) {
    kernel.get()->launch(context, launch.blocks, launch.threads, {launch.indexer.words.data(), &arguments});
  };
}

void add_step(ScheduleBuilder& builder, const Work& work, double limit) {
  ByRole<std::optional<Place>> places;
  std::string parts;
  for (std::size_t role = 0; role < role_names.size(); ++role) {
    const std::optional<Region>& region = work.regions.all.at(role);
    if (!region) continue;
    places.all.at(role) = region->place;
    if (role > static_cast<std::size_t>(Role::b)) parts += text("{}{}", parts.empty() ? "" : ", ", role_names.at(role));
  }
  builder.add({.description = text("finish in one pass{}, over {}",
                                   work.activation != Activation::none ? " with the activation" : "", parts),
               .run = [run = builder.device().is_cpu() ? plan_cpu_finish(work) : plan_gpu_finish(work), places, limit,
                       auxiliary = auxiliary_role(work)](const Frame& frame) {
                 const auto at = [&](Role role) -> void* { return places[role] ? frame[*places[role]] : nullptr; };
                 const auto scale = [&](Role role) { return static_cast<const float*>(at(role)); };
                 const std::complex<double> beta = static_cast<const Coefficients*>(frame.extra)->beta;
                 run(*frame.context,
                     {at(Role::d),
                      at(Role::a),
                      at(Role::c),
                      at(Role::bias),
                      at(auxiliary),
                      {scale(Role::a_scale), scale(Role::b_scale), scale(Role::c_scale), scale(Role::d_scale)},
                      static_cast<float*>(at(Role::amax)),
                      {beta.real(), beta.imag()},
                      limit});
               }});
}

/// The CPU's loops take one dtype, so the others are converted around them.
void add_converted(ScheduleBuilder& builder, Work work, double limit) {
  const Dtype dtype = work[Role::a].spec.dtype;
  const bool flags = uses_mask(work.activation);
  for (const Role role : {Role::c, Role::bias, Role::recorded}) {
    if (work.has(role) && (role != Role::recorded || !flags)) work.regions[role] = builder.as_plain(work[role], dtype);
  }
  const Work given = work;
  if (work[Role::d].spec.dtype != dtype || work[Role::d].spec.alignment < size_of(dtype))
    work.regions[Role::d] = work[Role::a];
  const bool converts_auxiliary = work.has(Role::auxiliary) && !flags && work[Role::auxiliary].spec.dtype != dtype;
  if (converts_auxiliary)
    work.regions[Role::auxiliary] = builder.temporary(dtype, work[Role::a].spec.shape, work[Role::a].spec.axis_order());
  add_step(builder, work, limit);
  for (const Role role : {Role::auxiliary, Role::d}) {
    if (work.has(role) && work[role].place != given[role].place) builder.copy("convert", work[role], given[role]);
  }
}

}  // namespace

layout::Loops finish_loops(const Work& work) {
  const Dims& shape = work[Role::d].spec.shape;
  const auto strides = [&](Role role) {
    return work.has(role) ? work[role].spec.strides : Dims::filled(shape.size(), 0);
  };
  return layout::loops_over(shape, {strides(Role::d), strides(Role::a), strides(Role::c), strides(Role::bias),
                                    strides(auxiliary_role(work))});
}

layout::ElementLaunch gpu_finish_launch(const Work& work) {
  const auto type = [&](Role role) { return work.has(role) ? layout::element_type(work[role].spec) : "float"; };
  const auto is_conjugated = [&](Role role) { return work.has(role) && work[role].spec.conjugate; };
  const std::string config =
      text(R"(#include <matmul/kernels/finish.cuh>
struct Config {{
  using Accumulator = {};
  using Real = {};
  using D = {};
  using C = {};
  using Bias = {};
  using Auxiliary = {};
  static constexpr auto activation = static_cast<gnomon::kernels::Nonlinearity>({});
  static constexpr bool has_c = {}, conjugate_c = {}, has_bias = {}, conjugate_bias = {}, keeps_auxiliary = {}, has_amax = {};
}};)",
           type(Role::a), cuda::device_type(real_dtype(work[Role::a].spec.dtype)), type(Role::d), type(Role::c),
           type(Role::bias), type(auxiliary_role(work)), static_cast<int>(work.activation), work.has(Role::c),
           is_conjugated(Role::c), work.has(Role::bias), is_conjugated(Role::bias), work.has(Role::auxiliary),
           work.has(Role::amax));
  return layout::elementwise_launch("gnomon_finish_product", config, "Finish<Config>", finish_loops(work), 5,
                                    "FinishArguments");
}

void add_finish(ScheduleBuilder& builder, Work work) {
  work.regions[Role::b].reset();
  work.regions[Role::bias_gradient].reset();
  const double limit = largest_of(work[Role::d].spec.dtype);
  if (builder.device().is_cpu()) {
    add_converted(builder, std::move(work), limit);
  } else {
    add_step(builder, work, limit);
  }
}

}  // namespace gnomon::linalg

#include <limits>

#include "core/format.hpp"
#include "core/os.hpp"
#include "fft/fftw_library.hpp"
#include "fft/provider.hpp"
#include "layout/loops.hpp"
#include "plan/native.hpp"

namespace gnomon::fft {
namespace {

constexpr std::int64_t points_worth_a_thread = 1 << 14;

/// FFTW's plans share tables, so destroying one needs the lock as much as making one.
os::ForkSafeMutex& planner_mutex() {
  static auto* const mutex = new os::ForkSafeMutex;
  return *mutex;
}
[[maybe_unused]] const auto& planner_mutex_at_load = planner_mutex();

unsigned flags_for(const Pass& pass) {
  unsigned flags = fftw::estimate;
  if (std::min(pass.input.spec.alignment, pass.output.spec.alignment) < planned_alignment) flags |= fftw::unaligned;
  if (pass.is_in_place()) return flags;
  return flags | (pass.kind == Kind::c2r && pass.input_is_scratch ? fftw::destroy_input : fftw::preserve_input);
}

/// Null if the library cannot do the pass.
void* make_plan(const fftw::Interface& api, const Pass& pass, int threads) {
  const Spec& input = pass.input.spec;
  const Spec& output = pass.output.spec;
  std::vector<fftw::Dimension> axes;
  for (std::size_t i = 0; i < pass.axes.size(); ++i) {
    axes.push_back({pass.lengths[i], input.strides[pass.axes[i]], output.strides[pass.axes[i]]});
  }
  std::vector<fftw::Dimension> batch;
  for (const layout::Loop& loop : layout::loops_over(output.shape, {output.strides, input.strides}, pass.axes)) {
    if (loop.extent > 1) batch.insert(batch.begin(), {loop.extent, loop.strides[1], loop.strides[0]});
  }
  // An estimated plan never touches its arrays. It notes only their alignment and whether they are the same.
  alignas(max_alignment) static std::array<std::byte, 2 * max_alignment> stand_ins;
  void* from = stand_ins.data();
  void* to = pass.is_in_place() ? from : stand_ins.data() + max_alignment;
  const auto rank = static_cast<int>(axes.size());
  const auto batch_rank = static_cast<int>(batch.size());

  const std::lock_guard lock(planner_mutex());
  const int programs_threads = api.planner_threads != nullptr ? api.planner_threads() : 0;
  if (programs_threads != 0) api.set_planner_threads(threads);
  void* plan = pass.kind == Kind::c2c ? api.plan_c2c(rank, axes.data(), batch_rank, batch.data(), from, to,
                                                     static_cast<int>(pass.direction), flags_for(pass))
                                      : (pass.kind == Kind::r2c ? api.plan_r2c : api.plan_c2r)(
                                            rank, axes.data(), batch_rank, batch.data(), from, to, flags_for(pass));
  if (programs_threads != 0) api.set_planner_threads(programs_threads);
  return plan;
}

bool has_positive_strides(const Spec& spec) {
  return std::ranges::all_of(spec.strides, [](std::int64_t stride) { return stride > 0; });
}

class Fftw final : public Provider {
 public:
  [[nodiscard]] std::string_view name() const override { return "fftw"; }
  [[nodiscard]] std::size_t max_axes() const override { return 3; }
  [[nodiscard]] bool takes_any_spectrum(const Pass& pass) const override {
    return library_.is_fftw_itself && pass.axes.size() == 1;
  }

  [[nodiscard]] std::optional<Step> build(const Pass& pass, ScheduleBuilder& builder) const override {
    if (!pass.is_plain() || pass.prolog != nullptr || pass.epilog != nullptr) return std::nullopt;
    // FFTW's planner crashes on some outputs with negative strides. The other libraries take none at all.
    if (!has_positive_strides(pass.output.spec)) return std::nullopt;
    if (!library_.is_fftw_itself && !has_positive_strides(pass.input.spec)) return std::nullopt;

    const fftw::Interface& api =
        pass.precision == Dtype::float32 ? library_.single_precision : library_.double_precision;
    const auto threads = static_cast<int>(
        std::clamp<std::int64_t>(pass.output.spec.size() / points_worth_a_thread, 1, builder.threads()));
    void* made = make_plan(api, pass, threads);
    if (made == nullptr) return std::nullopt;
    const std::shared_ptr<void> plan(made, [&api](void* unused) {
      const std::lock_guard lock(planner_mutex());
      api.destroy_plan(unused);
    });
    auto* const execute = pass.kind == Kind::c2c   ? api.execute_c2c
                          : pass.kind == Kind::r2c ? api.execute_r2c
                                                   : api.execute_c2r;
    const auto run = [plan, execute, from = pass.input.place, to = pass.output.place](const Frame& frame) {
      fftw::limit_threads(frame.context->threads());
      execute(plan.get(), frame[from], frame[to]);
      fftw::limit_threads(std::numeric_limits<int>::max());
    };
    const auto handles = [plan] {
      return bindings::NativeStep{
          .library = "nvpl.fft", .handles = {{"plan", reinterpret_cast<std::uintptr_t>(plan.get())}}, .owner = plan};
    };
    return Step{.description = "FFTW: " + pass.describe(),
                .run = NativeRun{run, {pass.input.place, pass.output.place}, handles},
                .footprint = (std::size_t{64} << 10) + pass.table_bytes()};
  }

 private:
  const fftw::Installation& library_ = fftw::installation();
};

}  // namespace

const Provider& fftw_provider() {
  static const auto* const provider = new Fftw;
  return *provider;
}

LibraryStatus fftw_status() {
  return status_of("FFTW", [] { return fftw::installation().library; });
}

}  // namespace gnomon::fft

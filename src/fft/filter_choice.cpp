#include "fft/filter_choice.hpp"

#include "core/format.hpp"
#include "cuda/jit.hpp"

namespace gnomon::fft {

FilterChoice add_fused_or_separate(ScheduleBuilder& builder, std::string_view forced, std::string_view obstacle,
                                   const std::function<bool()>& try_fused, const std::function<void()>& add_separate) {
  const bool on_cpu = builder.device().is_cpu();
  if (forced != "separate" && builder.attempt(try_fused)) {
    return {true, !forced.empty() ? "as asked" : on_cpu ? "each line stays in cache" : "each line stays on chip"};
  }
  const std::string_view why =
      on_cpu || forced == "separate" || cuda::can_compile() ? obstacle : "NVRTC is not installed";
  if (forced == "fused") fail<ValueError>("{}: provider 'fused' cannot be used: {}", builder.operation(), why);
  add_separate();
  return {false, std::string(forced.empty() ? why : "as asked")};
}

}  // namespace gnomon::fft

#pragma once

// Prologs and epilogs: their checks, their device code, and the steps that apply them where a provider cannot.

#include <gnomon/fft/hook.hpp>

#include "cuda/jit.hpp"
#include "plan/builder.hpp"

namespace gnomon::fft {

enum class HookRole : std::uint8_t { prolog, epilog };

/// What Frame::extra points to while a transform runs.
struct Callables {
  const Hook::Callable* prolog;
  const Hook::Callable* epilog;
};

/// Throws unless `hook` is absent or can see the elements of `operand` on its device.
void require_usable(std::string_view operation, HookRole role, const Hook& hook, const Spec& operand);

/// Appends the hook to a kernel's source, as the type `Prolog` or `Epilog`: a kernels::Callback, or for a null hook a
/// kernels::NoCallback.
void add_hook_code(cuda::KernelSource& source, HookRole role, const Hook* hook, Dtype dtype);

/// The hook as cuFFT takes it.
std::string hook_lto_ir(HookRole role, const Hook& hook, Dtype dtype, int architecture);

/// destination = prolog(source), where `source` is the caller's array.
void add_prolog(ScheduleBuilder& builder, const Hook& hook, const Region& source, const Region& destination);
/// destination = epilog(scale * source), where `destination` is the caller's array and `source` a temporary.
void add_epilog(ScheduleBuilder& builder, const Hook& hook, const Region& source, const Region& destination,
                double scale);

}  // namespace gnomon::fft

#include "core/format.hpp"
#include "fft/hooks.hpp"

namespace gnomon::fft {
namespace {

/// Every hook takes the form of a cuFFT callback, so that cuFFT and our kernels can both call it.
struct Callback {
  std::string name;
  std::string element;

  Callback(HookRole role, Dtype dtype) {
    const bool wide = real_dtype(dtype) == Dtype::float64;
    name = text("cufftJITCallback{}{}{}", role == HookRole::prolog ? "Load" : "Store", wide ? "Double" : "",
                is_complex(dtype) ? "Complex" : "Real");
    element = text("{}{}", wide ? "double" : "float", is_complex(dtype) ? "2" : "");
  }
};

std::string callback_code(HookRole role, const Hook& hook, Dtype dtype) {
  const auto [name, element] = Callback(role, dtype);
  const bool loads = role == HookRole::prolog;
  const std::string signature =
      loads ? text("__device__ {} {}(void* base, unsigned long long at, void* info, void*)", element, name)
            : text("__device__ void {}(void* base, unsigned long long at, {} value, void* info, void*)", name, element);
  if (hook.form == Hook::Form::lto_ir) return signature + ";\n";
  return text(
      R"(static __device__ __forceinline__ auto {0}_value(const {1} x, const long long offset, const {1}* data) {{
  using T = {1};
  return gnomon::kernels::convert<T>(
#line 1 "{0}"
{2}
  );
}}
{3} {{
  using gnomon::device::detail::bits_as;
  using T = {1};
  {4};
}}
)",
      loads ? "prolog" : "epilog", cuda::device_type(dtype), hook.code, signature,
      loads ? text("return bits_as<{}>(prolog_value(((const T*)base)[(long long)at], at, (const T*)info))", element)
            : "((T*)base)[(long long)at] = epilog_value(bits_as<T>(value), at, (const T*)info)");
}

constexpr std::string_view preamble = "#include <fft/kernels/hooks.cuh>\n";

}  // namespace

void require_usable(std::string_view operation, HookRole role, const Hook& hook, const Spec& operand) {
  if (!hook) return;
  const char* name = role == HookRole::prolog ? "prolog" : "epilog";
  const bool is_callable = hook.form == Hook::Form::callable;
  if (is_callable != operand.device.is_cpu()) {
    fail<ValueError>("{}: the {} is {}, but the transform is to run on {}", operation, name,
                     is_callable ? "a callable for the CPU" : "code for the GPU", operand.device);
  }
  if (is_callable ? !hook.call : hook.code.empty()) fail<ValueError>("{}: the {} is empty", operation, name);
  const Dtype part = real_dtype(operand.dtype);
  if (part != Dtype::float32 && part != Dtype::float64) {
    fail<TypeError>("{}: the {} would see {} elements; expected float32, float64, complex64 or complex128", operation,
                    name, operand.dtype);
  }
  if (is_callable && hook.dtype != operand.dtype) {
    fail<TypeError>("{}: the {} takes {}, but would see {} elements", operation, name, hook.dtype, operand.dtype);
  }
  if (!is_callable && operand.conjugate) {
    fail<ValueError>(
        "{}: the {} reads memory, which for a conjugated view holds other values; resolve the conjugate first",
        operation, name);
  }
  if (!is_callable && operand.alignment < size_of(operand.dtype) && operand.size() > 0) {
    fail<ValueError>("{}: the {} needs {} elements aligned to {} bytes, but they are aligned to {}", operation, name,
                     operand.dtype, size_of(operand.dtype), operand.alignment);
  }
}

void add_hook_code(cuda::KernelSource& source, HookRole role, const Hook* hook, Dtype dtype) {
  const char* type = role == HookRole::prolog ? "Prolog" : "Epilog";
  source.code += preamble;
  if (hook == nullptr) {
    source.code += text("using {} = gnomon::kernels::NoCallback;\n", type);
    return;
  }
  const auto [name, element] = Callback(role, dtype);
  source.code += callback_code(role, *hook, dtype);
  source.code += text("using {} = gnomon::kernels::Callback<{}, {}>;\n", type, element, name);
  if (hook->form == Hook::Form::lto_ir) source.linked.push_back(hook->code);
}

std::string hook_lto_ir(HookRole role, const Hook& hook, Dtype dtype, int architecture) {
  if (hook.form == Hook::Form::lto_ir) return hook.code;
  return cuda::compile_to_lto_ir(std::string(preamble) + callback_code(role, hook, dtype), architecture);
}

}  // namespace gnomon::fft

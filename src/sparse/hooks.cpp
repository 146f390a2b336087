#include "sparse/hooks.hpp"

#include "core/format.hpp"
#include "core/geometry.hpp"
#include "core/promotion.hpp"
#include "sparse/kernels/transform.cuh"
#include "sparse/structure.hpp"

namespace gnomon::sparse {

void require_usable(const char* operation, const char* name, const Hook& function, Device device, Dtype dtype) {
  if (!function) return;
  const bool is_callable = function.form == Hook::Form::callable;
  if (is_callable != device.is_cpu()) {
    fail<ValueError>("{}: {} is {}, but the work is on {}; a GPU takes an expression or LTO-IR, and the CPU a callable",
                     operation, name, is_callable ? "a callable" : "code for a GPU", device);
  }
  if (is_callable ? !function.call : function.code.empty()) fail<ValueError>("{}: {} is empty", operation, name);
  if (is_callable && function.dtype != dtype)
    fail<TypeError>("{}: {} takes {}, but the work is in {}", operation, name, function.dtype, dtype);
}

DeviceFunction link_function(const Hook& function, const char* symbol, Dtype dtype, cuda::KernelSource& source,
                             int indices, Dtype index_dtype) {
  if (function.form != Hook::Form::lto_ir) return {"", function ? text("converted<T>((\n{}\n))", function.code) : "x"};
  source.linked.push_back(function.code);
  // As Numba has it, a complex number goes in as its two parts.
  const std::string part = cuda::device_type(real_dtype(dtype));
  std::string parameters = is_complex(dtype) ? text("{0}, {0}", part) : part;
  std::string arguments = is_complex(dtype) ? "x.re, x.im" : "x";
  for (int i = 0; i < indices; ++i) {
    parameters += ", " + cuda::device_type(index_dtype);
    arguments += text(", index[{}]", i);
  }
  return {text("extern \"C\" __device__ T {}({});\n", symbol, parameters), text("::{}({})", symbol, arguments)};
}

cuda::KernelSource transform_kernel(const Tensor& tensor, const Hook& function, Dtype stored) {
  cuda::KernelSource source{.name = "gnomon_transform", .code{}};
  const DeviceFunction linked = link_function(function, "apply", accumulator_for(stored), source,
                                              function.takes_index ? tensor.format().rank() : 0, tensor.index_dtype());
  source.code = text(R"(#include <sparse/kernels/transform.cuh>
using namespace gnomon::kernels::sparse;
using T = {};
{}struct Shaped {{ {} }};
extern "C" __global__ void gnomon_transform(const __grid_constant__ Transform operation, Long count, int each) {{
  operation.over<{}, T>(Shaped{{}}, stretch_of_thread(count, each), [](T x, const Long* index) {{ return {}; }});
}}
)",
                     cuda::device_type(accumulator_for(stored)), linked.declaration,
                     shape_code(Decoded::shape_for(*tensor.structure())), cuda::device_type(stored), linked.call);
  return source;
}

void transform(const Context& context, const Tensor& tensor, const Hook& function) {
  require_here(context, "transform", "the tensor", tensor);
  if (!is_floating(tensor.dtype()))
    fail<TypeError>("transform: the values are {}; expected a floating type", tensor.dtype());
  if (!function) fail<ValueError>("transform: there is no function");
  const Dtype compute = accumulator_for(tensor.dtype());
  require_usable("transform", "the function", function, context.device(), compute);
  const View values = tensor.mutable_values();
  require_writable("transform", "the array of values", values.spec());
  if (tensor.stored() == 0) return;

  const bool on_cpu = context.device().is_cpu();
  const Storage working = plain(context, values, on_cpu ? compute : values.dtype());
  const Decoded decoded(context, *tensor.structure());
  const ops::Transform operation{decoded.arrays, const_cast<void*>(working.view().data()),
                                 function.takes_index || function.form == Hook::Form::expression};
  if (on_cpu) {
    with_element_type(compute, [&]<class T>(T /*type*/) {
      parallel_for(context.threads(), tensor.stored(), items_worth_a_thread,
                   [&](std::int64_t begin, std::int64_t end, int) {
                     std::vector<std::int64_t> copied(tensor.format().rank());
                     operation.over<T, T>(ops::GivenShape{decoded.shape}, {begin, end, 1}, [&](T x, const Long* index) {
                       std::copy_n(index, copied.size(), copied.begin());
                       function.call(&x, copied);
                       return x;
                     });
                   });
    });
  } else {
    launch_operation(context, *cuda::Kernel::load(context.device(), transform_kernel(tensor, function, values.dtype())),
                     tensor.stored(), &operation);
  }
  if (working.view().data() != values.data()) copy(context, working.view(), values);
}

}  // namespace gnomon::sparse

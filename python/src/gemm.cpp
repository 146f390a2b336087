#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>

#include <gnomon/gemm_operands.hpp>
#include <gnomon/jit.hpp>

#include "bindings.hpp"
#include "casters.hpp"

namespace gnomon::python {
namespace {

/// An address, a dtype, a shape, strides in elements, and whether the product takes it row-major.
using RawOperand = std::tuple<std::uintptr_t, std::string, Dims, Dims, bool>;

nb::bytes gemm_operands(const RawOperand& a, const RawOperand& b, int gpu, bool suits_hopper) {
  const auto view_of = [&](const RawOperand& operand) {
    const auto& [address, dtype, shape, strides, by_rows] = operand;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return ConstView(reinterpret_cast<const void*>(address), {dtype_named(dtype), shape, strides, Device::cuda(gpu)});
  };
  const auto order_of = [](const RawOperand& operand) {
    return std::get<bool>(operand) ? device::Order::row_major : device::Order::column_major;
  };
  const ConstView left = view_of(a);
  const ConstView right = view_of(b);
  const auto sources = device::detail::describe_operands(
      left, right, {left.dtype(), right.dtype(), order_of(a), order_of(b), suits_hopper});
  return nb::bytes(&sources, sizeof sources);
}

std::pair<nb::bytes, std::string> compile_kernel(const std::string& code, const std::string& name, int architecture) {
  const jit::Binary binary = [&] {
    const nb::gil_scoped_release released;
    return jit::compile({.name = name, .code = code}, architecture);
  }();
  return {nb::bytes(binary.cubin.data(), binary.cubin.size()), binary.symbol};
}

int gemm_storage_size(int m, int n, int threads) {
  const auto grid = device::detail::spread_warps(m, n, threads / 32);
  return 4 * grid.patch_rows * grid.patch_columns;
}

}  // namespace

void bind_gemm(nb::module_& module) {
  module.def("gemm_operands", gemm_operands);
  module.def("gemm_storage_size", gemm_storage_size);
  module.def("gemm_threads", device::detail::suggested_threads);
  module.def("gemm_group_rows", device::detail::group_rows);
  module.def("gemm_leading", device::suggested_leading);
  module.def("compile_kernel", compile_kernel);
}

}  // namespace gnomon::python

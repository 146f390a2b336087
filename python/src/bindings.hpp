#pragma once

#include "casters.hpp"

namespace gnomon::python {

void bind_runtime(nb::module_& module);
void bind_exported(nb::module_& module);
void bind_operands(nb::module_& module);
void bind_fft(nb::module_& module);
void bind_filter(nb::module_& module);
void bind_matmul_factors(nb::module_& module);
void bind_matmul_request(nb::module_& module);
void bind_matmul(nb::module_& module);
void bind_dense_tasks(nb::module_& module);
void bind_dense(nb::module_& module);
void bind_sparse_format(nb::module_& module);
void bind_sparse_layout(nb::module_& module);
void bind_sparse_tensor(nb::module_& module);
void bind_sparse_matmul(nb::module_& module);
void bind_sparse_solver(nb::module_& module);
void bind_tensor(nb::module_& module);
void bind_tensor_blocks(nb::module_& module);
void bind_random(nb::module_& module);
void bind_device(nb::module_& module);
void bind_gemm(nb::module_& module);
void bind_distributed(nb::module_& module);
void bind_native(nb::module_& module);

}  // namespace gnomon::python

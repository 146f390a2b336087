"""The device function of a `Solver`."""

from typing import Any

import numpy as np

from ._checks import C_TYPES, check_in_kernel, one_of
from ._code import DeviceFunction
from ._solver import Solver, batch_strides, least_leading_dimension
from ._solver_functions import FUNCTIONS, MATRICES
from .common_cuda import Code, parse_code_type
from .types import Complex


def parameter_names(solver: Solver, with_leading_dimensions: bool) -> list[str]:
    names = []
    for name in solver._operands:
        names += [name, f"ld{name}"] if with_leading_dimensions and name in MATRICES else [name]
    return names


def _c_type(dtype: Any) -> str:
    if isinstance(dtype, Complex):
        return f"gd::Complex<{C_TYPES[dtype.real_dtype]}>"
    return "int" if dtype is np.int32 else C_TYPES[dtype]


def _options(solver: Solver) -> dict[str, object]:
    """What the braces in a function's code stand for."""
    form = {"transposed": "transposed", "conj_transposed": "adjoint"}.get(solver.transpose_mode, "plain")
    is_right, is_upper = solver.side == "right", solver.fill_mode == "upper"
    # X op(A) = B is op(A^T) X^T = B^T. C Q is the transpose of Q^T C^T, and C Q^H the adjoint of Q C^H.
    q_form = ("transposed" if form == "plain" else "plain") if is_right else form
    return {
        "m": solver.m,
        "k": solver.k,
        "form": f"gd::Form::{form}",
        "ipiv": "ipiv" if "ipiv" in solver._operands else "nullptr",
        "as_lower": ".adjoint()" * is_upper,
        "triangle": f"gd::Triangle::{solver.fill_mode}",
        "diagonal": f"gd::Diagonal::{'unit' if solver.diag == 'unit' else 'stored'}",
        "turned": ".transposed()" * is_right,
        "turned_triangle": f"gd::Triangle::{'upper' if is_upper != is_right else 'lower'}",
        "q_form": f"gd::Form::{q_form}",
        "q_turned": (".adjoint()" if form == "adjoint" else ".transposed()") * is_right,
        "with_vectors": int(solver.job != "no_vectors"),
        "start_vectors": "set_identity(team, v);" * (solver.job == "all_vectors"),
        "v": "v" if "v" in solver._operands else f"View(d, 0, {solver.m}, 0, gd::Order::column_major)",
    }


def _operand_of_one(solver: Solver, name: str, with_leading_dimensions: bool) -> str:
    if (index := MATRICES.get(name)) is None:
        return f"auto* const {name} = all_{name} + index * {solver._batch_stride(name)};"
    shape, order = solver._shapes[index], solver.arrangement[index]
    ld = f"ld{name}" if with_leading_dimensions else solver.leading_dimensions[index]
    lines = batch_strides(shape, order, 1)[0]
    in_cpp = "gd::Order::row_major" if order == "row_major" else "gd::Order::column_major"
    made = f"const View {name}(all_{name} + index * {lines} * {ld}, {shape[0]}, {shape[1]}, {ld}, {in_cpp});"
    least = least_leading_dimension(shape, order)
    check = check_in_kernel(f"{ld} >= {least}", f"{solver.function}: {ld} must be at least {least}")
    return check * with_leading_dimensions + made


def solver_function(solver: Solver, with_leading_dimensions: bool, integer: str = "int") -> DeviceFunction:
    parameters = tuple(
        (f"{_c_type(solver._element_type(name))}*", f"all_{name}") if name in solver._operands else (integer, name)
        for name in parameter_names(solver, with_leading_dimensions)
    )
    x, y, z = solver.block_dim
    fits = f"blockDim.x == {x} && blockDim.y == {y} && blockDim.z == {z}"
    thread = "threadIdx.x" + f" + {x} * (threadIdx.y + {y} * threadIdx.z)" * (y * z > 1)
    lines = [
        check_in_kernel(fits, f"{solver.function}: launch with the solver's block_dim, {(x, y, z)}"),
        "using namespace gd::in_place;",
        f"for_each_matrix<{solver.block_size}, {solver.batches_per_block}>({thread},",
        "[&](const auto& team, int index) {",
        *(_operand_of_one(solver, name, with_leading_dimensions) for name in solver._operands),
        "int status = 0;" * ("info" in solver._operands),
        FUNCTIONS[solver.function].code.format(**_options(solver)),
        "if (team.leads()) *info = status;" * ("info" in solver._operands),
        "});",
    ]
    return DeviceFunction(solver.function, ("gnomon/device/solver/in_place/eigh.cuh",), parameters, "\n".join(lines))


def compile_solver_execute(solver: Solver, code_type: Any, execution_api: str) -> tuple[Code, str]:
    """The LTO-IR and the name of an `extern "C"` function that takes a pointer for each argument of `execute`."""
    operation = "compile_solver_execute"
    if not isinstance(solver, Solver):
        raise TypeError(f"{operation}: solver is {solver!r}; expected a Solver")
    one_of(operation, "execution_api", execution_api, ("compiled_leading_dim", "runtime_leading_dim"))
    function = solver_function(solver, execution_api == "runtime_leading_dim", "const int&")
    return function.compile(parse_code_type(operation, code_type))

"""The C++ that stands behind a `Matmul`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .. import _core
from ._checks import C_TYPES, one_of
from ._code import DeviceFunction
from ._matmul import Matmul
from .common import Layout
from .common_cuda import Code, parse_code_type
from .types import Complex

HEADERS = ("gnomon/device/gemm.cuh",)
_INTEGERS = {1: "char", 2: "short", 4: "int", 8: "long long"}


def c_type(dtype: Any) -> str:
    if isinstance(dtype, Complex):
        return f"gd::Complex<{c_type(dtype.real_dtype)}>"
    plain = np.dtype(dtype)
    if plain.kind == "f":
        return C_TYPES[plain.type]
    return f"{'unsigned' if plain.kind == 'u' else 'signed'} {_INTEGERS[plain.itemsize]}"


def widest_type(*dtypes: Any) -> Any:
    """To compute in: as wide as any of them, and 32 bits at least. Integers wrap, so the last one's width is enough."""
    parts = [np.dtype(dtype.real_dtype if isinstance(dtype, Complex) else dtype) for dtype in dtypes]
    if all(part.kind in "iu" for part in parts):
        return parts[-1].type if parts[-1].itemsize >= 4 else np.int32
    real = np.result_type(np.float32, *parts).type
    return Complex(real) if any(isinstance(dtype, Complex) for dtype in dtypes) else real


def sum_type(mm: Matmul) -> Any:
    return widest_type(mm.a_value_type, mm.b_value_type, mm.c_value_type)


def _order(mm: Matmul, operand: str) -> str:
    return f"gd::Order::{'row' if mm.is_row_major[operand] else 'column'}_major"


def hopper_depth(mm: Matmul) -> int | None:
    """The least number of terms in a stage, from k up, with which a pipeline suits Hopper, if there is one."""
    kind = mm.a_value_type
    along_sums = mm.is_row_major["a"] and not mm.is_row_major["b"]
    suits_types = (kind, sum_type(mm)) == (np.float16, np.float32) or (
        kind in (np.int8, np.uint8) and sum_type(mm) == np.int32 and along_sums
    )
    if not suits_types or kind != mm.b_value_type or _core.gemm_group_rows(*mm.c_dim, mm.working_threads) == 0:
        return None
    return mm.size[2] + -mm.size[2] % (128 // mm.item_bytes("a"))


def share_sums(first: Matmul, second: Matmul) -> bool:
    """Whether each thread holds the same sums in both."""
    forms = [(mm.c_dim, mm.block_dim, is_for_hopper(mm) and hopper_depth(mm) is not None) for mm in (first, second)]
    return forms[0] == forms[1]


def is_for_hopper(mm: Matmul) -> bool:
    return mm.with_pipeline and mm.sm == (9, 0, "a")


def _pipeline_shape(mm: Matmul) -> str:
    return f"Types, {mm.size[0]}, {mm.size[1]}, {hopper_depth(mm) or mm.size[2]}, {_order(mm, 'a')}, {_order(mm, 'b')}"


def pipeline_type(mm: Matmul, stages: int) -> str:
    return f"gd::PipelinedGemm<{_pipeline_shape(mm)}, {stages}, {mm.working_threads}>"


def pipeline_sums(mm: Matmul) -> str:
    return f"gd::detail::PipelineShape<{_pipeline_shape(mm)}, {mm.working_threads}>::Sums"


def product_function(
    mm: Matmul, name: str, parameters: Iterable[tuple[str, str]], body: str, returns: str = "void"
) -> DeviceFunction:
    """Its body has `gemm`, which is the product's GemmSums, with the type `Gemm`, and `Types`."""
    types = ", ".join(map(c_type, (mm.a_value_type, mm.b_value_type, sum_type(mm))))
    block = f"gd::BlockGemm<Types, {', '.join(map(str, mm.size))}, gd::Order{{}}, gd::Order{{}}, {mm.working_threads}>"
    x, y, z = mm.block_dim
    # The block's other axes may count products of their own.
    thread = "threadIdx.x" + f" + {x} * threadIdx.y" * (y * z > 1) + f" + {x * y} * threadIdx.z" * (z > 1)
    declarations = f"""
        struct Tensor {{ void* data; long long leading; }};
        template <class T> __device__ __forceinline__ T read(const char& bytes) {{
          T value;
          memcpy(&value, &bytes, sizeof value);
          return value;
        }}
        using Types = gd::GemmTypes<{types}>;
        using Gemm = {pipeline_sums(mm) if mm.with_pipeline else block + "::GemmSums"};
        static_assert(Gemm::storage_size == {mm.get_layout_rmem_c().size});"""
    # A question may be asked in a loop, which a check would keep from being unrolled.
    start = f"const Gemm gemm({thread}{'' if returns == 'void' else ', gd::detail::Unchecked{}'});\n"
    return DeviceFunction(
        f"matmul_{name}", HEADERS, tuple(parameters), start + body, returns, declarations, is_for_hopper(mm)
    )


def matrix(layout: Layout, dtype: Any, data: str, leading: str = "") -> str:
    """An expression for the Tile, the MatrixView or the array of registers at an address."""
    mm, element = layout.MM, c_type(dtype)
    pointer = f"static_cast<{element}*>({data})"
    if layout.memory_space == "r":
        return f"(*reinterpret_cast<Gemm::StorageOf<{element}>*>({pointer}))"
    rows, columns = mm.shapes[layout.operand]
    order, known = _order(mm, layout.operand), layout.leading_dimension
    if layout.memory_space == "g":
        return f"gd::MatrixView<{element}, {order}>{{{pointer}, {rows}, {columns}, {known or leading}}}"
    tile = f"gd::Tile<{element}, {rows}, {columns}, {order}, {known or 'gd::dynamic_leading'}, {layout.alignment}>"
    return f"{tile}({pointer})" if known else f"{tile}({pointer}, {leading})"


def multiply(mm: Matmul, a: str, b: str) -> str:
    """Adds the product of two tiles to `sums`."""
    for mode, place in zip(mm.transpose_mode or (), "ab", strict=False):
        if mode == "conj_transposed" and mm.data_type == "complex":
            a, b = (f"gd::conjugated({a})", b) if place == "a" else (a, f"gd::conjugated({b})")
    return f"gd::detail::multiply_by_warps<Types>(gemm, {a}, {b}, sums);\n"


def for_places(statement: str) -> str:
    return f"#pragma unroll\nfor (int i = 0; i < Gemm::storage_size; ++i) {statement};\n"


def assign(to: str, dtype: Any, source: str) -> str:
    """From one array of registers to another, whose type is `dtype`."""
    return for_places(f"{to}[i] = gd::detail::convert<{c_type(dtype)}>({source}[i])")


def accumulate(mm: Matmul, product: str, c: str, dtype: Any) -> str:
    """Runs `product` on a copy of the fragment c in the sums' type."""
    return f"Gemm::Storage sums;\n{assign('sums', sum_type(mm), c)}{product}{assign(c, dtype, 'sums')}"


def update(mm: Matmul, alpha: str, a: str, b: str, beta: str, c: str) -> str:
    return f"Gemm::Storage sums{{}};\n{multiply(mm, a, b)}gemm.axpby({alpha}, sums, {beta}, {c});\n"


def shared_layout(mm: Matmul, operand: str, is_dynamic: bool) -> Layout:
    layout: Layout = getattr(mm, f"get_layout_smem_{operand}")()
    return replace(layout, leading_dimension=None) if is_dynamic else layout


def _layout_named(mm: Matmul, operand: str, name: object) -> Layout:
    places = ["smem", "rmem", "accumulator"] if operand == "c" else ["smem"]
    names = [f"{prefix}{place}_{operand}" for place in places for prefix in ("", "suggested_")]
    chosen: str = one_of("compile_blas_execute", f"the tensor type of {operand}", name, names)
    if "smem" not in chosen:
        return mm.get_layout_rmem_c()
    layout: Layout = getattr(mm, f"{'suggest' if chosen.startswith('suggested') else 'get'}_layout_smem_{operand}")()
    return layout


def compile_blas_execute(
    blas: Matmul, code_type: Any, execute_api: str | None = None, tensor_types: Sequence[str] | None = None
) -> tuple[Code, str]:
    """LTO-IR of `execute`, and its symbol. Every parameter is an address; alpha and beta are of c's type."""
    apis = ("static_leading_dimensions", "dynamic_leading_dimensions", "tensors")
    is_dynamic = one_of("compile_blas_execute", "execute_api", execute_api, apis) == apis[1]
    if execute_api != "tensors":
        layouts = [shared_layout(blas, operand, is_dynamic) for operand in "abc"]
    elif tensor_types is None or len(tensor_types) != 3:
        raise ValueError(f"compile_blas_execute: tensor_types is {tensor_types!r}; expected three names")
    else:
        layouts = [_layout_named(blas, *named) for named in zip("abc", tensor_types, strict=True)]
    a, b, c = (matrix(layout, layout.dtype, layout.operand, f"ld{layout.operand}") for layout in layouts)
    if layouts[2].memory_space == "r":
        names, body = "a b c", accumulate(blas, multiply(blas, a, b), c, blas.c_value_type)
    else:
        names = "alpha a lda b ldb beta c ldc" if is_dynamic else "alpha a b beta c"
        body = update(blas, "alpha", a, b, "beta", c)
    scalar = f"const {c_type(blas.c_value_type)}&"
    kinds = {"alpha": scalar, "beta": scalar} | {f"ld{operand}": "const unsigned&" for operand in "abc"}
    parameters = [(kinds.get(name, "void*"), name) for name in names.split()]
    function = product_function(blas, "execute", parameters, body)
    return function.compile(parse_code_type("compile_blas_execute", code_type))

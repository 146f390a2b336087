"""What a caller may say about a product."""

import dataclasses
import logging
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Literal

import numpy as np

from ... import _core
from ..._arguments import Array, as_dataclass, position_in
from ..._enums import CudaDataType
from ..._execution import Execution, ExecutionCUDA, check_blocking
from ._epilog import Epilog

matrix_qualifiers_dtype = np.dtype([("structure", object), ("is_conjugate", "<i4")])


class MatmulComputeType(IntEnum):
    """What products are summed in, and what float32 operands may be rounded to. The numbers are cuBLAS's."""

    COMPUTE_32F = 68
    COMPUTE_64F = 70
    COMPUTE_32I = 72
    COMPUTE_32F_FAST_16F = 74
    COMPUTE_32F_FAST_16BF = 75
    COMPUTE_32F_FAST_TF32 = 77


_ROUNDINGS = {"COMPUTE_32F_FAST_TF32": 1, "COMPUTE_32F_FAST_16BF": 2, "COMPUTE_32F_FAST_16F": 3}
_DTYPES = {
    "CUDA_R_8F_E4M3": "float8_e4m3fn",
    "CUDA_R_8F_E5M2": "float8_e5m2",
    "CUDA_R_16F": "float16",
    "CUDA_R_16BF": "bfloat16",
    "CUDA_R_32F": "float32",
    "CUDA_R_64F": "float64",
    "CUDA_C_16F": "complex32",
    "CUDA_C_32F": "complex64",
    "CUDA_C_64F": "complex128",
    "CUDA_R_32I": "int32",
}


@dataclass(kw_only=True)
class MatmulOptions:
    """Options of a product.

    Attributes:
        inplace: The result overwrites `c`.
        compute_type: Must be the type that the operands are summed in anyway, or one of the FAST forms of it.
        result_type: A `CudaDataType`. By default NumPy's promotion of the operands; for FP8, that of `c` or else `a`.
        result_amax: Also returns the result's largest magnitude, before its scale.
        device_id: The GPU for operands on the host, unless `execution` says.
        logger, blocking, allocator: As in `gnomon.fft.FFTOptions`.
    """

    inplace: bool = False
    compute_type: int | None = None
    result_type: int | None = None
    result_amax: bool = False
    device_id: int | None = 0
    logger: logging.Logger | None = None
    blocking: Literal[True, "auto"] = "auto"
    allocator: Any = None

    def __post_init__(self) -> None:
        check_blocking(self.blocking)


@dataclass
class MatmulQuantizationScales:
    """What multiplies each matrix: a number, or a float32 array of one element."""

    a: Array = None
    b: Array = None
    c: Array = None
    d: Array = None


Options = MatmulOptions | Mapping[str, Any] | None
Scales = MatmulQuantizationScales | Mapping[str, Any] | None


def scales_by_name(given: Scales) -> dict[str, Any]:
    scales = as_dataclass(MatmulQuantizationScales, "quantization_scales", given)
    named = {f"{field.name}_scale": getattr(scales, field.name) for field in dataclasses.fields(scales)}
    return {
        name: float(scale) if isinstance(scale, int | float | np.floating) else scale
        for name, scale in named.items()
        if scale is not None
    }


def execution_for(execution: Execution, options: MatmulOptions) -> Execution:
    """Operands on the host go to a GPU if there is one."""
    return ExecutionCUDA(device_id=options.device_id) if execution is None and _core.gpu_count() else execution


def _rounding(compute_type: int | None, a: Array, b: Array) -> int:
    if compute_type is None:
        return 0
    name = MatmulComputeType(compute_type).name
    dtypes = {_core.inspect("matmul", *named)[1].dtype for named in (("a", a), ("b", b))}
    natural = (
        "COMPUTE_32I" if dtypes == {"int8"} else "COMPUTE_64F" if dtypes & {"float64", "complex128"} else "COMPUTE_32F"
    )
    if not name.startswith(natural):
        raise ValueError(f"matmul: compute_type is {name}, but {' and '.join(sorted(dtypes))} are summed in {natural}")
    return _ROUNDINGS.get(name, 0)


def _conjugates(qualifiers: Any) -> tuple[bool, bool]:
    if qualifiers is None:
        return False, False
    if getattr(qualifiers, "dtype", None) != matrix_qualifiers_dtype or qualifiers.shape != (3,):
        raise ValueError("matmul: qualifiers must be an array of three elements of matrix_qualifiers_dtype")
    a, b, c = map(bool, qualifiers["is_conjugate"])
    if c:
        raise ValueError("matmul: qualifiers cannot conjugate c")
    return a, b


def request_for(
    operands: Mapping[str, Array], epilog: Epilog, qualifiers: Any, options: MatmulOptions
) -> _core.MatmulRequest:
    if options.inplace and "c" not in operands:
        raise ValueError("matmul: inplace needs a c to overwrite")
    result_dtype = ""
    if options.result_type is not None:
        name = CudaDataType(options.result_type).name
        position_in(tuple(_DTYPES), "result_type", name)
        result_dtype = _DTYPES[name]
    bias = 0
    if epilog.has_bias:
        shape = _core.inspect("matmul", "bias", operands["bias"])[1].shape
        # A vector has a value for each row, so only a row, (..., 1, N), has one for each column.
        bias = 2 if len(shape) > 1 and shape[-2] == 1 and shape[-1] != 1 else 1
    rounding = _rounding(options.compute_type, operands["a"], operands["b"])
    return _core.MatmulRequest(
        bias,
        epilog.activation,
        epilog.keeps_auxiliary,
        epilog.bias_gradient,
        options.result_amax,
        result_dtype,
        rounding,
        *_conjugates(qualifiers),
    )

"""The arguments of a `Matmul`, and their checks."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from ._checks import is_suggested, one_of, positive, precision_among
from .common_cuda import MAX_BLOCK_THREADS, Dim3
from .types import INT_NP_TYPES, REAL_NP_TYPES


class Precision(NamedTuple):
    """The NumPy type of each operand's real numbers."""

    a: Any
    b: Any
    c: Any


class LeadingDimension(NamedTuple):
    """The elements from one line of each operand to the next."""

    a: int
    b: int
    c: int


class Alignment(NamedTuple):
    """Of each operand's address, in bytes."""

    a: int
    b: int
    c: int


class Arrangement(NamedTuple):
    """Either "col_major" or "row_major", for each operand."""

    a: str
    b: str
    c: str


class TransposeMode(NamedTuple):
    """One of "non_transposed", "transposed" or "conj_transposed", for each factor."""

    a: str
    b: str


MAX_ALIGNMENT = Alignment(16, 16, 16)


def items_of(name: str, value: object, count: int = 3) -> Sequence[Any]:
    if isinstance(value, str) or not isinstance(value, Sequence) or len(value) != count:
        raise ValueError(f"Matmul: {name} is {value!r}; expected {count} values")
    return value


def counts_of(name: str, value: object) -> tuple[int, ...]:
    return tuple(positive("Matmul", f"{name}[{place}]", item) for place, item in enumerate(items_of(name, value)))


def parse_precision(precision: Any, is_complex: bool) -> Precision:
    given = items_of("precision", precision) if isinstance(precision, tuple | list) else [precision] * 3
    kinds = [precision_among("Matmul", item, REAL_NP_TYPES + ([] if is_complex else INT_NP_TYPES)) for item in given]
    if len({issubclass(kind, np.integer) for kind in kinds}) > 1:
        raise ValueError(f"Matmul: precision is {precision!r}; expected three integer or three floating-point types")
    return Precision(*kinds)


def parse_orders(transpose_mode: object, arrangement: object) -> tuple[TransposeMode | None, Arrangement | None]:
    if (transpose_mode is None) == (arrangement is None):
        raise ValueError("Matmul: give either arrangement or transpose_mode")
    if arrangement is not None:
        orders = items_of("arrangement", arrangement)
        return None, Arrangement(
            *(one_of("Matmul", "arrangement", item, ("row_major", "col_major")) for item in orders)
        )
    allowed = ("non_transposed", "transposed", "conj_transposed")
    modes = items_of("transpose_mode", transpose_mode, 2)
    return TransposeMode(*(one_of("Matmul", "transpose_mode", item, allowed) for item in modes)), None


def parse_block(block_size: object, block_dim: object, m: int, n: int) -> Dim3:
    if block_size is not None and block_dim is not None:
        raise ValueError("Matmul: give block_size or block_dim, not both")
    given = block_dim if block_size is None else block_size
    if given is None or is_suggested(given):
        return Dim3(_core.gemm_threads(m, n))
    block = (
        Dim3(*counts_of("block_dim", given)) if block_size is None else Dim3(positive("Matmul", "block_size", given))
    )
    if not 32 <= math.prod(block) <= MAX_BLOCK_THREADS:
        raise ValueError(f"Matmul: the block has {math.prod(block)} threads; expected 32 to {MAX_BLOCK_THREADS}")
    return block


def parse_alignment(alignment: object, item_bytes: Sequence[int]) -> Alignment:
    parsed = Alignment(*(item_bytes if alignment is None else counts_of("alignment", alignment)))
    for name, given, least in zip("abc", parsed, item_bytes, strict=True):
        if given > 16 or given % least:
            raise ValueError(f"Matmul: alignment.{name} is {given}; expected a multiple of {least}, up to 16")
    return parsed


def check_leading(operation: str, name: str, leading: object, line_length: int) -> int:
    if positive(operation, name, leading) < line_length:
        raise ValueError(f"{operation}: {name} is {leading}; expected at least {line_length}, a line's length")
    return positive(operation, name, leading)

"""The descriptor of a dense solver in a kernel."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._checks import Descriptor, is_suggested, one_of, positive, precision_among
from ._solver_functions import FUNCTIONS, JOBS, MATRICES, Shape, check_size, matrix_shapes, vector_length
from .common_cuda import MAX_BLOCK_THREADS, ComputeCapability, Dim3, parse_sm, shared_memory_limit
from .types import Complex

_ARRANGEMENTS = ("col_major", "row_major")
_MOST_BLOCK_DEPTH = 64


def _items(name: str, given: object, most: int) -> Sequence[Any]:
    if not isinstance(given, Sequence) or isinstance(given, str) or not 1 <= len(given) <= most:
        raise ValueError(f"Solver: {name} is {given!r}; expected a sequence of 1 to {most} items")
    return given


def _integers(name: str, given: object, most: int) -> list[int]:
    return [positive("Solver", f"{name}[{index}]", item) for index, item in enumerate(_items(name, given, most))]


def least_leading_dimension(shape: Shape, arrangement: str) -> int:
    return shape[arrangement != "col_major"]


def batch_strides(shape: Shape, arrangement: str, leading_dimension: int) -> tuple[int, int, int]:
    """In elements, between matrices, rows and columns."""
    if arrangement == "col_major":
        return leading_dimension * shape[1], 1, leading_dimension
    return leading_dimension * shape[0], leading_dimension, 1


class Solver(Descriptor):
    """One of LAPACK's functions, which a block does to matrices in shared memory. See docs/device-python.md."""

    info_type = ipiv_type = np.int32

    def __init__(
        self,
        function: str,
        size: Sequence[int],
        precision: Any,
        execution: str,
        *,
        sm: ComputeCapability | int | None = None,
        arrangement: Sequence[str] | None = None,
        transpose_mode: str | None = None,
        side: str | None = None,
        diag: str | None = None,
        fill_mode: str | None = None,
        batches_per_block: int | str | None = None,
        data_type: str | None = None,
        leading_dimensions: Sequence[int] | None = None,
        block_dim: Sequence[int] | str | None = None,
        job: str | None = None,
    ) -> None:
        self.function = one_of("Solver", "function", function, FUNCTIONS)
        extents = _integers("size", size, 3)
        self.m, self.n, self.k = extents[0], extents[:2][-1], extents[2] if len(extents) == 3 else 1
        self.size = (self.m, self.n, self.k)
        self.precision = precision_among("Solver", precision, (np.float32, np.float64))
        self.execution = one_of("Solver", "execution", execution, ("Block",))
        self.sm = parse_sm("Solver", sm)
        self.data_type = one_of("Solver", "data_type", data_type, (None, "real", "complex")) or "real"
        self.value_type: Any = Complex(self.precision) if data_type == "complex" else self.precision
        self.tau_type = self.value_type

        transposes = (None, *FUNCTIONS[function].transposes)
        self.transpose_mode = one_of("Solver", f"transpose_mode for {function}", transpose_mode, transposes)
        self.side = self._option("side", side, ("left", "right"))
        self.diag = self._option("diag", diag, ("unit", "non_unit"))
        self.fill_mode = self._option("fill_mode", fill_mode, ("lower", "upper"))
        self.job = self._option("job", job, JOBS.get(function, ()))
        check_size(function, self.size, side)

        self._shapes = matrix_shapes(function, self.size, side)
        self._operands = [name for name in FUNCTIONS[function].operands.split() if (name, job) != ("v", "no_vectors")]
        orders = () if arrangement is None else _items("arrangement", arrangement, 2)
        self.arrangement = (
            *(one_of("Solver", "arrangement", item, _ARRANGEMENTS) for item in orders),
            *["col_major"] * 2,
        )[:2]
        self.a_arrangement, self.b_arrangement = self.arrangement
        self.leading_dimensions = self._parse_leading_dimensions(leading_dimensions)
        self.lda, self.ldb = self.leading_dimensions

        self.batches_per_block = self._parse_batches(batches_per_block)
        self.workspace_size = self._batch_stride("workspace") * self.batches_per_block if function == "heev" else 0
        self.block_dim = self._parse_block_dim(block_dim)
        self.block_size = math.prod(self.block_dim)

    def __repr__(self) -> str:
        names = ("arrangement", "transpose_mode", "side", "diag", "fill_mode", "job", "data_type", "batches_per_block")
        options = ", ".join(f"{name}={getattr(self, name)!r}" for name in names if getattr(self, name))
        return f"Solver({self.function!r}, {self.size}, {self.precision.__name__}, {options})"

    def _option(self, name: str, value: object, allowed: Sequence[str]) -> Any:
        is_needed = name in FUNCTIONS[self.function].needs.split()
        return one_of("Solver", f"{name} for {self.function}", value, allowed if is_needed else (None,))

    def _parse_leading_dimensions(self, given: object) -> tuple[int, ...]:
        least = [least_leading_dimension(*pair) for pair in zip(self._shapes, self.arrangement, strict=True)]
        chosen = [] if given is None else _integers("leading_dimensions", given, 2)
        chosen += least[len(chosen) :]
        for name, index in MATRICES.items():
            if name in self._operands and chosen[index] < least[index]:
                raise ValueError(
                    f"Solver: leading_dimensions[{index}] is {chosen[index]}; expected at least {least[index]}"
                )
        return tuple(chosen)

    def _batch_stride(self, name: str) -> int:
        if (index := MATRICES.get(name)) is None:
            return vector_length(self.function, name, self.size)
        return batch_strides(self._shapes[index], self.arrangement[index], self.leading_dimensions[index])[0]

    def _element_type(self, name: str) -> Any:
        return {"info": np.int32, "ipiv": np.int32, "lambda": self.precision}.get(name, self.value_type)

    @property
    def _threads_per_matrix(self) -> int:
        extent = max(*self._shapes[0], self._shapes[1][1])
        return 1 << (extent - 1).bit_length() if extent <= 32 else 128 if extent <= 64 else 256

    def _parse_batches(self, given: object) -> int:
        item_bytes = np.dtype(self.value_type).itemsize
        each = item_bytes * sum(self._batch_stride(name) for name in self._operands if name not in ("info", "ipiv"))
        if is_suggested(given):
            # Half of what a kernel may declare, which leaves room for the right-hand sides of a later solve.
            with_sides = each + item_bytes * math.prod(self._shapes[1])
            batches = max(min(128 // self._threads_per_matrix, 24 * 1024 // with_sides), 1)
        else:
            batches = 1 if given is None else positive("Solver", "batches_per_block", given)
        if each * batches > (limit := shared_memory_limit(self.sm)):
            raise ValueError(
                f"Solver: size {self.size} with batches_per_block={batches} needs {each * batches} bytes of shared "
                f"memory; a block has at most {limit} on sm {self.sm}"
            )
        return batches

    def _parse_block_dim(self, given: object) -> Dim3:
        if given is None or is_suggested(given):
            return Dim3(min(-(-self._threads_per_matrix * self.batches_per_block // 32) * 32, 256))
        block = Dim3(*_integers("block_dim", given, 3))
        if math.prod(block) > MAX_BLOCK_THREADS or block.z > _MOST_BLOCK_DEPTH:
            raise ValueError(
                f"Solver: block_dim is {given}; a block has at most {MAX_BLOCK_THREADS} threads, "
                f"{_MOST_BLOCK_DEPTH} along z"
            )
        return block

    def execute(*args: Any) -> None:
        """In a kernel: takes the function's arrays, and may take its leading dimension after each matrix."""
        args[0]._only_in_kernels("execute")

"""The traits of the solvers' adapters, and the shapes, strides and sizes of their operands."""

import inspect
from typing import Any

from ._checks import Descriptor
from ._solver import Solver, batch_strides, least_leading_dimension
from .common_cuda import ComputeCapability, Dim3


class Adapter(Descriptor):
    """A `Solver` for each of its methods. They agree on their block and on their operands."""

    size: tuple[int, int, int]
    m: int
    n: int
    k: int
    precision: type
    execution: str
    sm: ComputeCapability
    data_type: str
    value_type: Any
    info_type: Any
    ipiv_type: Any
    tau_type: Any
    transpose_mode: str | None
    side: str | None
    diag: str | None
    fill_mode: str | None
    arrangement: tuple[str, str]
    a_arrangement: str
    b_arrangement: str
    leading_dimensions: tuple[int, int]
    lda: int
    ldb: int
    batches_per_block: int
    block_dim: Dim3
    block_size: int

    def __init__(self, arguments: dict[str, Any], **functions: str) -> None:
        """`arguments` are the `locals()` of a constructor, and `functions` has a function's name for each method."""
        options = {name: value for name, value in arguments.items() if name not in ("self", "__class__")}
        if options.get("transpose_mode", "") is None:
            raise ValueError(f"{type(self).__name__}: transpose_mode is None; expected a mode such as 'non_transposed'")
        self._solvers: dict[str, Solver] = {}
        for method, function in functions.items():
            if function.startswith("getrs") and self._solvers["factorize"].m != self._solvers["factorize"].n:
                continue
            own = options | {"transpose_mode": None} if function.startswith("getrf") else options
            solver = self._solvers[method] = Solver(function, **own)
            options |= {"batches_per_block": solver.batches_per_block, "block_dim": solver.block_dim}
        self._last = solver
        for name in TRAITS:
            setattr(self, name, options.get(name) if name == "transpose_mode" else getattr(solver, name))

        self.a_shape = (self.batches_per_block, *solver._shapes[0])
        operands = {name for each in self._solvers.values() for name in each._operands}
        if "info" in operands:
            self.info_shape, self.info_strides = (self.batches_per_block,), (1,)
        for name in operands & {"ipiv", "tau"}:
            length = solver._batch_stride(name)
            setattr(self, f"{name}_shape", (self.batches_per_block, length))
            setattr(self, f"{name}_strides", (length, 1))
            setattr(self, f"{name}_size", self.batches_per_block * length)

    def _strides(self, index: int, name: str, given: int | None) -> tuple[int, int, int]:
        shape, order = self._last._shapes[index], self._last.arrangement[index]
        if given is not None and given < (least := least_leading_dimension(shape, order)):
            raise ValueError(f"{type(self).__name__}: {name} is {given}; expected at least {least}")
        return batch_strides(shape, order, self._last.leading_dimensions[index] if given is None else given)

    def a_strides(self, *, lda: int | None = None) -> tuple[int, int, int]:
        """In elements, between matrices, rows and columns."""
        return self._strides(0, "lda", lda)

    def a_size(self, *, lda: int | None = None) -> int:
        """The elements that a block's matrices take."""
        return self.batches_per_block * self.a_strides(lda=lda)[0]


# What every adapter takes from its `Solver`, and kernels can read.
TRAITS = tuple(inspect.get_annotations(Adapter))


class WithB(Adapter):
    @property
    def b_shape(self) -> tuple[int, int, int]:
        """The batches, rows and columns of a block's right-hand sides."""
        return (self.batches_per_block, *self._last._shapes[1])

    def b_strides(self, *, ldb: int | None = None) -> tuple[int, int, int]:
        """As `a_strides`, for b."""
        return self._strides(1, "ldb", ldb)

    def b_size(self, *, ldb: int | None = None) -> int:
        """As `a_size`, for b."""
        return self.batches_per_block * self.b_strides(ldb=ldb)[0]


class WithC(Adapter):
    @property
    def c_shape(self) -> tuple[int, int, int]:
        """The batches, rows and columns of a block's c."""
        return (self.batches_per_block, *self._last._shapes[1])

    def c_strides(self, *, ldc: int | None = None) -> tuple[int, int, int]:
        """As `a_strides`, for c."""
        return self._strides(1, "ldc", ldc)

    def c_size(self, *, ldc: int | None = None) -> int:
        """As `a_size`, for c."""
        return self.batches_per_block * self.c_strides(ldc=ldc)[0]


class WithSharedB(Adapter):
    """The right-hand sides and the solutions begin at the same place, and the longer decides the room."""

    def bx_strides(self, *, ldb: int | None = None) -> tuple[int, int, int]:
        """As `a_strides`, for the buffer that holds b and then x."""
        return self._strides(1, "ldb", ldb)

    def bx_size(self, *, ldb: int | None = None) -> int:
        """As `a_size`, for the buffer that holds b and then x."""
        return self.batches_per_block * self.bx_strides(ldb=ldb)[0]

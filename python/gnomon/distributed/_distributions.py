"""Ways to share out an array. Each takes its global shape from the operands that it is used with."""

import copy as copying
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._arguments import integers
from ._context import joined, together

Shape = tuple[int, ...]
D = TypeVar("D", bound="Distribution")


class BindDistributionError(Exception):
    """Never raised: a share of the wrong shape is a ValueError. It exists for programs that catch it."""


class ConvertDistributionError(Exception):
    """A distribution cannot be stated as one of another class."""


class ProcessGrid:
    """The job's ranks in an array: of a `shape` and a `layout`, or as `process_array` lists them."""

    class Layout(IntEnum):
        COL_MAJOR = 0
        ROW_MAJOR = 1

    def __init__(
        self, *, shape: Sequence[int] | None = None, layout: Layout | None = None, process_array: Any = None
    ) -> None:
        self.process_array = None if process_array is None else np.array(process_array)
        if self.process_array is None and shape is None:
            raise ValueError("ProcessGrid: give a shape or a process_array")
        self.shape: Shape = integers("shape", self.process_array.shape if shape is None else shape)  # type: ignore[union-attr]
        ranks = joined().process_group.nranks
        if min(self.shape, default=0) < 1 or math.prod(self.shape) != ranks:
            raise ValueError(f"ProcessGrid: the shape is {self.shape}, but there are {ranks} ranks")
        if self.process_array is None:
            if layout is None and ranks not in self.shape:
                raise ValueError(f"ProcessGrid: a grid of {self.shape} needs a layout")
            self.layout = self.Layout(self.Layout.ROW_MAJOR if layout is None else layout)
            places = np.arange(ranks).reshape(self.shape, order="C" if self.layout else "F")
        elif layout is not None or self.process_array.shape != self.shape:
            raise ValueError("ProcessGrid: a process_array takes no layout, and no other shape than its own")
        else:
            self.layout, places = None, self.process_array  # type: ignore[assignment]
        self._ranks = integers("process_array", places.ravel())
        if sorted(self._ranks) != list(range(ranks)):
            raise ValueError(f"ProcessGrid: process_array must list each of {ranks} ranks once")

    def native(self) -> _core.Grid:
        """In the terms of the extension."""
        return _core.Grid(self.shape, False, list(self._ranks))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ProcessGrid) and (self.shape, self._ranks) == (other.shape, other._ranks)

    def __hash__(self) -> int:
        return hash((self.shape, self._ranks))

    def __repr__(self) -> str:
        return f"ProcessGrid(process_array={np.reshape(self._ranks, self.shape).tolist()})"


class Distribution(ABC):
    """How the elements of an array are shared out among the ranks."""

    ndim: int | None

    @abstractmethod
    def _fields(self) -> dict[str, object]: ...

    @abstractmethod
    def bound(self, global_shape: Shape) -> _core.Distribution:
        """That of an array of this shape."""

    def _grid_shape(self, ndim: int) -> Shape:
        return (1,) * ndim

    def _check_axes(self, shape: Shape) -> None:
        if self.ndim not in (None, len(shape)):
            raise ValueError(f"{self!r} is for {self.ndim} axes, but the shape is {shape}")

    def of_shares(self, operation: str, local_shape: Shape) -> _core.Distribution:
        """Collective: that of the array whose shares have these shapes."""
        with together(operation) as facts:
            self._check_axes(local_shape)
            grid = self._grid_shape(len(local_shape))
            facts += [f"the distribution is {self!r}", f"the array has {len(local_shape)} axes"]
        ranks = joined().process_group.nranks
        sums = joined().communicator.sum(local_shape)
        # Shares that do not fit together are found when they are compared with this.
        return self.bound(tuple(round(total * parts / ranks) for total, parts in zip(sums, grid, strict=True)))

    def indices(self, rank: int, global_shape: Sequence[int]) -> tuple[NDArray[np.int64], ...]:
        """For each axis, the global indices that a rank holds: its share of `whole` is `whole[np.ix_(*indices)]`."""
        held = []
        for begin, end, origin, block, period in self.bound(integers("global_shape", global_shape)).indices(rank):
            every = np.arange(begin, end)
            held.append(every[(every - origin) % period < block])
        return tuple(held)

    def shape(self, rank: int, global_shape: Sequence[int] | None = None) -> Shape:
        """Of a rank's share."""
        if global_shape is None:
            raise RuntimeError(f"{type(self).__name__}.shape needs the global shape")
        return self.bound(integers("global_shape", global_shape)).local_shape(rank)

    def to(self, cls: type[D], /, *, ndim: int | None = None, copy: bool = False) -> D:
        """The same distribution as one of another class, or with more axes, which it does not divide."""
        if not isinstance(cls, type) or not issubclass(cls, Distribution) or cls is Distribution:
            raise ValueError(f"to: {cls!r} is no class of distribution")
        if ndim is not None and ndim < (self.ndim or 1):
            raise ValueError(f"to: ndim is {ndim}, but {self!r} has more axes")
        if isinstance(self, cls) and ndim in (None, self.ndim):
            return self.copy() if copy else self
        if not isinstance(converted := self._converted(cls, ndim or self.ndim), cls):
            raise ConvertDistributionError(f"{self!r} is no {cls.__name__}, or needs ndim to be one")
        return converted

    def _converted(self, cls: type, ndim: int | None) -> "Distribution":
        return self

    def copy(self) -> Self:
        """An equal distribution."""
        return copying.copy(self)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self._fields() == other._fields()

    def __hash__(self) -> int:
        return hash(tuple(self._fields().values()))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value}' for name, value in self._fields().items())})"


class Slab(Distribution):
    """Consecutive parts of one axis. If it does not divide evenly, the first ranks have one more."""

    X: ClassVar["Slab"]
    Y: ClassVar["Slab"]
    Z: ClassVar["Slab"]

    def __init__(self, partition_dim: int, ndim: int | None = None) -> None:
        (self.partition_dim,), self.ndim = integers("partition_dim", partition_dim), ndim
        if self.partition_dim < 0 or (ndim is not None and self.partition_dim >= ndim):
            raise ValueError(f"Slab: partition_dim is {partition_dim}; expected one of {ndim or 'the'} axes, from 0")

    @property
    def name(self) -> str:
        """Such as "Slab.X" for slabs along the first axis."""
        return f"Slab.{'XYZ'[self.partition_dim]}" if self.partition_dim < 3 else "Slab"

    def _fields(self) -> dict[str, object]:
        return {"partition_dim": self.partition_dim}

    def _grid_shape(self, ndim: int) -> Shape:
        if self.partition_dim >= ndim:
            raise ValueError(f"{self!r} divides an axis that an array of {ndim} does not have")
        return tuple(joined().process_group.nranks if axis == self.partition_dim else 1 for axis in range(ndim))

    def bound(self, global_shape: Shape) -> _core.Distribution:
        self._check_axes(global_shape)
        return _core.Distribution.blocks(global_shape, _core.Grid(self._grid_shape(len(global_shape)), False, []), ())

    def _converted(self, cls: type, ndim: int | None) -> Distribution:
        if cls is Slab or ndim is None:
            return Slab(self.partition_dim, ndim)
        return BlockNonCyclic(ProcessGrid(shape=self._grid_shape(ndim)))


Slab.X, Slab.Y, Slab.Z = map(Slab, range(3))


class Replicated(Distribution):
    """Every rank holds the whole array, with the same values."""

    ndim = None

    def _fields(self) -> dict[str, object]:
        return {}

    def bound(self, global_shape: Shape) -> _core.Distribution:
        return _core.Distribution.replicated(global_shape, joined().process_group.nranks)


class Box(Distribution):
    """This rank's elements, from `lower` up to `upper`. It may be empty. The ranks' boxes tile an array from 0."""

    ndim: int

    def __init__(self, lower: Sequence[int], upper: Sequence[int]) -> None:
        self.lower, self.upper = integers("lower", lower), integers("upper", upper)
        self.ndim = len(self.lower)
        self.box_shape = tuple(last - first for first, last in zip(self.lower, self.upper, strict=False))
        if len(self.upper) != self.ndim or min(self.lower + self.box_shape, default=-1) < 0:
            raise ValueError(f"Box: it is from {self.lower} to {self.upper}; expected 0 <= lower <= upper on each axis")

    def _fields(self) -> dict[str, object]:
        return {"lower": self.lower, "upper": self.upper}

    def __iter__(self) -> Iterator[Shape]:
        return iter((self.lower, self.upper))

    def __getitem__(self, index: int) -> Shape:
        return (self.lower, self.upper)[index]

    def bound(self, global_shape: Shape) -> _core.Distribution:
        """Collective. The boxes give the shape."""
        return _core.Distribution.boxes(joined().communicator, self.lower, self.upper)

    def of_shares(self, operation: str, local_shape: Shape) -> _core.Distribution:
        with together(operation) as facts:
            facts.append("the distribution is a Box")
        return self.bound(())

    def indices(self, rank: int, global_shape: Sequence[int] | None = None) -> tuple[NDArray[np.int64], ...]:
        self.shape(rank)
        return tuple(map(np.arange, self.lower, self.upper))

    def shape(self, rank: int, global_shape: Sequence[int] | None = None) -> Shape:
        if rank != joined().process_group.rank:
            raise RuntimeError(f"Box: rank {rank} was asked for, but a box knows its own rank's share alone")
        return self.box_shape

    def _converted(self, cls: type, ndim: int | None) -> Distribution:
        more = (ndim or self.ndim) - self.ndim
        return Box(self.lower + (0,) * more, self.upper + (1,) * more)


class BlockCyclic(Distribution):
    """Blocks that are dealt out in turn along each axis of a grid, from `first_process` on, as ScaLAPACK has them."""

    ndim: int

    def __init__(
        self, process_grid: ProcessGrid, block_sizes: Sequence[int], *, first_process: Sequence[int] | None = None
    ) -> None:
        self._set_grid(process_grid, first_process)
        self.block_sizes: Shape | None = integers("block_sizes", block_sizes)
        self.bound((0,) * self.ndim)

    def _set_grid(self, process_grid: ProcessGrid, first_process: Sequence[int] | None) -> None:
        if not isinstance(process_grid, ProcessGrid):
            raise TypeError(f"{type(self).__name__}: process_grid is {process_grid!r}; expected a ProcessGrid")
        self.process_grid, self.ndim = process_grid, len(process_grid.shape)
        self.first_process = (0,) * self.ndim if first_process is None else integers("first_process", first_process)

    def _fields(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in ("process_grid", "block_sizes", "first_process")}

    def _grid_shape(self, ndim: int) -> Shape:
        return self.process_grid.shape

    def bound(self, global_shape: Shape) -> _core.Distribution:
        grid = self.process_grid.native()
        if self.block_sizes is None:
            return _core.Distribution.blocks(global_shape, grid, self.first_process)
        return _core.Distribution.block_cyclic(global_shape, grid, self.block_sizes, self.first_process)

    def _converted(self, cls: type, ndim: int | None) -> Distribution:
        shape, more = self.process_grid.shape, (ndim or self.ndim) - self.ndim
        if cls is Slab and self.block_sizes is None and not any(self.first_process):
            slab = Slab(shape.index(max(shape)), ndim)
            return slab if ProcessGrid(shape=slab._grid_shape(self.ndim)) == self.process_grid else self
        wider = self.copy()
        grid = ProcessGrid(process_array=np.reshape(self.process_grid._ranks, shape + (1,) * more))
        wider._set_grid(grid, self.first_process + (0,) * more)
        wider.block_sizes = self.block_sizes and self.block_sizes + (1,) * more
        return wider


class BlockNonCyclic(BlockCyclic):
    """One block for each rank: pencils, or bricks. Along each axis they are as even as slabs."""

    def __init__(self, process_grid: ProcessGrid, *, first_process: Sequence[int] | None = None) -> None:
        self._set_grid(process_grid, first_process)
        self.block_sizes = None
        self.bound((0,) * self.ndim)


def as_distribution(name: str, given: Any) -> Distribution:
    """A pair of corners is a box."""
    if isinstance(given, Distribution):
        return given
    if isinstance(given, Sequence) and len(given) == 2 and all(isinstance(corner, list | tuple) for corner in given):
        return Box(*given)
    raise TypeError(f"{name} is {given!r}; expected a Distribution")

"""The order in which operands are contracted."""

import operator
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from .. import _core
from .._arguments import integers, is_list, position_in
from ._expression import native, split

Steps = tuple[tuple[int, ...], ...]
_SEARCHES = ("auto", "optimal", "greedy")


@dataclass(frozen=True)
class PathOptions:
    """How a path is searched for.

    Attributes:
        search: "optimal", for at most 16 operands; "greedy"; or "auto", which is the first for few operands.
        restarts: Further tries of the greedy search, with random choices. By default a few.
        seed: Of those choices.
    """

    search: Literal["auto", "optimal", "greedy"] = "auto"
    restarts: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        position_in(_SEARCHES, "search", self.search)
        if self.restarts is not None and not 0 <= operator.index(self.restarts) < 2**31:
            raise ValueError(f"restarts is {self.restarts}; expected 0 to 2^31 - 1, or None")
        if not 0 <= operator.index(self.seed) < 2**64:
            raise ValueError(f"seed is {self.seed}; expected 0 to 2^64 - 1")


@dataclass(frozen=True)
class PathInfo:
    """A path and its cost.

    Attributes:
        path: As in NumPy and opt_einsum: each pair of positions leaves the list of operands, and their contraction
            joins its end.
        multiplications: Over all the steps. Each comes with an addition.
        largest_intermediate: In elements.
        slices: The path is taken this many times, over parts of some indices, to keep within a memory limit.
    """

    path: list[tuple[int, ...]]
    multiplications: float
    largest_intermediate: float
    slices: int


Path = PathOptions | PathInfo | str | Iterable[Any] | None


def info_of(report: _core.PathInfo) -> PathInfo:
    return PathInfo(report.path, report.multiplications, report.largest_intermediate, report.slices)


def stated(path: Path) -> PathOptions | Steps | None:
    """In a form that can be hashed."""
    if path is None or isinstance(path, PathOptions):
        return path
    if isinstance(path, str):
        return PathOptions(path)  # type: ignore[arg-type]
    if not isinstance(path, PathInfo | Iterable):
        raise TypeError(f"path is {path!r}; expected the name of a search, PathOptions, or a list of pairs")
    steps: Iterable[Any] = path.path if isinstance(path, PathInfo) else path
    # NumPy's paths begin with this word.
    return tuple(integers("a step of the path", step) for step in steps if not _is_word(step, "einsum_path"))


def _is_word(step: object, word: str) -> bool:
    return isinstance(step, str) and step == word


def native_path(path: PathOptions | Steps | None) -> _core.PathOptions:
    if isinstance(path, PathOptions):
        return _core.PathOptions(_SEARCHES.index(path.search), path.restarts, path.seed, None)
    return _core.PathOptions(0, None, 0, path)


def _shape_of(operand: Any) -> tuple[int, ...]:
    return integers("a shape", operand if is_list(operand) else getattr(operand, "shape", ()))


def einsum_path(expr: Any, /, *operands: Any, path: Path = None, max_elements: int | None = None) -> PathInfo:
    """The order that `einsum` would take, or the cost of the one given. An operand may be just its shape.

    Paths whose intermediates have at most `max_elements` are preferred.
    """
    subscripts, operands = split(expr, operands)
    expression, options = native(subscripts), native_path(stated(path))
    try:
        # Shapes that are tuples already need no Python, which would take as long as the search.
        return info_of(_core.find_path(expression, operands, options, max_elements))
    except TypeError:
        return info_of(_core.find_path(expression, tuple(map(_shape_of, operands)), options, max_elements))

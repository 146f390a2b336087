"""The settings of each step: as preferences for `direct_solver`, and as attributes of a `DirectSolver`."""

import dataclasses
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ..._arguments import as_dataclass
from ._enums import (
    DirectSolverFactorizationAlg,
    DirectSolverMatchingAlg,
    DirectSolverPivotEpsilonAlg,
    DirectSolverPivotType,
    DirectSolverReorderingAlg,
    DirectSolverSolveAlg,
)


@dataclass(frozen=True, kw_only=True)
class DirectSolverPlanPreferences:
    """As `DirectSolverPlanConfig`."""

    host_nthreads: int | None = None
    reordering_algorithm: int | None = None
    pivot_type: int | None = None
    pivot_threshold: float | None = None
    max_nnz: int | None = None
    matching_algorithm: int | None = None
    nd_min_levels: int | None = None
    use_superpanels: bool | None = None


@dataclass(frozen=True, kw_only=True)
class DirectSolverFactorizationPreferences:
    """As `DirectSolverFactorizationConfig`."""

    factorization_algorithm: int | None = None
    pivot_eps_algorithm: int | None = None
    pivot_eps: float | None = None


@dataclass(frozen=True, kw_only=True)
class DirectSolverSolutionPreferences:
    """As `DirectSolverSolutionConfig`."""

    solution_algorithm: int | None = None
    ir_num_steps: int | None = None


def _integer(least: int, most: int) -> Callable[[Any], int]:
    def checked(given: Any) -> int:
        if not least <= operator.index(given) <= most:
            raise ValueError(f"expected {least} to {most}")
        return operator.index(given)

    return checked


class _Setting:
    """Reads as its default until it is set, and None unsets it."""

    def __init__(self, convert: Callable[[Any], Any], default: Any) -> None:
        self._convert, self._default = convert, default

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, config: "_Config | None", owner: type | None = None) -> Any:
        return self if config is None else config._chosen.get(self._name, self._default)

    def __set__(self, config: "_Config", value: Any) -> None:
        if value is None:
            config._chosen.pop(self._name, None)
            return
        try:
            config._chosen[self._name] = self._convert(value)
        except (TypeError, ValueError) as error:
            raise type(error)(f"{self._name} is {value!r}: {error}") from None


class _Config:
    __slots__ = ("_chosen",)

    def __init__(self) -> None:
        self._chosen: dict[str, Any] = {}

    def _prefer(self, kind: type, name: str, preferences: Any | Mapping[str, Any] | None) -> None:
        for field, value in dataclasses.asdict(as_dataclass(kind, name, preferences)).items():
            setattr(self, field, value)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} with {self._chosen or 'nothing'} set>"


class DirectSolverPlanConfig(_Config):
    """The settings of the analysis. What is set is kept, even where another choice would save the answer.

    Attributes:
        host_nthreads: For the ordering. By default every core.
        reordering_algorithm, matching_algorithm, pivot_type: Their enumerations.
        pivot_threshold: From 0 to 1: how small a pivot may be beside the largest candidate.
        max_nnz: The most entries of cuDSS's factors under global pivoting.
        nd_min_levels, use_superpanels: The depth of cuDSS's elimination tree, and whether it merges panels.
    """

    __slots__ = ()
    host_nthreads = _Setting(_integer(-1, 4096), -1)
    reordering_algorithm = _Setting(DirectSolverReorderingAlg, DirectSolverReorderingAlg.DEFAULT)
    matching_algorithm = _Setting(DirectSolverMatchingAlg, DirectSolverMatchingAlg.AUTO)
    pivot_type = _Setting(DirectSolverPivotType, DirectSolverPivotType.PIVOT_AUTO)
    pivot_threshold = _Setting(float, None)
    max_nnz = _Setting(_integer(-1, 2**63 - 1), -1)
    nd_min_levels = _Setting(_integer(2, 20), 10)
    use_superpanels = _Setting(bool, True)

    def _settings(self) -> dict[str, Any]:
        """By their names in C++."""
        matching = self._chosen.get("matching_algorithm")
        return {
            "reordering": int(self.reordering_algorithm),
            "matching": None if matching is None else int(matching),
            "pivoting": int(self.pivot_type),
            "pivot_threshold": self.pivot_threshold,
            "max_entries": self._chosen.get("max_nnz"),
            "tree_levels": self._chosen.get("nd_min_levels"),
            "superpanels": self.use_superpanels,
        } | ({"threads": self.host_nthreads} if self.host_nthreads > 0 else {})


class DirectSolverFactorizationConfig(_Config):
    """The settings of cuDSS's factorisation, which replaces a pivot of the equilibrated matrix under `pivot_eps`."""

    __slots__ = ()
    factorization_algorithm = _Setting(DirectSolverFactorizationAlg, DirectSolverFactorizationAlg.DEFAULT)
    pivot_eps_algorithm = _Setting(DirectSolverPivotEpsilonAlg, DirectSolverPivotEpsilonAlg.DEFAULT)
    pivot_eps = _Setting(float, None)


class DirectSolverSolutionConfig(_Config):
    """The settings of a solve. `ir_num_steps` is the most steps of refinement: by default 10, or unchecked none."""

    __slots__ = ()
    solution_algorithm = _Setting(DirectSolverSolveAlg, DirectSolverSolveAlg.DEFAULT)
    ir_num_steps = _Setting(_integer(0, 1000), None)

"""Ways to share out an array, and moving it from one to another."""

import logging
from dataclasses import dataclass
from typing import Any, Literal

from .. import _core
from .._arguments import Array
from ._collective import CheckedOptions, Collective
from ._distributions import (
    BindDistributionError,
    BlockCyclic,
    BlockNonCyclic,
    Box,
    ConvertDistributionError,
    Distribution,
    ProcessGrid,
    Replicated,
    Slab,
    as_distribution,
)

__all__ = [
    "BindDistributionError",
    "BlockCyclic",
    "BlockNonCyclic",
    "Box",
    "ConvertDistributionError",
    "Distribution",
    "InvalidRedistributeState",
    "ProcessGrid",
    "Redistribute",
    "RedistributeOptions",
    "Replicated",
    "Slab",
    "redistribute",
]


class InvalidRedistributeState(Exception):
    """An object was used after it was freed."""


@dataclass
class RedistributeOptions(CheckedOptions):
    """Options of a redistribution, as in `gnomon.fft.FFTOptions`."""

    logger: logging.Logger | None = None
    blocking: Literal[True, "auto"] = "auto"


class Redistribute(Collective):
    """A change of distribution that is planned once and executed many times. See `redistribute`."""

    _operation = "redistribute"
    _freed_error = InvalidRedistributeState
    _options_class = RedistributeOptions

    def __init__(
        self,
        operand: Array,
        /,
        input_distribution: Distribution,
        output_distribution: Distribution,
        *,
        options: Any = None,
        stream: Any = None,
    ) -> None:
        super().__init__({"the operand": operand}, options, stream)
        with self._together():
            self.input_distribution = as_distribution("input_distribution", input_distribution)
            self.output_distribution = as_distribution("output_distribution", output_distribution)
        self._input = self.input_distribution.of_shares(self._operation, self._specs["the operand"].shape)
        self._output = self._bound(self.output_distribution, self._input.shape)

    def plan(self, stream: Any = None) -> None:
        """Works out what each rank sends and receives."""
        with self._together():
            (operand,) = self._operands()
        arguments = self._ranks, self._operation, operand, self._input, self._output, self._placement
        self._plan = self._planned(lambda: _core.plan_redistribute(*arguments))

    def execute(self, stream: Any = None, release_workspace: bool = False, sync_symmetric_memory: bool = True) -> Array:
        """This rank's share of the result, in a new array."""
        with self._together():
            (operand,) = self._planned_operands()
        arguments = self._ranks, self._operation, operand, None, self._placement, stream
        return self._timed("execution", lambda: self._plan.execute(*arguments))

    def reset_operand(self, operand: Array, *, stream: Any = None) -> None:
        """Replaces the operand by one of the same package, device, dtype, shape and strides."""
        self._reset_together({"the operand": operand}, stream, checked=True)

    def reset_operand_unchecked(self, operand: Array, *, stream: Any = None) -> None:
        """As `reset_operand`, without comparing the new operand with the old."""
        self._reset_together({"the operand": operand}, stream, checked=False)

    def release_operand(self) -> None:
        """Drops the operand and keeps the plan."""
        self._release()


def redistribute(
    operand: Array,
    /,
    input_distribution: Distribution,
    output_distribution: Distribution,
    sync_symmetric_memory: bool = True,
    options: Any = None,
    stream: Any = None,
) -> Array:
    """This rank's share of the same array in another distribution.

    The operand is its share in the first, with any number of axes and any strides. The result is dense, with the
    operand's order of axes in memory.
    """
    with Redistribute(operand, input_distribution, output_distribution, options=options, stream=stream) as move:
        move.plan(stream)
        return move.execute(stream)

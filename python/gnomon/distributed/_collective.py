"""What every distributed stateful object adds to a local one: its ranks fail together."""

import contextlib
import logging
import weakref
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from .. import _core
from .._arguments import Array, as_dataclass
from .._execution import ExecutionCPU, ExecutionCUDA, check_blocking
from .._stateful import Stateful
from ._context import crossing_errors, joined, together
from ._distributions import Box, Distribution, Shape


class CheckedOptions:
    """Has no fields, so that a dataclass can put `logger` and `blocking` where nvmath-python has them."""

    blocking: Literal[True, "auto"]
    allocator: ClassVar[None] = None

    def __post_init__(self) -> None:
        check_blocking(self.blocking)


@dataclass(kw_only=True)
class CollectiveOptions(CheckedOptions):
    """`logger` and `blocking` are as in `gnomon.fft.FFTOptions`."""

    logger: logging.Logger | None = None
    blocking: Literal[True, "auto"] = "auto"


class Collective(Stateful):
    """It works on the job's device. Operands on the host are copied to a GPU at each execution."""

    _options_class: ClassVar[type[Any]]

    def __init_subclass__(cls) -> None:
        if "_freed_error" in vars(cls) and cls._freed_error not in crossing_errors:
            crossing_errors.insert(0, cls._freed_error)

    def __init__(self, operands: Mapping[str, Array], options: Any, stream: Any) -> None:
        self._context = joined()
        self._job = weakref.ref(self._context)
        self._ranks = self._context.communicator
        self._plan: Any = None
        with self._together():
            self.options = as_dataclass(self._options_class, "options", options)
            gpu = self._context.device_id
            super().__init__(
                operands, self.options, ExecutionCPU() if gpu is None else ExecutionCUDA(device_id=gpu), stream
            )
            if self._memory not in (-1, gpu):
                place = "CPUs" if gpu is None else f"cuda:{gpu}"
                raise ValueError(f"the operands are on cuda:{self._memory}, but the job was initialized for {place}")

    def describe(self) -> str:
        """The problem, and how this rank does its part. It is not collective."""
        self._require_live()
        if self._plan is None:
            raise RuntimeError(f"{self._operation}: call plan first")
        return self._description()

    def _description(self) -> str:
        return str(self._plan.describe())

    def _together(self) -> contextlib.AbstractContextManager[list[str]]:
        context = self._job()
        return together(self._operation, context) if context else contextlib.nullcontext([])

    def _hold(self, operands: Mapping[str, Array], stream: Any) -> None:
        self._held |= operands

    def _drop_plans(self) -> None:
        self._plan = None
        # So that the communicator can close, while the job still hears of a use after this.
        self.__dict__.pop("_context", None)
        self.__dict__.pop("_ranks", None)

    def _planned_operands(self) -> list[Array]:
        operands = self._operands()
        if self._plan is None:
            raise RuntimeError("call plan first")
        return operands

    def _reset_together(self, operands: Mapping[str, Array], stream: Any, *, checked: bool) -> None:
        """An unchecked reset communicates nothing."""
        with self._together() if checked else contextlib.nullcontext():
            self._reset(operands, stream, checked=checked)

    def _bound(self, distribution: Distribution, shape: Shape) -> _core.Distribution:
        """Collective: for a result of a known shape."""
        with self._together() as facts:
            facts.append(f"a result's distribution is a {type(distribution).__name__}")
            if not isinstance(distribution, Box):
                return distribution.bound(shape)
        return distribution.bound(shape)

"""What every stateful object does with its operands: hold, reset, release and free them."""

import functools
import logging
import time
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Self

from . import _core
from ._arguments import Array
from ._execution import CommonOptions, Execution, placement

# A function goes through its class, which logs, only when the root logger would show it.
root_logs = functools.partial(logging.getLogger().isEnabledFor, logging.INFO)


class Stateful:
    _operation: ClassVar[str]
    _freed_error: ClassVar[type[Exception]]

    def __init__(
        self, operands: Mapping[str, Array], options: CommonOptions, execution: Execution, stream: Any
    ) -> None:
        self.logger = options.logger or logging.getLogger()
        self._placement = placement(execution, options)
        self._freed = False
        self._package, first = _core.inspect(self._operation, *next(iter(operands.items())))
        self._memory = first.device
        self._specs = {name: self._inspect(name, array) for name, array in operands.items()}
        self._held: dict[str, Array] = {}
        self._hold(operands, stream)
        for name, spec in self._specs.items():
            self.logger.info("%s: %s is %s, of %s", self._operation, name, spec, self._package.name)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.free()

    def free(self) -> None:
        """Drops the operands and the plan. Any later use but `free` is an error."""
        self._held = {}
        self._freed = True
        self._drop_plans()

    @property
    def valid_state(self) -> bool:
        """False once it is freed."""
        return not self._freed

    def _drop_plans(self) -> None:
        raise NotImplementedError

    def _require_live(self) -> None:
        if self._freed:
            raise self._freed_error(f"{type(self).__name__}: the object was freed")

    def _operands(self) -> list[Array]:
        self._require_live()
        if not self._held:
            raise RuntimeError(f"{type(self).__name__}: the operands were released; reset them first")
        return [self._held[name] for name in self._specs]

    def _release(self) -> None:
        self._require_live()
        self._held = {}

    def _inspect(self, name: str, array: Array) -> _core.Spec:
        package, spec = _core.inspect(self._operation, name, array)
        if package is not self._package:
            raise TypeError(
                f"{self._operation}: {name} is an array of {package.name}; expected one of {self._package.name}"
            )
        if spec.device != self._memory:
            place = "cpu" if self._memory < 0 else f"cuda:{self._memory}"
            raise ValueError(f"{self._operation}: {name} is {spec}; expected an array on {place}")
        return spec

    def _hold(self, operands: Mapping[str, Array], stream: Any) -> None:
        self._held |= {
            name: _core.hold(self._operation, name, array, self._placement, stream) for name, array in operands.items()
        }

    def _is_interchangeable(self, new: _core.Spec, old: _core.Spec) -> bool:
        return _core.interchangeable(new, old)

    def _require_interchangeable(self, given: Mapping[str, Array], *, checked: bool = True) -> None:
        if not given or (not self._held and given.keys() != self._specs.keys()):
            needed = "at least one operand" if self._held else "every operand, as they were released"
            raise ValueError(f"{type(self).__name__}: a reset needs {needed}")
        if checked:
            self._require_each_interchangeable(given)

    def _require_each_interchangeable(self, given: Mapping[str, Array]) -> None:
        for name, array in given.items():
            new, old = self._inspect(name, array), self._specs[name]
            if not self._is_interchangeable(new, old):
                raise ValueError(f"{self._operation}: the new {name} is {new}; expected {old}")

    def _reset(self, operands: Mapping[str, Array], stream: Any, *, checked: bool) -> None:
        """Replaces the operands that are not None by others with the same traits."""
        self._require_live()
        given = {name: array for name, array in operands.items() if array is not None}
        self._require_interchangeable(given, checked=checked)
        self._hold(given, stream)

    def _timed(self, phase: str, work: Callable[[], Any], *, blocks: bool = False) -> Any:
        if not self.logger.isEnabledFor(logging.INFO):
            return work()
        start = time.perf_counter()
        result = work()
        spec = next(iter(self._specs.values()))
        asynchronous = spec.device >= 0 and self._placement.staged(spec).device >= 0 and not self._placement.blocking
        if asynchronous and not blocks:
            self.logger.info("%s: the %s is queued", self._operation, phase)
        else:
            self.logger.info("%s: the %s took %.3f ms", self._operation, phase, 1e3 * (time.perf_counter() - start))
        return result

    def _planned(self, make: Callable[[], Any]) -> Any:
        plan = self._timed("planning", make, blocks=True)
        if self.logger.isEnabledFor(logging.INFO):
            self.logger.info("%s", plan.describe().rstrip())
        return plan

"""Where an operation runs."""

import functools
import logging
import operator
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Protocol

from . import _core
from ._allocators import UserAllocator
from ._arguments import position_in


@dataclass(frozen=True, kw_only=True)
class ExecutionCPU:
    """Runs on the host, by default on every core that the process may use."""

    name: ClassVar[str] = "cpu"
    num_threads: int | None = None

    def __post_init__(self) -> None:
        if self.num_threads is not None and not 1 <= operator.index(self.num_threads) <= 4096:
            raise ValueError(f"num_threads is {self.num_threads}; expected 1 to 4096, or None")


@dataclass(frozen=True, kw_only=True)
class ExecutionCUDA:
    """Runs on a GPU: the operands' own, or for operands on the host `device_id`."""

    name: ClassVar[str] = "cuda"
    device_id: int | None = 0

    def __post_init__(self) -> None:
        if self.device_id is not None and not 0 <= operator.index(self.device_id) < 2**31:
            raise ValueError(f"device_id is {self.device_id}; expected the number of a GPU")


Execution = ExecutionCPU | ExecutionCUDA | str | Mapping[str, Any] | None


class CommonOptions(Protocol):
    """The fields that every operation's options have."""

    @property
    def logger(self) -> logging.Logger | None: ...
    @property
    def blocking(self) -> Literal[True, "auto"]: ...
    @property
    def allocator(self) -> Any: ...


def check_blocking(blocking: object) -> None:
    position_in((True, "auto"), "blocking", blocking)


def resolved(
    execution: Execution, kinds: tuple[type[ExecutionCPU | ExecutionCUDA], ...] = (ExecutionCPU, ExecutionCUDA)
) -> ExecutionCPU | ExecutionCUDA | None:
    if execution is None or isinstance(execution, ExecutionCPU | ExecutionCUDA):
        return execution
    if not isinstance(execution, str | Mapping):
        raise TypeError(f"execution is {execution!r}; expected ExecutionCPU, ExecutionCUDA, a name or a dict")
    fields = {"name": execution} if isinstance(execution, str) else dict(execution)
    name = fields.pop("name", None)
    names = tuple(kind.name for kind in kinds)
    return kinds[position_in(names, "the name of the execution", name.lower() if isinstance(name, str) else name)](
        **fields
    )


_has_gpu = functools.cache(_core.gpu_count)


def on_gpu_by_default(execution: Execution, device_id: int | None = 0) -> Execution:
    """Where nvmath-python sends operands on the host to a GPU, so do we if there is one, or one was chosen."""
    return ExecutionCUDA(device_id=device_id) if execution is None and (device_id or _has_gpu()) else execution


def placement(execution: Execution, options: CommonOptions | None = None) -> _core.Placement:
    if execution is None and options is None:
        return WITH_OPERANDS
    device, threads = None, 0
    match resolved(execution):
        case ExecutionCPU(num_threads=count):
            device, threads = -1, count or 0
        case ExecutionCUDA(device_id=index):
            device = index or 0
    if options is None:
        return _core.Placement(device, threads, False, None)
    check_blocking(options.blocking)
    allocator = None if options.allocator is None else UserAllocator(options.allocator)
    return _core.Placement(device, threads, options.blocking != "auto", allocator)


WITH_OPERANDS = _core.Placement(None, 0, False, None)

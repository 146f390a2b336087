"""The job that this process has joined, and how its ranks fail together."""

import atexit
import contextlib
import operator
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._arguments import position_in
from .process_group import MPIProcessGroup, ProcessGroup, ReductionOp, TorchProcessGroup

# In the order of the C++ enumeration.
_AUTOMATIC, _TRANSPORT, _NCCL = range(3)

# The classes of exception that reach other ranks as they are, the more special first. Operations add their own.
crossing_errors: list[type[Exception]] = [
    *(_core.LinAlgError, _core.LibraryError, _core.DeviceError),
    *(NotImplementedError, MemoryError, TypeError, ValueError, RuntimeError),
]


class Traffic(NamedTuple):
    """What this rank has sent, but for the vendors' solvers."""

    messages: int
    bytes: int
    agreements: int


@dataclass(frozen=True)
class DistributedContext:
    """`device_id` is None on CPUs. `nccl_comm` is the address of NCCL's communicator, if that carries the data."""

    device_id: int | None
    process_group: ProcessGroup
    nvshmem_available: bool
    nccl_comm: int | None
    communicator: _core.Communicator = field(repr=False)

    @property
    def traffic(self) -> Traffic:
        """The messages, bytes and agreements that this rank has sent so far."""
        return Traffic(*self.communicator.traffic)


_current: DistributedContext | None = None


def _as_group(given: Any, device_id: int | None) -> ProcessGroup:
    mpi, torch = sys.modules.get("mpi4py.MPI"), sys.modules.get("torch.distributed")
    if isinstance(given, ProcessGroup):
        return given
    if mpi and isinstance(given, mpi.Comm):
        return MPIProcessGroup(given)
    if torch and isinstance(given, torch.ProcessGroup):
        on_gpu = device_id is not None and "gloo" not in torch.get_backend(given)
        return TorchProcessGroup(device_id=device_id or 0 if on_gpu else "cpu", torch_process_group=given)
    raise TypeError(
        f"initialize: process_group is {given!r}; expected a ProcessGroup, an mpi4py communicator or a torch group"
    )


def _backend_for(backends: Sequence[str] | None, group: ProcessGroup) -> int:
    names = [backends] if isinstance(backends, str) else list(backends or ())
    for name in names:
        position_in(("nccl", "nvshmem", "mpi"), "a backend", name)
    if "nccl" in names or not (group.carries_messages or group.nranks == 1):
        return _NCCL
    return _TRANSPORT if "mpi" in names else _AUTOMATIC


def initialize(device_id: int | None, process_group: Any, backends: Sequence[str] | None = None) -> None:
    """Joins a job.

    Args:
        device_id: This rank's GPU, or None to work on CPUs.
        process_group: An mpi4py communicator, a torch.distributed group, or a `ProcessGroup`.
        backends: By default NCCL carries the data if each rank has a GPU of its own, and otherwise the process group
            does. "nccl" insists on the first, and "mpi" on the second. "nvshmem" changes nothing.
    """
    global _current
    group = _as_group(process_group, device_id)
    # Before there is a communicator to agree by.
    ranks, gpu, backend = _core.Communicator(group, -1, _TRANSPORT, False), -1, _AUTOMATIC
    with _together(ranks, group, "initialize"):
        if _current is not None:
            raise RuntimeError("this process has joined a job already; call finalize first")
        backend = _backend_for(backends, group)
        if device_id is not None and not 0 <= (gpu := operator.index(device_id)) < 2**31:
            raise ValueError(f"device_id is {device_id}; expected the number of a GPU, or None")
    ranks = _core.Communicator(group, gpu, backend, False)
    _current = DistributedContext(device_id, group, False, ranks.nccl_address or None, ranks)


@atexit.register
def finalize() -> None:
    """Leaves the job. Free the objects that were made in it first."""
    global _current
    _current = None


def get_context() -> DistributedContext | None:
    """None outside a job."""
    return _current


def joined() -> DistributedContext:
    if _current is None:
        raise RuntimeError("this process is in no job; call gnomon.distributed.initialize first")
    return _current


@contextlib.contextmanager
def _together(ranks: _core.Communicator, group: ProcessGroup, operation: str) -> Iterator[list[str]]:
    facts: list[str] = []
    failure = None
    try:
        yield facts
    except Exception as error:
        failure = error
    try:
        ranks.agree(operation, "; ".join(facts) if failure is None else str(failure), failure is not None)
    except RuntimeError as verdict:
        # That of the first rank that failed.
        count = len(crossing_errors)
        own = next((place for place, kind in enumerate(crossing_errors) if isinstance(failure, kind)), count - 1)
        code = np.array([(group.nranks if failure is None else group.rank) * count + own])
        group.allreduce_buffer(code, op=ReductionOp.MIN)
        raise crossing_errors[code[0] % count](str(verdict)) from failure


def together(operation: str, context: DistributedContext | None = None) -> contextlib.AbstractContextManager[list[str]]:
    """For a block that communicates nothing. If it raises on a rank, or the ranks add different facts to the list that
    it is given, then all raise."""
    context = context or joined()
    return _together(context.communicator, context.process_group, operation)

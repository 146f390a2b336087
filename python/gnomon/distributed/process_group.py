"""How the ranks of a job reach one another."""

import functools
import logging
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")
Messages = Sequence[tuple[int, memoryview]]


class ReductionOp(IntEnum):
    """How a reduction combines the ranks' values."""

    SUM = 0
    MIN = 1
    MAX = 2


class ProcessGroup(ABC):
    """A subclass that leaves out `start_messages` serves with NCCL alone."""

    # What `Comm.py2f` gives, for ScaLAPACK and MUMPS.
    mpi_handle: int | None = None

    @property
    @abstractmethod
    def rank(self) -> int:
        """This process's number, from 0."""

    @property
    @abstractmethod
    def nranks(self) -> int:
        """The number of processes."""

    @abstractmethod
    def broadcast_buffer(self, array: NDArray[Any], *, root: int = 0) -> None:
        """Gives every rank's array the root's values."""

    @abstractmethod
    def allreduce_buffer(self, array: NDArray[Any], *, op: ReductionOp) -> None:
        """In place."""

    @abstractmethod
    def allreduce_object(self, obj: T, *, op: Callable[[T, T], T]) -> T:
        """Of objects that can be pickled."""

    def allgather_bytes(self, own: memoryview, gathered: memoryview) -> None:
        """Each rank's bytes in turn."""
        rows = np.frombuffer(gathered, np.uint8).reshape(self.nranks, -1)
        rows[...] = 0
        rows[self.rank] = np.frombuffer(own, np.uint8)
        self.allreduce_buffer(rows, op=ReductionOp.SUM)

    def start_messages(self, sends: Messages, receives: Messages) -> Callable[[], object]:
        """Of (rank, bytes) pairs, which between two ranks arrive in order. Returns a function that waits for them."""
        raise NotImplementedError

    @property
    def carries_messages(self) -> bool:
        """Whether `start_messages` can send arrays on the host."""
        return type(self).start_messages is not ProcessGroup.start_messages


class MPIProcessGroup(ProcessGroup):
    """Of an mpi4py communicator. It works on a duplicate, so its messages never meet yours."""

    def __init__(self, mpi_comm: Any) -> None:
        from mpi4py import MPI

        if not isinstance(mpi_comm, MPI.Intracomm) or mpi_comm == MPI.COMM_NULL:
            raise TypeError(f"MPIProcessGroup: mpi_comm is {mpi_comm!r}; expected an intracommunicator of mpi4py")
        self._mpi = MPI
        self._comm = mpi_comm.Dup()
        self.mpi_handle = self._comm.py2f()

    def __del__(self) -> None:
        if hasattr(self, "_comm") and not self._mpi.Is_finalized():
            self._comm.Free()

    @property
    def rank(self) -> int:
        return int(self._comm.rank)

    @property
    def nranks(self) -> int:
        return int(self._comm.size)

    def broadcast_buffer(self, array: NDArray[Any], *, root: int = 0) -> None:
        self._comm.Bcast(array, root)

    def allreduce_buffer(self, array: NDArray[Any], *, op: ReductionOp) -> None:
        self._comm.Allreduce(self._mpi.IN_PLACE, array, getattr(self._mpi, ReductionOp(op).name))

    def allreduce_object(self, obj: T, *, op: Callable[[T, T], T]) -> T:
        result: T = self._comm.allreduce(obj, op)
        return result

    def allgather_bytes(self, own: memoryview, gathered: memoryview) -> None:
        self._comm.Allgather(own, gathered)

    def start_messages(self, sends: Messages, receives: Messages) -> Callable[[], object]:
        requests = [self._comm.Irecv(data, peer, 0) for peer, data in receives]
        requests += [self._comm.Isend(data, peer, 0) for peer, data in sends]
        return functools.partial(self._mpi.Request.Waitall, requests)


class TorchProcessGroup(ProcessGroup):
    """Of a torch.distributed group, by default the world. `device_id` is "cpu", or the GPU that its backend needs."""

    def __init__(
        self, *, device_id: int | str, torch_process_group: Any = None, logger: logging.Logger | None = None
    ) -> None:
        import torch.distributed

        if not torch.distributed.is_initialized():
            raise RuntimeError("TorchProcessGroup: call torch.distributed.init_process_group first")
        if device_id != "cpu" and not isinstance(device_id, int):
            raise TypeError(f"TorchProcessGroup: device_id is {device_id!r}; expected 'cpu' or the number of a GPU")
        self.device_id = device_id
        self._torch: Any = torch
        self._calls: Any = torch.distributed
        # If it outlived destroy_process_group, so would gloo's threads, which can abort Python as it exits.
        self._weak_group = weakref.ref(torch_process_group or self._calls.group.WORLD)

    @property
    def _group(self) -> Any:
        if (group := self._weak_group()) is None:
            raise RuntimeError("TorchProcessGroup: its torch.distributed group was destroyed")
        return group

    @property
    def rank(self) -> int:
        return int(self._calls.get_rank(self._group))

    @property
    def nranks(self) -> int:
        return int(self._calls.get_world_size(self._group))

    def _in_world(self, rank: int) -> int:
        return int(self._calls.get_global_rank(self._group, rank))

    def _in_place(self, array: NDArray[Any], collective: Callable[[Any], object]) -> None:
        tensor = self._torch.from_numpy(array).to(self.device_id).contiguous()
        collective(tensor)
        array[...] = tensor.cpu().numpy()

    def broadcast_buffer(self, array: NDArray[Any], *, root: int = 0) -> None:
        self._in_place(array, lambda tensor: self._calls.broadcast(tensor, self._in_world(root), self._group))

    def allreduce_buffer(self, array: NDArray[Any], *, op: ReductionOp) -> None:
        reduction = getattr(self._calls.ReduceOp, ReductionOp(op).name)
        self._in_place(array, lambda tensor: self._calls.all_reduce(tensor, reduction, self._group))

    def allreduce_object(self, obj: T, *, op: Callable[[T, T], T]) -> T:
        gathered = [obj] * self.nranks
        self._calls.all_gather_object(gathered, obj, self._group)
        return functools.reduce(op, gathered)

    @property
    def carries_messages(self) -> bool:
        return self.device_id == "cpu"

    def start_messages(self, sends: Messages, receives: Messages) -> Callable[[], object]:
        requests = [
            start(self._torch.frombuffer(data, dtype=self._torch.uint8), self._in_world(peer), self._group)
            for start, messages in ((self._calls.irecv, receives), (self._calls.isend, sends))
            for peer, data in messages
        ]
        return lambda: [request.wait() for request in requests]

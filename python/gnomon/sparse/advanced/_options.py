"""What a sparse solver is made with, and where it runs."""

import logging
import os
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, ClassVar, Literal

from ... import _core, _execution
from ..._arguments import as_dataclass, dtype_name
from ..._execution import ExecutionCPU, check_blocking
from ..._memory_limit import bytes_and_share, most_bytes
from ._enums import DirectSolverMatrixType, DirectSolverMatrixViewType
from ._ordering import Ordering


@dataclass(frozen=True)
class DirectSolverOptions:
    """Options of a sparse solver.

    Attributes:
        sparse_system_type, sparse_system_view: What is known of the matrix, and which triangle of it is read.
        check: With False nothing is probed, measured or escalated, and `solve` need not wait for the GPU.
        deterministic: The same bits for the same calls, on the same hardware with as many threads.
        ordering: An `Ordering`, or a permutation that lists the unknowns in the order of their elimination.
        provider: Forces "klu" or "mumps" on the CPU.
        dtype: Of the factors and the solutions, if it is to be wider than the operands'.
        multithreading_lib: cuDSS's threading layer, by default the one beside the library.
        handle: Accepted and not used.
        logger, blocking: As in `gnomon.fft.FFTOptions`.
    """

    sparse_system_type: int = DirectSolverMatrixType.GENERAL
    sparse_system_view: int = DirectSolverMatrixViewType.FULL
    multithreading_lib: str | None = None
    logger: logging.Logger | None = None
    blocking: Literal[True, "auto"] = "auto"
    handle: int | None = None
    _: KW_ONLY
    check: bool = True
    deterministic: bool = False
    ordering: Any = None
    provider: str | None = None
    dtype: Any = None

    allocator: ClassVar[None] = None

    def __post_init__(self) -> None:
        check_blocking(self.blocking)
        object.__setattr__(self, "sparse_system_type", DirectSolverMatrixType(self.sparse_system_type))
        object.__setattr__(self, "sparse_system_view", DirectSolverMatrixViewType(self.sparse_system_view))
        if self.ordering is not None and not isinstance(self.ordering, Ordering):
            object.__setattr__(self, "ordering", Ordering(self.ordering))


@dataclass(frozen=True)
class HybridMemoryModeOptions:
    """Keeps the factors in host memory, and at most the limit, in bytes or such as "2 GiB" or "50%", on the GPU."""

    hybrid_memory_mode: bool = False
    hybrid_device_memory_limit: int | str | None = None
    register_cuda_memory: bool = True

    def __post_init__(self) -> None:
        bytes_and_share(self.hybrid_device_memory_limit)


@dataclass(frozen=True, kw_only=True)
class ExecutionCUDA(_execution.ExecutionCUDA):
    """Runs on a GPU: the operands' own, or for operands on the host `device_id`."""

    hybrid_memory_mode_options: Any = field(default_factory=HybridMemoryModeOptions)

    def __post_init__(self) -> None:
        super().__post_init__()
        hybrid = as_dataclass(HybridMemoryModeOptions, "hybrid_memory_mode_options", self.hybrid_memory_mode_options)
        object.__setattr__(self, "hybrid_memory_mode_options", hybrid)


@dataclass(frozen=True)
class ExecutionHybrid(_execution.ExecutionCUDA):
    """Runs on a GPU, and gives the small tasks to `num_threads` of the CPU's."""

    name: ClassVar[str] = "hybrid"
    device_id: int | None = 0
    num_threads: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        ExecutionCPU(num_threads=self.num_threads)


Options = DirectSolverOptions | Mapping[str, Any] | None


def resolved(execution: _execution.Execution) -> _execution.Execution:
    return _execution.resolved(_execution.on_gpu_by_default(execution), (ExecutionCPU, ExecutionCUDA, ExecutionHybrid))


def settings_of(options: DirectSolverOptions, execution: _execution.Execution, device: int) -> dict[str, Any]:
    """By their names in C++."""
    hybrid = getattr(execution, "hybrid_memory_mode_options", HybridMemoryModeOptions())
    limit = hybrid.hybrid_device_memory_limit
    return {
        "type": int(options.sparse_system_type),
        "view": int(options.sparse_system_view),
        "check": bool(options.check),
        "deterministic": bool(options.deterministic),
        "ordering": None if options.ordering is None else _core.SparseOrdering(*options.ordering._as_bytes()),
        "provider": None if options.provider is None else str(options.provider),
        "dtype": dtype_name(options.dtype),
        "matching": None,
        "threads": getattr(execution, "num_threads", None),
        "threading_layer": None if options.multithreading_lib is None else os.fspath(options.multithreading_lib),
        "hybrid_execution": isinstance(execution, ExecutionHybrid),
        "hybrid_memory": bool(hybrid.hybrid_memory_mode),
        "hybrid_device_bytes": None if limit is None else most_bytes(limit, device),
        "register_host_memory": bool(hybrid.register_cuda_memory),
    }

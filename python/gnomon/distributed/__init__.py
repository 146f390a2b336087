"""Operations on arrays that are shared out among the ranks of a job. See docs/distributed.md.

Every call is collective: all the ranks make it, in the same order. If it fails on one, it raises on all.
"""

from . import distribution, fft, linalg, sparse
from ._context import DistributedContext, finalize, get_context, initialize
from ._memory import allocate_symmetric_memory, free_symmetric_memory
from .process_group import MPIProcessGroup, ProcessGroup, ReductionOp, TorchProcessGroup

__all__ = [
    "DistributedContext",
    "MPIProcessGroup",
    "ProcessGroup",
    "ReductionOp",
    "TorchProcessGroup",
    "allocate_symmetric_memory",
    "distribution",
    "fft",
    "finalize",
    "free_symmetric_memory",
    "get_context",
    "initialize",
    "linalg",
    "sparse",
]

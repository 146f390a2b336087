"""Raw bindings to NVIDIA's math libraries, with nvmath-python's names. See docs/bindings.md.

A module is imported when it is first named, and opens its library on its first call.
"""

import importlib
from types import ModuleType

from ._library import NotGeneratedError, StatusError

__all__ = ["NotGeneratedError", "StatusError"]

_MODULES = (
    *("cublas", "cublasLt", "cublasMp", "cudss", "cufft", "cufftMp", "curand", "cusolver", "cusolverDn", "cusolverMp"),
    *("cusolverSp", "cusparse", "cusparseLt", "cutensor", "mathdx", "nvpl", "nvshmem"),
)


def __getattr__(name: str) -> ModuleType:
    if name not in _MODULES:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'; its modules are {', '.join(_MODULES)}")
    return importlib.import_module(f"{__name__}.{name}")

"""Gnomon: planned, checked math on the CPU and the GPU, on arrays of NumPy, CuPy, PyTorch and JAX."""

import importlib
from typing import TYPE_CHECKING

from . import _core, _runtime
from ._core import (
    DeviceError,
    LibraryError,
    clear_kernel_cache,
    gpu_count,
    kernel_cache_status,
    plan_cache_status,
    set_plan_cache_limit,
)
from ._enums import ComputeType, CudaDataType, LibraryPropertyType
from ._runtime import clear_plan_cache, show_config
from .memory import BaseCUDAMemoryManager, BaseCUDAMemoryManagerAsync, MemoryPointer

_FAMILIES = ("bindings", "device", "distributed", "fft", "linalg", "random", "sparse", "tensor")

if TYPE_CHECKING:
    from . import bindings, fft, linalg, random, sparse, tensor
    from . import device as device
    from . import distributed as distributed
else:
    # A family is imported when it is first named, which keeps `import gnomon` quick.
    def __getattr__(name: str) -> object:
        if name not in _FAMILIES:
            raise AttributeError(f"module 'gnomon' has no attribute {name!r}")
        return importlib.import_module(f".{name}", __name__)

    def __dir__() -> list[str]:
        return sorted({*globals(), *_FAMILIES} - {"importlib", "TYPE_CHECKING"})


__version__ = _core.version()
__all__ = [
    "BaseCUDAMemoryManager",
    "BaseCUDAMemoryManagerAsync",
    "ComputeType",
    "CudaDataType",
    "DeviceError",
    "LibraryError",
    "LibraryPropertyType",
    "MemoryPointer",
    "bindings",
    "clear_kernel_cache",
    "clear_plan_cache",
    "fft",
    "gpu_count",
    "kernel_cache_status",
    "linalg",
    "plan_cache_status",
    "random",
    "set_plan_cache_limit",
    "show_config",
    "sparse",
    "tensor",
]

_runtime.offer_installed_libraries()
